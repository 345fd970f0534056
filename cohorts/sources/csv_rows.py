"""Proving that a block of CSV is whole rows with the right number of fields.

polars pads a short row and can drop rows at a stray quote, so it is given only blocks that pass.
The work is done on bit masks, one bit for each byte, and costs a fraction of the parsing.
"""

from dataclasses import dataclass
from io import BufferedIOBase

import numpy as np
from numpy.typing import NDArray

from cohortwise.cohorts.sources.csv_file import LONGEST_ROW, Header

Bits = NDArray[np.uint64]

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ZERO = np.uint64(0)


class LineFault(Exception):
    """Something wrong with a line of a block, counted from 0."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(fault)
        self.line = line


@dataclass(frozen=True)
class Rows:
    text: bytes
    """The block without its empty rows."""
    starts: NDArray[np.intp]
    """Where each row began in the block."""
    block: bytes
    lines: int

    def line_of(self, row: int) -> int:
        return self.block.count(b"\n", 0, self.starts[row])


def read_block(text: BufferedIOBase, size: int) -> bytes:
    """About `size` bytes, ending at a newline outside quotes. Empty at the end of the file."""
    pieces = [text.read(size), text.readline(LONGEST_ROW)]
    quotes = pieces[1].count(b'"')
    if b'"' in pieces[0]:
        quotes += int(np.count_nonzero(np.frombuffer(pieces[0], np.uint8) == _QUOTE))
    extra = len(pieces[1])
    while quotes % 2 and pieces[-1] and extra < LONGEST_ROW:
        pieces.append(text.readline(LONGEST_ROW))
        quotes += pieces[-1].count(b'"')
        extra += len(pieces[-1])
    block = b"".join(pieces)
    if extra >= LONGEST_ROW and not quotes % 2:
        raise LineFault(block.count(b"\n", 0, size), "is longer than 1 MB")
    return block + b"\n" if block and not block.endswith(b"\n") else block


def checked_rows(block: bytes, header: Header) -> Rows:
    data = np.frombuffer(block, np.uint8)
    newlines = _bits(data, _NEWLINE)
    lines = int(np.bitwise_count(newlines).sum())
    separators = _bits(data, ord(header.separator))
    if b'"' in block:
        unquoted = ~_inside_quotes(block, separators | newlines)
        separators &= unquoted
        newlines &= unquoted
    ends = _positions(newlines)
    fields = np.diff(_count_before(separators, ends), prepend=0) + 1
    lengths = np.diff(ends, prepend=-1)
    starts = ends - lengths + 1
    filled = lengths > fields + (data[ends - 1] == _RETURN)
    if (wrong := np.flatnonzero(filled & (fields != len(header.names)))).size:
        raise LineFault(
            block.count(b"\n", 0, starts[wrong[0]]),
            f"has {fields[wrong[0]]} fields where the header has {len(header.names)}",
        )
    if filled.all():
        return Rows(block, starts, block, lines)
    return Rows(data[np.repeat(filled, lengths)].tobytes(), starts[filled], block, lines)


def _bits(data: NDArray[np.uint8], byte: int) -> Bits:
    words = np.zeros(len(data) // 64 + 1, "<u8")
    packed = np.packbits(data == byte, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _positions(words: Bits) -> NDArray[np.intp]:
    octets = words.view(np.uint8)
    occupied = np.flatnonzero(octets != 0)
    below = octets[occupied] - 1
    if (octets[occupied] & below).any():  # two in one octet, as with an empty line
        return np.flatnonzero(np.unpackbits(octets, bitorder="little"))
    return occupied * 8 + np.bitwise_count(below)


def _count_before(words: Bits, positions: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set before each position."""
    word = positions >> 6
    through_word = np.cumsum(np.bitwise_count(words), dtype=np.intp)[word]
    after = np.bitwise_count(words[word] >> (positions & 63).view(np.uint64))
    return np.asarray(through_word - after)


def _inside_quotes(block: bytes, borders: Bits) -> Bits:
    """The bytes from each opening quote up to its closing one. Both must touch a field's border."""
    data = np.frombuffer(block, np.uint8)
    quotes = _bits(data, _QUOTE)
    at = np.flatnonzero(quotes != 0)  # most words have none
    odd = quotes[at]
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    # A word begins inside a field if the words before it hold an odd number of quotes.
    ends_inside = -np.bitwise_xor.accumulate(odd >> 63)
    inside = np.repeat(
        np.append(_ZERO, ends_inside), np.diff(at + 1, prepend=0, append=len(quotes))
    )
    inside[at] ^= odd

    borders |= quotes  # a doubled quote closes and opens again
    if b"\r" in block:
        borders |= _bits(data, _RETURN)
    borders = np.concatenate([[~_ZERO], borders, [~_ZERO]])
    after_border = borders[at + 1] << 1 | borders[at] >> 63
    before_border = borders[at + 1] >> 1 | borders[at + 2] << 63
    strays = np.zeros_like(quotes)
    strays[at] = quotes[at] & (inside[at] & ~after_border | ~inside[at] & ~before_border)
    if not strays.any() and not ends_inside[-1]:
        return inside
    last = _positions(strays)[0] if strays.any() else len(block)
    openings = _positions(quotes & inside)
    raise LineFault(
        block.count(b"\n", 0, openings[openings <= last][-1]),
        "has a quote that is neither doubled nor one of a pair around a field",
    )
