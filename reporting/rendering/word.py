"""A document as a Word file, with real headings, captions and tables that authors can edit."""

from collections.abc import Mapping
from datetime import UTC, datetime
from io import BytesIO
from itertools import count, zip_longest
from pathlib import Path

import docx
import docx.document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.shared import Inches, Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from cohortwise.reporting.document import (
    SYNTHETIC_MARK,
    Block,
    Document,
    Facts,
    Figure,
    Notice,
    Paragraph,
    References,
    Section,
    Table,
    anchor_of,
)
from cohortwise.reporting.inline import Links
from cohortwise.reporting.rendering.pictures import Picture
from cohortwise.reporting.rendering.word_tables import (
    W,
    clean,
    flows_xml,
    link_xml,
    run_xml,
    table_xml,
    text_xml,
)

_BOLD = "<w:b/>"
_TAB = "<w:r><w:tab/></w:r>"
_LONGEST_LEAD_IN = 300  # characters of a paragraph that stays with its table or figure
_CONTENTS = "contents"
_ON_A_NEW_PAGE = ("Abstract", "Introduction", "Tables", "Figures")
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
    "Contents": ("Arial", 8.5, False, "555555", 0, 6),
    "Reference": ("Times New Roman", 10, False, "1C1C1C", 0, 3),
    "Header": ("Arial", 8, False, "555555", 0, 0),
    "Footer": ("Arial", 8, False, "555555", 0, 0),
}


def write_word(document: Document, pictures: Mapping[str, Picture], file: Path) -> None:
    word = _blank(document)
    writer = _Writer(word, Links(document), pictures)
    word.add_paragraph(clean(document.title), "Title")
    if document.supplement:
        _as_manuscript(word)
        for section in document.sections:
            writer.section(section, 1, new_page=section.title in _ON_A_NEW_PAGE)
    else:
        word.add_paragraph(clean(document.subtitle), "Subtitle")
        writer.report(document)
    word.save(str(file))


def _as_manuscript(word: docx.document.Document) -> None:
    """With the wide spacing and numbered lines that reviewers ask for."""
    word.styles["Normal"].paragraph_format.line_spacing = 1.5
    word.styles["Heading 1"].font.color.rgb = RGBColor.from_string("1C1C1C")
    word.styles["Link"].font.color.rgb = None
    numbers = parse_xml(f'<w:lnNumType {W} w:countBy="1" w:restart="continuous"/>')
    word.sections[0]._sectPr.xpath("w:pgMar")[0].addnext(numbers)
    for name in ("Caption", "Note"):
        look = word.styles[name].element.pPr
        look.xpath("w:spacing")[0].addprevious(parse_xml(f"<w:suppressLineNumbers {W}/>"))


def _blank(document: Document) -> docx.document.Document:
    word = docx.Document()
    about = word.core_properties
    about.title, about.author, about.comments = clean(document.title)[:255], "", ""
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
    link = word.styles.add_style("Link", WD_STYLE_TYPE.CHARACTER)
    link.font.color.rgb = RGBColor.from_string("005A8D")
    hanging = word.styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Mm(7), Mm(-7)
    notice = word.styles["Notice"].element.pPr
    notice.insert(0, parse_xml(f'<w:shd {W} w:val="clear" w:color="auto" w:fill="FDF4EC"/>'))
    bar = '<w:left w:val="single" w:sz="18" w:space="6" w:color="D55E00"/>'
    notice.insert(0, parse_xml(f"<w:pBdr {W}>{bar}</w:pBdr>"))

    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    if document.synthetic:
        page.header.paragraphs[0].text = SYNTHETIC_MARK
        page.header.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    page.footer.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
    page.footer.paragraphs[0]._p.append(parse_xml(_field("PAGE", "1")))
    return word


def _field(code: str, shown: str, look: str = "") -> str:
    return f'<w:fldSimple {W} w:instr="{code}">{run_xml(shown, look)}</w:fldSimple>'


