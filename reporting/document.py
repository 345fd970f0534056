"""What a report says, apart from how it is shown. All text is plain: no markup is read in it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import matplotlib.figure

PAGE_WIDTH_INCHES = 6.7
SYNTHETIC_MARK = "Synthetic data: no real patients"


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""  # a few opening words in bold


@dataclass(frozen=True)
class Notice:
    """Something that should worry the reader."""

    text: str
    lead: str = ""


@dataclass(frozen=True)
class Facts:
    """Names and their values, in a list with no number or caption."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    """A numbered table, also saved as tables/NAME.csv. A row of one cell heads the rows below."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1  # how many columns, from the left, hold words and not numbers


@dataclass(frozen=True)
class Figure:
    """A numbered figure, also saved as figures/NAME.png and figures/NAME.pdf.

    `draw` fills an empty figure. It may run in another process, so it should hold only the data it
    needs. A layer with a mark for each patient must be drawn with `rasterized=True`.
    """

    name: str
    caption: str
    draw: Callable[[matplotlib.figure.Figure], None]
    height: float = 3.2
    width: float = PAGE_WIDTH_INCHES
    note: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]


Block = Paragraph | Notice | Facts | Table | Figure | Section


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    synthetic: bool = False  # marks every page, figure and CSV file


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Section):
            yield from walk(block.blocks)


def numbering(blocks: Sequence[Block]) -> dict[tuple[str, str], str]:
    """From ("Table", name) to "Table 3", and likewise for figures."""
    counts: Counter[str] = Counter()
    numbers = {}
    for block in walk(blocks):
        if isinstance(block, Table | Figure):
            kind = type(block).__name__
            if (kind, block.name) in numbers:
                raise ValueError(f"Two of a report's {kind.lower()}s are named {block.name}.")
            counts[kind] += 1
            numbers[kind, block.name] = f"{kind} {counts[kind]}"
    return numbers
