"""A document's tables as CSV files that are safe to open in a spreadsheet."""

import csv
import re
from pathlib import Path

from cohortwise.common.spreadsheets import defused
from cohortwise.reporting.document import SYNTHETIC_MARK, Document, Table, walk
from cohortwise.reporting.inline import Links

_NUMBER = re.compile(r"[−-]?\d+(,\d{3})*(\.\d+)?%?")


def write_tables(document: Document, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    links = Links(document)
    for table in walk(document.parts):
        if isinstance(table, Table):
            rows = [
                [*map(links.plain, row), *[""] * (len(table.header) - len(row))]
                for row in table.rows
            ]
            header = list(table.header)
            if document.synthetic:
                header, rows = [*header, "Data"], [[*row, SYNTHETIC_MARK] for row in rows]
            # Excel reads UTF-8 only after a byte-order mark.
            with (folder / f"{table.name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                csv.writer(file).writerows(map(_cell, row) for row in [header, *rows])


def _cell(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return text.replace("−", "-").replace(",", "")
    return defused(text)
