"""How far a sheet's cells reach. The workbook reader takes memory for every cell within that."""

import io
import re
import struct
import zipfile
from dataclasses import dataclass
from posixpath import basename
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from cohortwise.common.errors import CohortwiseError
from cohortwise.tables.grid import check_bytes, check_size

_ALWAYS_READ = 5_000_000  # cells
_EMPTIEST = 50  # cells for each filled one
_FILLED = re.compile(rb"<(?:\w+:)?c\b[^>]*? r=[\"']([A-Z]{1,3})(\d+)[\"'][^>]*(?<!/)>(?!</)")
_BINARY_EXTENT = re.compile(rb"\x94\x01\x10(.{16})", re.DOTALL)
_OPEN_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass(frozen=True)
class _Extent:
    rows: int
    columns: int
    filled: int


def check_extent(name: str, content: bytes, sheet: str | None) -> None:
    """Of the named sheet, or else of every sheet. An .xls file is too small to need it."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        check_bytes(name, sum(part.file_size for part in book.infolist()))
        extents = _open_document(book) if "content.xml" in book.namelist() else _excel(book, sheet)
    for title, extent in extents.items():
        if extent.rows * extent.columns > max(_ALWAYS_READ, _EMPTIEST * extent.filled):
            raise CohortwiseError(
                f"{name}: the sheet {title} is nearly empty, but reaches as far as the cell "
                f"{xl_rowcol_to_cell(extent.rows - 1, extent.columns - 1)}. Delete the rows and "
                "columns beyond the table, where a cell may hold only a space, or save it as CSV."
            )
        check_size(name, extent.rows, extent.columns)


def _excel(book: zipfile.ZipFile, sheet: str | None) -> dict[str, _Extent]:
    titles, extents = _titles(book), {}
    for part in book.namelist():
        title = titles.get(basename(part), basename(part))
        is_other = bool(sheet and titles) and title != sheet
        if re.fullmatch(r"xl/worksheets/[^/]+", part) and not is_other:
            measure = _binary if part.endswith(".bin") else _xml
            extents[title] = measure(book.read(part))
    return extents


def _titles(book: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's title, under the name of its part."""
    if "xl/workbook.xml" not in book.namelist():
        return {}
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    parts = {link.attrib["Id"]: basename(link.attrib["Target"]) for link in links}
    return {
        parts[value]: sheet.attrib["name"]
        for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).findall(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _xml(part: bytes) -> _Extent:
    columns, row, filled = {b"A"}, b"1", 0
    for cell in _FILLED.finditer(part):
        column, row = cell.groups()
        columns.add(column)
        filled += 1
    last = max(columns, key=lambda letters: (len(letters), letters))
    return _Extent(int(row), xl_cell_to_rowcol(f"{last.decode()}1")[1] + 1, filled)


def _binary(part: bytes) -> _Extent:
    """By the extent that the sheet declares. A cell takes ten bytes or more."""
    found = _BINARY_EXTENT.search(part[:1000])
    _, row, _, column = struct.unpack("<4I", found[1]) if found else (0, 0, 0, 0)
    return _Extent(row + 1, column + 1, len(part) // 10)


def _open_document(book: zipfile.ZipFile) -> dict[str, _Extent]:
    """Every sheet, since all are loaded when the file is opened."""
    extents, row, rows, columns, filled = {}, 0, 0, 0, 0
    for _, element in ElementTree.iterparse(book.open("content.xml")):
        if element.tag == f"{_OPEN_TABLE}table-row":
            height, column = int(element.get(f"{_OPEN_TABLE}number-rows-repeated", 1)), 0
            row += height
            for cell in element:
                width = int(cell.get(f"{_OPEN_TABLE}number-columns-repeated", 1))
                column += width
                if len(cell):
                    rows, columns, filled = row, max(columns, column), filled + width * height
            element.clear()
        elif element.tag == f"{_OPEN_TABLE}table":
            extents[element.attrib[f"{_OPEN_TABLE}name"]] = _Extent(rows, columns, filled)
            row = rows = columns = filled = 0
    return extents
