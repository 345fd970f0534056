"""Proving that a block of CSV is whole rows with the right number of fields.

polars pads a short row and can drop rows at a stray quote, so it is given only blocks that pass.
The work is done on bit masks, one bit for each byte, and costs a fraction of the parsing.
"""

from dataclasses import dataclass
from io import BufferedIOBase

import numpy as np
from numpy.typing import NDArray

from cohortwise.cohorts.sources.csv_file import LONGEST_ROW, Header

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ONE = np.uint64(1)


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
    separator = ord(header.separator)
    ends = np.flatnonzero(data == _NEWLINE)
    lines = len(ends)
    separators = _bits(data == separator)
    if b'"' in block:
        quoted = _inside_quotes(block, separator)
        separators &= ~quoted
        ends = ends[(quoted[ends >> 6] >> (ends & 63).view(np.uint64)) & _ONE == 0]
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


def _bits(mask: NDArray[np.bool_]) -> NDArray[np.uint64]:
    words = np.zeros(len(mask) // 64 + 1, "<u8")
    packed = np.packbits(mask, bitorder="little")
    words.view(np.uint8)[: len(packed)] = packed
    return words


def _count_before(words: NDArray[np.uint64], positions: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many bits are set before each position."""
    word = positions >> 6
    through_word = np.cumsum(np.bitwise_count(words), dtype=np.intp)[word]
    after = np.bitwise_count(words[word] >> (positions & 63).view(np.uint64))
    return np.asarray(through_word - after)


def _inside_quotes(block: bytes, separator: int) -> NDArray[np.uint64]:
    """Bits for the bytes that follow an odd number of quotes, once those are known to pair up."""
    data = np.frombuffer(block, np.uint8)
    is_quote = data == _QUOTE
    quotes = np.flatnonzero(is_quote)
    opening, closing = quotes[0::2], quotes[1::2]
    borders = np.zeros(256, np.bool_)
    borders[[separator, _QUOTE, _NEWLINE, _RETURN]] = True
    # Before the first byte comes, by wrapping round, the block's closing newline.
    strays = np.concatenate(
        [
            opening[~borders[data[opening - 1]]],
            opening[: len(closing)][~borders[data[closing + 1]]],
            opening[len(closing) :],
        ]
    )
    if strays.size:
        raise LineFault(
            block.count(b"\n", 0, strays.min()),
            "has a quote that is neither doubled nor one of a pair around a field",
        )
    words = _bits(is_quote)
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << np.uint64(shift)
    odd_so_far = np.bitwise_xor.accumulate(words >> np.uint64(63))
    words[1:] ^= -odd_so_far[:-1]
    return words