class _Writer:
    def __init__(
        self, word: docx.document.Document, links: Links, pictures: Mapping[str, Picture]
    ) -> None:
        self.word, self.links, self.pictures = word, links, pictures
        self._bookmarks = count()

    def report(self, document: Document) -> None:
        """The contents, and each section with a way back to them."""
        anchors = {
            each.title: anchor_of("Section", self.links.numbers["Section", each.title])
            for each in document.parts
        }
        for place, part in enumerate(filter(None, (document.sections, document.appendix))):
            entries = (
                link_xml("\u00a0".join(document.heading(each).split()), anchors[each.title])
                for each in part
            )
            runs = run_xml("  ·  ").join(entries)
            self._paragraph(runs if place else self._marked(runs, _CONTENTS), "Contents")
        for number, section in enumerate(document.parts):
            if number:
                back = self._paragraph(link_xml("↑ Contents", _CONTENTS), "Note")
                back.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            titled = Section(document.heading(section), section.blocks)
            self.section(titled, 1, anchors[section.title], section in document.appendix[:1])

    def section(
        self, section: Section, depth: int, anchor: str = "", new_page: bool = False
    ) -> None:
        if section.title:
            heading = self._paragraph(
                self._marked(run_xml(section.title), anchor), f"Heading {depth}"
            )
            heading.paragraph_format.page_break_before = new_page or None
        for block, following in zip_longest(section.blocks, section.blocks[1:]):
            self._add(block, depth + 1, leads=isinstance(following, Table | Figure))

    def _add(self, block: Block, depth: int, leads: bool) -> None:
        match block:
            case Section():
                self.section(block, depth)
            case Paragraph() | Notice():
                lead = run_xml(f"{block.lead} ", _BOLD) if block.lead else ""
                style = "Notice" if isinstance(block, Notice) else "Normal"
                paragraph = self._paragraph(lead + text_xml(block.text, self.links), style)
                is_lead_in = leads and len(block.text) < _LONGEST_LEAD_IN
                paragraph.paragraph_format.keep_with_next = is_lead_in or None
            case Facts():
                self._table(table_xml([], block.items, 2, self.links), "")
            case References():
                for number, text in enumerate(self.links.references, 1):
                    anchor = anchor_of("Reference", str(number))
                    self._paragraph(
                        self._marked(run_xml(f"{number}.") + _TAB + run_xml(text), anchor),
                        "Reference",
                    )
            case Table(is_printed=False):
                self._caption(block, block.caption)
                where = f"Its {len(block.rows):,} rows are in the file {block.file}. {block.note}"
                self._paragraph(text_xml(where, self.links), "Note")
            case Table():
                self._caption(block, block.caption)
                cells = table_xml(block.header, block.rows, block.text_columns, self.links)
                self._table(cells, block.note)
            case Figure() if block.chart:
                caption = self._caption(block, f"{block.caption} {block.note}")
                caption._p.addprevious(parse_xml(flows_xml(block.chart)))
            case Figure():
                holder, picture = (
                    self.word.add_paragraph(style="Caption"),
                    self.pictures[block.name],
                )
                holder.alignment = WD_ALIGN_PARAGRAPH.CENTER
                holder.paragraph_format.keep_with_next = True
                width = Inches(picture.width)
                shape = holder.add_run().add_picture(BytesIO(picture.png), width=width)
                shape._inline.attrib.update({"distL": "0", "distR": "0"})
                shape._inline.docPr.set("descr", clean(block.caption))
                self._caption(block, f"{block.caption} {block.note}")

    def _paragraph(self, runs: str, style: str) -> WordParagraph:
        paragraph = self.word.add_paragraph(style=style)
        paragraph._p.extend(parse_xml(f"<w:p {W}>{runs}</w:p>"))
        return paragraph

    def _marked(self, runs: str, anchor: str) -> str:
        if not anchor:
            return runs
        mark = f'w:id="{next(self._bookmarks)}"'
        return f'<w:bookmarkStart {mark} w:name="{anchor}"/>{runs}<w:bookmarkEnd {mark}/>'

    def _caption(self, block: Table | Figure, text: str) -> WordParagraph:
        kind, number = self.links.numbers[type(block).__name__, block.name].split()
        label = run_xml(f"{kind} ", _BOLD) + _field(f"SEQ {kind}", number, _BOLD)
        runs = self._marked(label, anchor_of(kind, block.name)) + run_xml(". ", _BOLD)
        caption = self._paragraph(runs + text_xml(text, self.links), "Caption")
        caption.paragraph_format.keep_with_next = isinstance(block, Table)
        caption.paragraph_format.keep_together = True
        return caption

    def _table(self, cells: str, note: str) -> None:
        # python-docx's own cell access takes time that grows with the square of a table's size.
        self._paragraph(text_xml(note, self.links), "Note")._p.addprevious(parse_xml(cells))
