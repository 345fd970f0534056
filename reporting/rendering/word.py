"""A document as a Word file, with real headings, captions and tables that authors can edit."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import escape

import docx
import docx.document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Mm, Pt, RGBColor

from cohortwise.reporting.document import (
    PAGE_WIDTH_INCHES,
    SYNTHETIC_MARK,
    Block,
    Document,
    Facts,
    Figure,
    Notice,
    Paragraph,
    Section,
    Table,
    numbering,
)
from cohortwise.reporting.rendering.pictures import Picture

_W = nsdecls("w")
_PAGE_TWIPS = round(PAGE_WIDTH_INCHES * 1440)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MOST_ROWS_KEPT_TOGETHER = 26
# Style: font, points, bold, colour, and points of space before and after.
_STYLES = {
    "Normal": ("Times New Roman", 11, False, "1C1C1C", 0, 6),
    "Title": ("Arial", 18, True, "1C1C1C", 0, 6),
    "Subtitle": ("Arial", 10, False, "555555", 0, 12),
    "Heading 1": ("Arial", 13, True, "005A8D", 18, 6),
    "Heading 2": ("Arial", 10.5, True, "1C1C1C", 12, 4),
    "Caption": ("Arial", 9, False, "1C1C1C", 8, 6),
    "Notice": ("Arial", 9, False, "1C1C1C", 3, 6),
    "Cell": ("Arial", 8, False, "1C1C1C", 1.5, 1.5),
    "Note": ("Arial", 7.5, False, "555555", 3, 10),
    "Header": ("Arial", 8, False, "555555", 0, 0),
    "Footer": ("Arial", 8, False, "555555", 0, 0),
}


def write_word(document: Document, pictures: Mapping[str, Picture], file: Path) -> None:
    word = _blank(document)
    writer = _Writer(word, numbering(document.sections), pictures)
    word.add_paragraph(_clean(document.title), "Title")
    word.add_paragraph(_clean(document.subtitle), "Subtitle")
    for number, section in enumerate(document.sections, 1):
        writer.add(Section(f"{number}  {section.title}", section.blocks), depth=1)
    word.save(str(file))


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _blank(document: Document) -> docx.document.Document:
    word = docx.Document()
    about = word.core_properties
    about.title, about.author, about.comments = _clean(document.title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    for name, (font, points, bold, colour, before, after) in _STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = word.styles[name]
        for inherited in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            inherited.getparent().remove(inherited)
        style.font.name, style.font.size, style.font.bold = font, Pt(points), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1 if name == "Normal" else 1.0
    notice = word.styles["Notice"].element.pPr
    notice.insert(0, parse_xml(f'<w:shd {_W} w:val="clear" w:color="auto" w:fill="FDF4EC"/>'))
    bar = '<w:left w:val="single" w:sz="18" w:space="6" w:color="D55E00"/>'
    notice.insert(0, parse_xml(f"<w:pBdr {_W}>{bar}</w:pBdr>"))

    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    if document.synthetic:
        page.header.paragraphs[0].text = SYNTHETIC_MARK
        page.header.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    page.footer.paragraphs[0]._p.append(parse_xml(_field("PAGE", "1")))
    return word


def _field(code: str, shown: str, bold: bool = False) -> str:
    return f'<w:fldSimple {_W} w:instr="{code}">{_run(shown, bold)}</w:fldSimple>'


def _run(text: str, bold: bool) -> str:
    weight = "<w:rPr><w:b/></w:rPr>" if bold else ""
    return f'<w:r>{weight}<w:t xml:space="preserve">{escape(_clean(text))}</w:t></w:r>'


class _Writer:
    def __init__(
        self,
        word: docx.document.Document,
        numbers: Mapping[tuple[str, str], str],
        pictures: Mapping[str, Picture],
    ) -> None:
        self.word, self.numbers, self.pictures = word, numbers, pictures

    def add(self, block: Block, depth: int) -> None:
        match block:
            case Section():
                self.word.add_heading(_clean(block.title), depth)
                for place, child in enumerate(block.blocks):
                    self.add(child, depth + 1)
                    if place == 0 and isinstance(child, Paragraph) and len(block.blocks) > 1:
                        self.word.paragraphs[-1].paragraph_format.keep_with_next = True
            case Paragraph() | Notice():
                style = "Notice" if isinstance(block, Notice) else None
                paragraph = self.word.add_paragraph(style=style)
                if block.lead:
                    paragraph.add_run(_clean(f"{block.lead} ")).bold = True
                paragraph.add_run(_clean(block.text))
            case Facts():
                self._table([], block.items, text_columns=2, note="")
            case Table():
                self._caption(block, block.caption)
                self._table(block.header, block.rows, block.text_columns, block.note)
            case Figure():
                holder = self.word.add_paragraph()
                holder.alignment = WD_ALIGN_PARAGRAPH.CENTER
                holder.paragraph_format.keep_with_next = True
                holder.paragraph_format.space_before = Pt(8)
                png = BytesIO(self.pictures[block.name].png)
                shape = holder.add_run().add_picture(png, width=Inches(block.width))
                shape._inline.docPr.set("descr", _clean(block.caption))
                self._caption(block, f"{block.caption} {block.note}")

    def _caption(self, block: Table | Figure, text: str) -> None:
        kind, number = self.numbers[type(block).__name__, block.name].split()
        caption = self.word.add_paragraph(style="Caption")
        caption.paragraph_format.keep_with_next = isinstance(block, Table)
        caption.paragraph_format.keep_together = True
        caption.add_run(f"{kind} ").bold = True
        caption._p.append(parse_xml(_field(f"SEQ {kind}", number, bold=True)))
        caption.add_run(". ").bold = True
        caption.add_run(_clean(text))

    def _table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, note: str
    ) -> None:
        below = self.word.add_paragraph(_clean(note), "Note")
        # python-docx's own cell access takes time that grows with the square of a table's size.
        below._p.addprevious(parse_xml(_table_xml(header, rows, text_columns)))


def _table_xml(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    widths = _column_widths(header, rows)

    def row_xml(row: Sequence[str], is_header: bool) -> str:
        is_group = len(row) == 1
        keep = is_header or is_group or len(rows) < _MOST_ROWS_KEPT_TOGETHER
        cells = ""
        for column, text in enumerate(row):
            cell = f'<w:tcW w:w="{sum(widths) if is_group else widths[column]}" w:type="dxa"/>'
            if is_group:
                cell += f'<w:gridSpan w:val="{len(widths)}"/>'
            if is_header:
                cell += f'<w:tcBorders>{_rule("bottom", 6)}</w:tcBorders><w:vAlign w:val="bottom"/>'
            look = '<w:pStyle w:val="Cell"/>' + "<w:keepNext/>" * keep
            look += '<w:ind w:left="170"/>' * text.startswith("  ")
            look += '<w:jc w:val="right"/>' * (column >= text_columns)
            if column >= text_columns and not is_header:  # break only before an interval
                text = text.replace(" to ", "\u00a0to\u00a0")
            text = text.replace("(n = ", "(n\u00a0=\u00a0")
            run = _run(text.strip(), is_header or is_group or (not header and column == 0))
            cells += f"<w:tc><w:tcPr>{cell}</w:tcPr><w:p><w:pPr>{look}</w:pPr>{run}</w:p></w:tc>"
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>{cells}</w:tr>"

    rules = _rule("top", 10) + _rule("bottom", 10) + _rule("insideH", 2, "E4E4E4")
    margins = '<w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/>'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    body = (row_xml(header, True) if header else "") + "".join(row_xml(row, False) for row in rows)
    return (
        f'<w:tbl {_W}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f'<w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl>"
    )


def _rule(side: str, eighths: int, colour: str = "1C1C1C") -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:color="{colour}"/>'


def _column_widths(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """As a browser does: room for each column's longest word, and the rest by need."""
    full_rows = [row for row in (header, *rows) if len(row) > 1]
    least, wanted = [], []
    for cells in zip(*full_rows, strict=True):
        words = [word for cell in cells for word in cell.replace(" to ", "_to_").split()]
        least.append(2.5 + min(max(map(len, words), default=0), 20))
        body = [len(cell) for cell in cells[bool(header) :]]
        wanted.append(max(least[-1], 2.5 + min(max(body, default=0), 70)))
    characters = _PAGE_TWIPS / 82
    stretch = (characters - sum(least)) / max(sum(wanted) - sum(least), 1)
    stretch = min(max(stretch, 0), 1)
    sizes = [low + stretch * (high - low) for low, high in zip(least, wanted, strict=True)]
    return [round(_PAGE_TWIPS * size / sum(sizes)) for size in sizes]
