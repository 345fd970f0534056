"""Writes a document as HTML, Word, CSV files and figure files."""

from dataclasses import dataclass
from pathlib import Path

from cohortwise.reporting.document import Document
from cohortwise.reporting.rendering.html import write_html
from cohortwise.reporting.rendering.pictures import Picture, write_figures
from cohortwise.reporting.rendering.spreadsheets import write_tables
from cohortwise.reporting.rendering.word import write_word

__all__ = ["REPORT_FILES", "Picture", "Report", "write_document"]

REPORT_FILES = ("report.html", "report.docx", "tables", "figures")


@dataclass(frozen=True, repr=False)
class Report:
    """A written report. In a notebook, `figures["roc"]` shows that figure."""

    document: Document
    figures: dict[str, Picture]

    def __repr__(self) -> str:
        return f"Report({self.document.title!r}, figures={list(self.figures)})"


def write_document(document: Document, folder: Path) -> Report:
    """Write `REPORT_FILES` into the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    pictures = write_figures(document.sections, folder / "figures", document.synthetic)
    write_tables(document, folder / "tables")
    write_html(document, pictures, folder / "report.html")
    write_word(document, pictures, folder / "report.docx")
    return Report(document, pictures)
