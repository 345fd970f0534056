"""Leaving rows of unwanted items behind before they are parsed. Most chart rows are such."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from cohortwise.cohorts.storage.csv_bits import nth_from, word_from
from cohortwise.cohorts.storage.csv_file import Header
from cohortwise.cohorts.storage.csv_rows import Rows
from cohortwise.cohorts.storage.scans import RowFilter

_MOST_DIGITS = 7  # with the separator after them, they fill one word


class Sieve:
    """Drops a row only if its item is written in plain digits, as many as the wanted ones have.

    Every other row goes on to the parser, which knows the other spellings and reports faults.
    """

    def __init__(self, header: Header, keep: RowFilter) -> None:
        items = [item for item in keep.values if isinstance(item, int)]
        self._digits = min(len(str(max(items, default=0))), _MOST_DIGITS)
        self._wanted = np.zeros(10**self._digits, dtype=bool)
        self._wanted[[item for item in items if 0 <= item < len(self._wanted)]] = True
        self._column = header.names.index(keep.column)
        self._separator = ord(header.separator)

    def __call__(self, rows: Rows) -> Rows:
        text = rows.block.text
        if not self._column or len(text) < 8:
            return rows
        before, plain = nth_from(rows.separators, rows.starts, self._column)
        plain &= before < len(text) - 16  # the text's last, partial word is not read
        words = word_from(np.frombuffer(text, "<u8", len(text) // 8), 8 * (before + 1))
        characters = np.ascontiguousarray(words.view(np.uint8).reshape(-1, 8).T)
        plain &= characters[self._digits] == self._separator
        item = np.zeros(len(words), np.int32)
        for digit in characters[: self._digits] - ord("0"):
            plain &= digit < 10
            item = item * 10 + digit
        kept = np.flatnonzero(~plain | self._wanted.take(item, mode="clip"))
        return replace(rows, starts=rows.starts.take(kept), ends=rows.ends.take(kept))


def text_of(rows: Rows) -> bytes:
    """The rows' own bytes, without what lies between them."""
    text = rows.block.text
    if (rows.ends - rows.starts).sum() == len(text):
        return text
    # Arrow sees the rows and the gaps as alternate strings, and copies every other one.
    offsets = np.column_stack([rows.starts, rows.ends]).ravel().astype(np.int32)
    count = len(offsets) - 1
    pieces = pa.Array.from_buffers(pa.binary(), count, [None, *map(pa.py_buffer, (offsets, text))])
    alternate = pa.py_buffer(b"\x55" * (count // 8 + 1))
    chosen = pieces.filter(pa.Array.from_buffers(pa.bool_(), count, [None, alternate]))
    return bytes(chosen.buffers()[2].to_pybytes())
