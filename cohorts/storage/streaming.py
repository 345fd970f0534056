"""One pass over a CSV file, on every core and in bounded memory, into parts of parquet.

Workers take turns to unpack a block, then check and parse it while another unpacks the next.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase, BufferedReader
from pathlib import Path

import polars as pl

from cohortwise.cohorts.storage.csv_file import CsvFile
from cohortwise.cohorts.storage.csv_rows import Block, LineFault, checked_rows, read_block
from cohortwise.cohorts.storage.csv_values import Parser
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import Advance
from cohortwise.common.resources import Resources

BLOCK_BYTES = 8 * 2**20
_ROW_GROUP = 122_880  # DuckDB gives each to one thread
_ROWS_IN_PART = 4 * _ROW_GROUP
_MOST_WORKERS = 8  # more would only wait for the one that is unpacking
_MEMORY_OF_WORKER = 192 * 2**20


def stream(
    file: CsvFile, scan: Scan, folder: Path | None, resources: Resources, advance: Advance
) -> int:
    """Check every row, write what is needed to `folder` if there is one, and count the rows."""
    # One more than the cores, since one or another is nearly always waiting for its turn.
    wanted = resources.jobs + (resources.jobs > 1)
    workers = min(wanted, _MOST_WORKERS, resources.memory_bytes // _MEMORY_OF_WORKER)
    # Once it has freed a buffer this large, glibc reuses smaller ones and stops mapping each anew.
    bytes(30 * 2**20)
    parser = Parser(file, scan)
    parts = _Parts(folder, parser.empty)
    with file.opened() as (raw, text), ThreadPoolExecutor(workers) as pool:
        work = _Pass(file, raw, text, parser, parts, advance)
        try:
            for worker in [pool.submit(work.run) for _ in range(workers)]:
                worker.result()
        finally:
            work.stopped.set()
        work.raise_first_fault()
    parts.finish()
    return work.rows


class _Parts:
    """Gathers the blocks' frames in their order, and writes them a few row groups at a time."""

    def __init__(self, folder: Path | None, empty: pl.DataFrame) -> None:
        self._folder = folder
        self._empty = empty
        self._lock = threading.Lock()
        self._early: dict[int, pl.DataFrame] = {}
        self._ready: list[pl.DataFrame] = []
        self._next_block = 0
        self._written = 0

    def add(self, block: int, frame: pl.DataFrame) -> None:
        with self._lock:
            self._early[block] = frame
            while self._next_block in self._early:
                self._ready.append(self._early.pop(self._next_block))
                self._next_block += 1
            if sum(map(len, self._ready)) < _ROWS_IN_PART:
                return
            frames, self._ready = self._ready, []
            number, self._written = self._written, self._written + 1
        self._write(frames, number)

    def finish(self) -> None:
        if self._ready or not self._written:
            self._write([self._empty, *self._ready], self._written)

    def _write(self, frames: list[pl.DataFrame], number: int) -> None:
        if self._folder is None:
            return
        try:
            pl.concat(frames).write_parquet(
                self._folder / f"{number:06}.parquet", compression="lz4", row_group_size=_ROW_GROUP
            )
        except (OSError, pl.exceptions.PolarsError) as error:
            raise CohortwiseError(
                f"The cache in {self._folder.parent} could not be written: {error}. "
                "Make room on its disk, or choose another folder with --cache."
            ) from error


class _Pass:
    def __init__(
        self,
        file: CsvFile,
        raw: BufferedReader,
        text: BufferedIOBase,
        parser: Parser,
        parts: _Parts,
        advance: Advance,
    ) -> None:
        self._file, self._raw, self._text = file, raw, text
        self._parser, self._parts, self._advance = parser, parts, advance
        self._turn = threading.Lock()
        self._position = 0
        self._blocks = 0
        self._sizes: dict[int, tuple[int, int]] = {}  # lines and rows, by block
        self._faults: dict[int, LineFault] = {}
        self.stopped = threading.Event()
        for _ in range(file.header.lines):
            text.readline()

    @property
    def rows(self) -> int:
        return sum(rows for _, rows in self._sizes.values())

    def run(self) -> None:
        try:
            while self._process_block():
                pass
        finally:
            self.stopped.set()

    def raise_first_fault(self) -> None:
        if not self._faults:
            return
        block = min(self._faults)
        fault = self._faults[block]
        earlier = self._file.header.lines + sum(self._sizes[each][0] for each in range(block))
        raise CohortwiseError(
            f"Line {earlier + fault.line + 1:,} of {self._file.name} {fault}. The download is "
            "probably damaged, or was saved by another program: fetch the file again."
        )

    def _process_block(self) -> bool:
        try:
            with self._turn:
                number, self._blocks = self._blocks, self._blocks + 1
                block = self._read()
            if not block.text:
                return False
            rows = checked_rows(block, self._file.header)
            self._parts.add(number, self._parser.parse(rows))
        except LineFault as fault:
            self._faults[number] = fault
            return False
        self._sizes[number] = (rows.lines, len(rows.starts))
        return True

    def _read(self) -> Block:
        if self.stopped.is_set():
            return Block.of([])
        try:
            block = read_block(self._text, BLOCK_BYTES)
        except BaseException:
            self.stopped.set()  # before the next worker has its turn at the broken stream
            raise
        position = self._raw.tell()
        self._advance(position - self._position)
        self._position = position
        return block
