"""When a label or a code is what somebody typed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cohortwise.common.errors import CohortwiseError

_LONGEST_TEXT = 200
_CODE = re.compile(r"(\d[0-9a-z]{1,6}|[a-z]\d[0-9a-z]{1,5})(\.[0-9a-z]*)?")
_WILDCARD = re.compile(r"(\.x+|[*%]+)$")
_WORD = re.compile(r"\d+\.\d+|[^\W_]+")
# British and American spellings, made alike.
_SPELLINGS = {"ae": "e", "oe": "e", "sulph": "sulf", "mour": "mor", "leuco": "leuko"}
_SPELLINGS |= {"ised": "ized", "isation": "ization"}


@dataclass(frozen=True)
class Sought:
    """Every word must be found, in any order. Of several codes, any one will do."""

    typed: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> "Sought":
        if len(text) > _LONGEST_TEXT:
            raise CohortwiseError(f"The text is over {_LONGEST_TEXT} characters. Give a few words.")
        parts = re.split(r"[\s,;|]+", unicodedata.normalize("NFKC", text).casefold())
        typed = tuple(_WILDCARD.sub("", part) for part in parts if _WORD.search(part))
        if len("".join(_WORD.findall("".join(typed)))) < 2:
            raise CohortwiseError(
                "Give at least two letters or digits to find, such as lipase or K85."
            )
        return cls(typed)

    @cached_property
    def is_codes(self) -> bool:
        return all(map(_CODE.fullmatch, self.typed))

    def fits(self, text: str, codes: Sequence[str] = (), number: str | None = None) -> bool:
        """`codes` are written with their dots, and are found by their beginnings."""
        plain = _plain(text)
        found = (
            part == number
            or (is_code and any(_begins(code.casefold(), part) for code in codes))
            or all(word.search(plain) for word in words)
            for part, is_code, words in self._parts
        )
        return any(found) if self.is_codes else all(found)

    def phrase_in(self, label: str) -> str:
        """The label's own whole words, from the first that was sought to the last."""
        sought = [word for _, _, words in self._parts for word in words]
        words = list(_WORD.finditer(label))
        first = [next((w for w in words if e.search(_plain(w[0]))), None) for e in sought]
        places = [word.span() for word in first if word]
        return label[min(places)[0] : max(places)[1]] if places else label

    @cached_property
    def _parts(self) -> list[tuple[str, bool, list[re.Pattern[str]]]]:
        parts = []
        for part in self.typed:
            is_code = bool(_CODE.fullmatch(part))
            words = [part] if is_code else _WORD.findall(_plain(part))
            parts.append((part, is_code, [_pattern(word) for word in words]))
        return parts


def initials(label: str) -> str:
    """Of a test's name, as TSH. Two would be in too many."""
    letters = "".join(word[0] for word in _WORD.findall(label.partition(",")[0]))
    return letters if len(letters) > 2 else ""


def _pattern(word: str) -> re.Pattern[str]:
    """A short word would be in half of all labels: pH in phosphate, and ALT in health."""
    start, end, exact = r"(?<![^\W_])", r"(?![^\W_])", re.escape(word)
    if word[0].isdigit():
        return re.compile(rf"(?<![\d.]){exact}(?!\.?\d)")
    if len(word) <= 2:
        return re.compile(start + exact + end)
    if len(word) == 3:
        return re.compile(f"{start}{exact}|{exact}{end}")
    singular = word.removesuffix("s") if len(word) > 4 else word
    return re.compile("-?".join(map(re.escape, singular)))


def _plain(text: str) -> str:
    text = text.casefold()
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    for british, american in _SPELLINGS.items():
        text = text.replace(british, american)
    return text


def _begins(code: str, typed: str) -> bool:
    """A dot that was typed counts, since 57.70 is a procedure and 577.0 a diagnosis."""
    return (f"{code}." if "." in typed else code.replace(".", "")).startswith(typed)
