"""Tables and flow charts as Word's XML, which authors can edit."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from xml.sax.saxutils import escape

from docx.oxml.ns import nsdecls

from cohortwise.reporting.document import PAGE_WIDTH_INCHES, Flow
from cohortwise.reporting.figures import flow as layout
from cohortwise.reporting.inline import Links

W = nsdecls("w")

_TWIPS = 1440  # in an inch
_PAGE_TWIPS = round(PAGE_WIDTH_INCHES * _TWIPS)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MOST_ROWS_KEPT_TOGETHER = 46
_THIN = '<w:spacing w:after="0" w:line="140" w:lineRule="exact"/>'
_SPACE = f"<w:p><w:pPr><w:keepNext/>{_THIN}</w:pPr></w:p>"
_SIDES = ("top", "left", "bottom", "right")


def clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def run_xml(text: str, look: str = "") -> str:
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(clean(text))}</w:t></w:r>'


def link_xml(text: str, anchor: str) -> str:
    run = run_xml(text.replace(" ", "\u00a0"), '<w:rStyle w:val="Link"/>')
    return f'<w:hyperlink w:anchor="{anchor}">{run}</w:hyperlink>'


def text_xml(text: str, links: Links, bold: bool = False) -> str:
    return "".join(
        link_xml(piece.text, piece.anchor)
        if piece.anchor
        else run_xml(piece.text, "<w:b/>" * bold + '<w:highlight w:val="yellow"/>' * piece.is_gap)
        for piece in links.pieces(text)
    )


def table_xml(
    header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int, links: Links
) -> str:
    widths = _column_widths(header, rows, links.plain)

    def row_xml(row: Sequence[str], is_header: bool) -> str:
        is_group = len(row) == 1
        keep = is_header or is_group or len(rows) < _MOST_ROWS_KEPT_TOGETHER
        cells = ""
        for column, text in enumerate(row):
            cell = _span(widths, 0, len(widths)) if is_group else _span(widths, column, column + 1)
            if is_header:
                cell += f'<w:tcBorders>{_rule("bottom", 6)}</w:tcBorders><w:vAlign w:val="bottom"/>'
            look = '<w:pStyle w:val="Cell"/>' + "<w:keepNext/>" * keep
            look += '<w:ind w:left="170"/>' * text.startswith("  ")
            look += '<w:jc w:val="right"/>' * (column >= text_columns)
            if column >= text_columns and not is_header:  # break only before an interval
                text = text.replace(" to ", "\u00a0to\u00a0")
            text = text.replace("(n = ", "(n\u00a0=\u00a0").strip()
            runs = text_xml(text, links, is_header or is_group or (not header and column == 0))
            cells += f"<w:tc><w:tcPr>{cell}</w:tcPr><w:p><w:pPr>{look}</w:pPr>{runs}</w:p></w:tc>"
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>{cells}</w:tr>"

    rules = _rule("top", 10) + _rule("bottom", 10) + _rule("insideH", 2, "E4E4E4")
    body = (row_xml(header, True) if header else "") + "".join(row_xml(row, False) for row in rows)
    return _table(widths, body, rules)


def flows_xml(flows: Sequence[Flow]) -> str:
    """Each flow is a table whose borders are its boxes and lines. They stand side by side."""
    width = round(layout.flow_width(flows) * _TWIPS)
    widths = [width + round(layout.BETWEEN * _TWIPS / 2)] * len(flows)
    cells = "".join(
        f"<w:tc><w:tcPr>{_span(widths, at, at + 1)}</w:tcPr>{_flow(flow, width)}{_SPACE}</w:tc>"
        for at, flow in enumerate(flows)
    )
    return _table(widths, f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{cells}</w:tr>", margin=0)


def _flow(flow: Flow, width: int) -> str:
    shares = (0, layout.TRUNK, layout.SIDE, layout.LEFT_END, layout.RIGHT_END, layout.BRANCH, 1)
    widths = [round(width * (right - left)) for left, right in pairwise(shares)]

    def cell(start: int, end: int, *sides: str, look: str = "", text: str = _SPACE) -> str:
        merged, shade = (look, "") if "vMerge" in look else ("", look)
        borders = f"<w:tcBorders>{''.join(_rule(side, 6) for side in sides)}</w:tcBorders>"
        about = f"{_span(widths, start, end)}{merged}{borders}{shade}"
        return f"<w:tc><w:tcPr>{about}</w:tcPr>{text}</w:tc>"

    def box(start: int, end: int, lines: Sequence[str]) -> str:
        shade = f'<w:shd w:val="clear" w:color="auto" w:fill="{layout.FILL[1:]}"/>'
        return cell(start, end, *_SIDES, look=shade, text=_lines(lines, "center"))

    rows, trunk = [], cell(0, 1, "right")
    for stage in flow.stages:
        if stage.excluded:
            first, rest = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
            aside = cell(2, 6, *_SIDES, look=first, text=_lines(stage.excluded, "left"))
            rows += [trunk + cell(1, 6), trunk + cell(1, 2, "bottom") + aside]
            rows += [trunk + cell(1, 2) + cell(2, 6, *_SIDES, look=rest), trunk + cell(1, 6)]
        rows.append(box(0, 6, stage.lines))
    if flow.ends:
        rows += [trunk + cell(1, 5, "right") + cell(5, 6)] * 2
        rows.append(box(0, 3, flow.ends[0]) + cell(3, 4) + box(4, 6, flow.ends[1]))
    return _table(widths, "".join(f"<w:tr>{row}</w:tr>" for row in rows))


def _lines(lines: Sequence[str], align: str) -> str:
    paragraphs = ""
    for number, line in enumerate(lines):
        hanging = '<w:ind w:left="110" w:hanging="110"/>' * line.startswith("•")
        look = f'<w:pStyle w:val="Cell"/><w:keepNext/>{hanging}<w:jc w:val="{align}"/>'
        run = run_xml(line.replace("(n = ", "(n\u00a0=\u00a0"), "<w:b/>" * (not number))
        paragraphs += f"<w:p><w:pPr>{look}</w:pPr>{run}</w:p>"
    return paragraphs


def _table(widths: Sequence[int], rows: str, rules: str = "", margin: int = 60) -> str:
    margins = "".join(f'<w:{side} w:w="{margin}" w:type="dxa"/>' for side in ("left", "right"))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {W}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:jc w:val="center"/>'
        f'<w:tblBorders>{rules}</w:tblBorders><w:tblLayout w:type="fixed"/>'
        f"<w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )


def _span(widths: Sequence[int], start: int, end: int) -> str:
    span = f'<w:gridSpan w:val="{end - start}"/>' * (end - start > 1)
    return f'<w:tcW w:w="{sum(widths[start:end])}" w:type="dxa"/>{span}'


def _rule(side: str, eighths: int, colour: str = "1C1C1C") -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:color="{colour}"/>'


def _column_widths(
    header: Sequence[str], rows: Sequence[Sequence[str]], plain: Callable[[str], str]
) -> list[int]:
    """As a browser does: room for each column's longest word, and the rest by need."""
    full_rows = [list(map(plain, row)) for row in (header, *rows) if len(row) > 1]
    least, wanted = [], []
    for cells in zip(*full_rows, strict=True):
        whole = (cell.replace(" to ", "_to_").replace("n = ", "n_=_") for cell in cells)
        words = [word for cell in whole for word in cell.split()]
        least.append(2.5 + min(max(map(len, words), default=0), 20))
        body = [len(cell) for cell in cells[bool(header) :]]
        wanted.append(max(least[-1], 2.5 + min(max(body, default=0), 70)))
    characters = _PAGE_TWIPS / 82
    stretch = (characters - sum(least)) / max(sum(wanted) - sum(least), 1)
    stretch = min(max(stretch, 0), 1)
    sizes = [low + stretch * (high - low) for low, high in zip(least, wanted, strict=True)]
    return [round(_PAGE_TWIPS * size / sum(sizes)) for size in sizes]
