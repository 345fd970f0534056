"""Proving that a block of CSV is whole rows with the right number of fields.

polars pads a short row and can drop rows at a stray quote, so it is given only blocks that pass.
"""

from dataclasses import dataclass
from io import BufferedIOBase

import numpy as np

from cohortwise.cohorts.storage import csv_bits
from cohortwise.cohorts.storage.csv_bits import Bits, Positions, bits_of
from cohortwise.cohorts.storage.csv_file import LONGEST_ROW, Header

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_ZERO = np.uint64(0)


class LineFault(Exception):
    """Something wrong with a line of a block, counted from 0."""

    def __init__(self, line: int, fault: str) -> None:
        super().__init__(fault)
        self.line = line


@dataclass(frozen=True)
class Block:
    text: bytes
    quotes: Bits | None
    """None if it has none."""

    @classmethod
    def of(cls, pieces: list[bytes]) -> "Block":
        text = b"".join(pieces)
        text += b"\n" if text and not text.endswith(b"\n") else b""
        return cls(text, bits_of(text, _QUOTE) if b'"' in text else None)

    def line_at(self, position: int) -> int:
        return self.text.count(b"\n", 0, position)


@dataclass(frozen=True)
class Rows:
    """Where a block's rows begin and end. Empty lines are no rows."""

    block: Block
    starts: Positions
    ends: Positions
    """Just past each newline."""
    separators: Bits
    lines: int


def read_block(text: BufferedIOBase, size: int) -> Block:
    """About `size` bytes, ending at a newline outside quotes. Empty at the end of the file."""
    pieces = [text.read(size), text.readline(LONGEST_ROW)]
    block, extra = Block.of(pieces), len(pieces[1])
    quotes = 0 if block.quotes is None else csv_bits.count(block.quotes)
    while quotes % 2 and pieces[-1] and extra < LONGEST_ROW:
        pieces.append(text.readline(LONGEST_ROW))
        quotes += pieces[-1].count(b'"')
        extra += len(pieces[-1])
    if extra >= LONGEST_ROW and not quotes % 2:
        raise LineFault(block.line_at(size), "is longer than 1 MB")
    return Block.of(pieces) if len(pieces) > 2 else block


def checked_rows(block: Block, header: Header) -> Rows:
    newlines = bits_of(block.text, _NEWLINE)
    lines = csv_bits.count(newlines)
    separators = bits_of(block.text, ord(header.separator))
    if block.quotes is not None:
        unquoted = ~_inside_quotes(block, block.quotes, separators | newlines)
        separators &= unquoted
        newlines &= unquoted
    ends = csv_bits.positions(newlines) + 1
    starts = np.append(0, ends[:-1])
    fields = np.diff(csv_bits.count_before(separators, ends), prepend=0) + 1
    has_return = b"\r" in block.text and np.frombuffer(block.text, np.uint8)[ends - 2] == _RETURN
    filled = ends - starts > fields + has_return
    if (wrong := np.flatnonzero(filled & (fields != len(header.names)))).size:
        raise LineFault(
            block.line_at(starts[wrong[0]]),
            f"has {fields[wrong[0]]} fields where the header has {len(header.names)}",
        )
    if not filled.all():
        starts, ends = starts[filled], ends[filled]
    return Rows(block, starts, ends, separators, lines)


def _inside_quotes(block: Block, quotes: Bits, borders: Bits) -> Bits:
    """The bytes from each opening quote up to its closing one. Both must touch a field's border."""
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
    if b"\r" in block.text:
        borders |= bits_of(block.text, _RETURN)
    borders[-1] = ~_ZERO  # a spare word, which indexing finds before the first
    after_border = borders[at] << 1 | borders[at - 1] >> 63
    before_border = borders[at] >> 1 | borders[at + 1] << 63
    misplaced = quotes[at] & (inside[at] & ~after_border | ~inside[at] & ~before_border)
    if not misplaced.any() and not ends_inside[-1]:
        return inside
    strays = np.zeros_like(quotes)
    strays[at] = misplaced
    last = csv_bits.positions(strays)[0] if misplaced.any() else len(block.text)
    openings = csv_bits.positions(quotes & inside)
    raise LineFault(
        block.line_at(openings[openings <= last][-1]),
        "has a quote that is neither doubled nor one of a pair around a field",
    )
