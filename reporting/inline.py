"""Links, citations and gaps within a report's text, which become words once it is numbered.

They are marked by Unicode's noncharacters, so no markup is ever read in a user's own text.
"""

import re
from dataclasses import dataclass

from cohortwise.reporting.document import (
    Document,
    Figure,
    Notice,
    Paragraph,
    Table,
    anchor_of,
    walk,
)

_MARK = re.compile("\ufdd0(see|places|cite|gap)\ufdd1([^\ufdd0\ufdd2]*)\ufdd2")
_BETWEEN = "\ufdd1"
_COMMA = "\ufdd3"  # a list of phrases must not take a reference's commas for their own


def see(*targets: str) -> str:
    """As in " (Table 3, Figure 2)", given "Table NAME", "Figure NAME" or "Section TITLE".

    What the report does not have is left out, and with nothing left so are the brackets.
    """
    return _marked("see", *targets)


def places(*targets: str) -> str:
    """The same, without brackets."""
    return _marked("places", *targets)


def cite(*references: str) -> str:
    """As in " [1,2]", given each reference in full."""
    return _marked("cite", *references) if references else ""


def gap(what: str) -> str:
    """What only the authors know, highlighted for them to fill in."""
    return _marked("gap", unmarked(what))


def unmarked(text: str) -> str:
    """For where there is nothing to link to, such as the terminal."""
    return _MARK.sub("", text)


def _marked(kind: str, *parts: str) -> str:
    return f"\ufdd0{kind}\ufdd1{_BETWEEN.join(parts).replace(',', _COMMA)}\ufdd2"


@dataclass(frozen=True)
class Piece:
    text: str
    anchor: str = ""
    is_gap: bool = False


class Links:
    """A document's numbers, and its references in the order of their first citation."""

    def __init__(self, document: Document) -> None:
        self.numbers = document.numbers
        supplement = document.supplement
        self._elsewhere = supplement.numbers if supplement else {}
        texts = (
            block.note if isinstance(block, Table | Figure) else block.text
            for block in walk(document.parts)
            if isinstance(block, Paragraph | Notice | Table | Figure)
        )
        cited = (parts for text in texts for kind, parts in _MARK.findall(text) if kind == "cite")
        self.references = list(dict.fromkeys(r for each in cited for r in _parts(each)))

    def pieces(self, text: str) -> list[Piece]:
        first, *rest = _MARK.split(text)
        pieces = [Piece(first)]
        for kind, parts, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            pieces += [*self._resolved(kind, _parts(parts)), Piece(after)]
        return [piece for piece in pieces if piece.text]

    def plain(self, text: str) -> str:
        return "".join(piece.text for piece in self.pieces(text))

    def _resolved(self, kind: str, parts: list[str]) -> list[Piece]:
        if kind == "gap":
            return [Piece(f"[Authors: {parts[0]}]", is_gap=True)]
        if kind == "cite":
            numbers = sorted({self.references.index(each) + 1 for each in parts})
            cited = [Piece(str(each), anchor_of("Reference", str(each))) for each in numbers]
            return _joined("\u00a0[", cited, ",", "]")
        found = list(filter(None, map(self._place, parts)))
        return _joined(" (", found, ", ", ")") if kind == "see" else _joined("", found, "; ", "")

    def _place(self, target: str) -> Piece | None:
        kind, _, name = target.partition(" ")
        if number := self.numbers.get((kind, name)):
            return Piece(number, anchor_of(kind, number if kind == "Section" else name))
        number = self._elsewhere.get((kind, name))
        return Piece(f"Supplementary {number}") if number else None


def _parts(marked: str) -> list[str]:
    return marked.replace(_COMMA, ",").split(_BETWEEN)


def _joined(start: str, items: list[Piece], between: str, end: str) -> list[Piece]:
    inner = [piece for item in items for piece in (Piece(between), item)][1:]
    return [Piece(start), *inner, Piece(end)] if items else []
