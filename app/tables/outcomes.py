"""An outcome, however its values are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.labels import label_key
from cohortwise.modeling.data.value_names import ValueNames
from cohortwise.tables.grid import CellError
from cohortwise.tables.spelling import MISSING_AMONG_NUMBERS, NO, YES, as_text, spellings

_DEAD = ("dead", "died", "death", "deceased", "expired", "non-survivor", "死亡", "사망")
_ALIVE = ("alive", "survived", "survival", "survivor", "living", "存活", "生存", "생존")
_MEANINGS = {
    **dict.fromkeys(YES, "yes"),
    **dict.fromkeys(NO, "no"),
    **dict.fromkeys(_DEAD, "dead"),
    **dict.fromkeys(_ALIVE, "alive"),
    **dict.fromkeys(("censored", "censor", "censoring", "cens", "删失"), "censored"),
    **dict.fromkeys(("positive", "pos", "阳性", "양성"), "positive"),
    **dict.fromkeys(("negative", "neg", "阴性", "음성"), "negative"),
}
_LOST = re.compile(r"lost( to (follow.?up|f/?u))?|loss to follow.?up|ltfu?|withdr[ae]wn?\b.*|失访")
_STILL_FREE = ("censored", "alive", "no")
_MOST_MISTYPED, _MOST_CAUSES = 5, 12
_PLAIN_PAIRS = (("yes", "no"), ("dead", "alive"), ("positive", "negative"))


@dataclass(frozen=True)
class Outcome:
    column: str
    values: "pd.Series[float]"  # 1, 0, or NaN where missing
    event: str
    is_plain: bool  # the event is yes, and the other value no
    competed: NDArray[np.bool_]
    other: str = ""

    def named(self, label: str, names: ValueNames = ()) -> str:
        """What the risk is of: "AKI", but "AKI = 0" or "Status = Alive"."""
        return label if self.is_plain else f"{label} = {self._name(self.event, names)}"

    def value_names(self, names: ValueNames = ()) -> ValueNames:
        """What the rows without and with the event are called, unless that is just no and yes."""
        if self.is_plain and not names:
            return ()
        return ("0", self._name(self.other, names)), ("1", self._name(self.event, names))

    @staticmethod
    def _name(value: str, names: ValueNames) -> str:
        meaning = _meaning(label_key(value))
        return next((name for each, name in names if _meaning(label_key(each)) == meaning), value)

    @property
    def events(self) -> int:
        return int(self.values.sum())

    @property
    def known(self) -> int:
        return int(self.values.count())

    @property
    def missing(self) -> int:
        return len(self.values) - self.known

    def __str__(self) -> str:
        return (
            f"{self.column} = {self.event} in {self.events:,} of {self.known:,} "
            f"({self.events / self.known:.1%})"
            + (f"; missing in {self.missing:,}" if self.missing else "")
        )


def read_outcome(
    cells: pl.Series, event: str | None, table_name: str, competing: Sequence[str] | None = None
) -> Outcome:
    """`competing` are further values, which are not the event. It is None without a time."""
    text = as_text(cells)
    place = f"{table_name}: the outcome {cells.name}"
    rivals = _competing_labels(text, competing or (), event, place)
    competed = text.is_in(rivals).fill_null(False)
    text = text.set(competed, None)
    classes = _classes(text, event)
    classes = classes if competing is None else _with_the_lost_censored(classes, event)
    if not classes:
        raise CohortwiseError(f"{place} is empty in every row. Fill it in, or name another column.")
    shown = [labels[0] for labels in classes.values()]
    if competing is not None and 2 < len(classes) <= _MOST_CAUSES:
        raise CohortwiseError(
            f"{place} holds {_quoted(shown)}. One must be the event (--event) and one must mean "
            "censored. Name each other with --competing if it makes the event impossible, as death "
            "does. If it only ends follow-up, write it as the censored are."
        )
    if len(classes) > _MOST_MISTYPED:
        raise CohortwiseError(
            f"{place} has {len(classes):,} different values, but the outcome must have two values. "
            "Name another column, or add one that says whether the event happened."
        )
    if len(classes) > 2:
        raise CellError(
            text.is_in([label for labels in list(classes.values())[2:] for label in labels]),
            f'is neither "{shown[0]}" nor "{shown[1]}", and the outcome must have two values. '
            "Correct it, or leave it empty if it is not known.",
        )
    held, pairs = _quoted(shown), [*_PLAIN_PAIRS]
    pairs += [
        (key, "censored") for key in classes.keys() - set(_STILL_FREE) if competing is not None
    ]
    plain: tuple[str, ...] = next((pair for pair in pairs if set(classes) <= set(pair)), ())
    if event is None and not plain:
        raise CohortwiseError(
            f"{place} holds {held}. Say which is the event, with --event or in the study."
        )
    wanted = plain[0] if event is None else _meaning(label_key(event))
    if wanted not in classes and wanted not in plain:
        raise CohortwiseError(
            f'{place} holds {held}, but the event is given as "{event}". '
            "Name one of its values, with --event or in the study."
        )
    coding = {label: float(key == wanted) for key, labels in classes.items() for label in labels}
    values = text.replace_strict(coding, default=None, return_dtype=pl.Float64).set(competed, 0)
    label = classes[wanted][0] if wanted in classes else event or wanted
    other = next((labels[0] for key, labels in classes.items() if key != wanted), "")
    is_plain = bool(plain) and wanted == "yes"
    return Outcome(cells.name, values.to_pandas(), label, is_plain, competed.to_numpy(), other)


def is_death(label: str) -> bool:
    return _meaning(label_key(label)) == "dead"


def _with_the_lost_censored(
    classes: dict[str, list[str]], event: str | None
) -> dict[str, list[str]]:
    """Those lost to follow-up join those who were still free of the event at its end."""
    lost = [key for key in classes if _LOST.fullmatch(key) and key != label_key(event or "")]
    into = next((key for key in _STILL_FREE if key in classes), "censored")
    joined: dict[str, list[str]] = {}
    for key, labels in classes.items():
        joined.setdefault(into if key in lost else key, []).extend(labels)
    return joined


def _competing_labels(
    text: pl.Series, competing: Sequence[str], event: str | None, place: str
) -> list[str]:
    wanted = {_meaning(label_key(each)) for each in competing}
    if not wanted:
        return []
    if event is not None and _meaning(label_key(event)) in wanted:
        raise CohortwiseError(f'"{event}" is given as the event and as competing. Choose one.')
    if lost := [each for each in competing if _LOST.fullmatch(label_key(each))]:
        raise CohortwiseError(
            f"{_quoted(lost)} is censoring, since the event may still have come. Taking it as "
            "competing makes risks too low. Leave it out of --competing."
        )
    held = spellings(text)
    found = [label for key, labels in held.items() if _meaning(key) in wanted for label in labels]
    if held and not found:
        shown = [labels[0] for labels in held.values()][:_MOST_CAUSES]
        raise CohortwiseError(
            f"{place} holds {_quoted(shown)}, but the competing event is given as "
            f"{_quoted(competing)}. Name one of its values with --competing, or give none."
        )
    return found


def _quoted(labels: Sequence[str]) -> str:
    return " and ".join(f'"{label}"' for label in sorted(labels))


def _meaning(key: str) -> str:
    if key in _MEANINGS:
        return _MEANINGS[key]
    try:
        number = f"{float(key):g}"
    except ValueError:
        return key
    return _MEANINGS.get(number, number)


def _classes(text: pl.Series, event: str | None) -> dict[str, list[str]]:
    """The spellings of each value, the commonest value first."""
    classes: dict[str, list[str]] = {}
    for key, labels in spellings(text).items():
        classes.setdefault(_meaning(key), []).extend(labels)
    markers = {key for key in classes if key.lower() in MISSING_AMONG_NUMBERS}
    if len(classes.keys() - markers) < 2:  # as in None and Severe, or - and +
        markers -= {"none", "-"}
    markers -= {label_key(event or "")}
    return {key: labels for key, labels in classes.items() if key not in markers}
