"""The words that a report uses for columns, algorithms and sets of patients."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from cohortwise.common.layouts import layouts
from cohortwise.common.windows import parse_window
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.data.dataset import Provenance
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL, OUT_OF_FOLD, TEST, TRAINING
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.reporting.wording import amount, listed

RECALIBRATIONS = {"intercept": "intercept-only", "logistic": "logistic", "isotonic": "isotonic"}

_DATABASES = {each.database: each.title for each in layouts()}
_PROPER_NAMES = ("Charlson", "Glasgow", "Oxford", "Simplified", "Sequential", "Kawasaki")


@dataclass(frozen=True)
class Names:
    outcome: str
    labels: Mapping[str, str]
    inputs: Mapping[str, Input]
    sets: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_study(cls, development: Development) -> Self:
        sets = {TRAINING: "Training set", OUT_OF_FOLD: "Cross-validation", TEST: "Test set"}
        sets[INTERNAL] = sets[TEST if TEST in development.sets else OUT_OF_FOLD]
        sets |= {each.name: _DATABASES.get(each.name, each.name) for each in development.databases}
        return cls(
            outcome=development.model.outcome_label,
            labels=development.labels,
            inputs={item.name: item for item in development.cleaning.candidates},
            sets={DEVELOPMENT: sets[development.databases[0].name]} | sets,
        )

    @classmethod
    def of_model(cls, model: RiskModel) -> Self:
        labels = {name: algorithm.label for name, algorithm in ALGORITHMS.items()}
        labels |= {item.name: item.label for item in model.inputs}
        return cls(model.outcome_label, labels, {item.name: item for item in model.inputs})

    def label(self, name: str) -> str:
        return self.labels.get(name, name)

    def unit(self, name: str) -> str:
        item = self.inputs.get(name)
        return item.unit if item and item.kind == "numeric" else ""

    def with_unit(self, name: str) -> str:
        return self.label(name) + (f" ({self.unit(name)})" if self.unit(name) else "")

    def value(self, name: str, value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return value or "not recorded"
        if self.inputs[name].kind == "binary":
            return "yes" if value else "no"
        return amount(value, self.unit(name))

    def in_sentence(self, names: Iterable[str], most: int | None = None) -> str:
        return listed((uncapitalised(self.label(name)) for name in names), most)

    def set(self, name: str) -> str:
        return self.sets.get(name, name)

    def within(self, name: str) -> str:
        """A set as it follows "in": "the test set", "cross-validation" "eICU" or "“a_table”"."""
        title = self.set(name)
        if name not in (INTERNAL, TRAINING, OUT_OF_FOLD, TEST):
            return f"“{title}”" if name in self.sets and title not in _DATABASES.values() else title
        return f"the {title.lower()}" if title.endswith("set") else title.lower()


def uncapitalised(label: str) -> str:
    """A label for the middle of a sentence. Abbreviations and proper names keep their capitals."""
    if " = " in label:  # a column and its value, as the table spells them
        return label
    measure, _, summary = label.rpartition(", ")
    if measure and summary in ("lowest", "highest", "mean"):
        return f"{summary.replace('mean', 'average')} {uncapitalised(measure)}"
    first = label.partition(" ")[0].rstrip(",")
    is_plain = first[1:].islower() and not any(map(str.isdigit, first))
    return label[0].lower() + label[1:] if is_plain and first not in _PROPER_NAMES else label


def database_of(origin: Provenance) -> str | None:
    return origin.database and _DATABASES.get(origin.database, origin.database)


def window_in_words(origin: Provenance) -> str:
    hours = parse_window(str(origin.window)).hours
    span = f"the first {hours:g} hours in the ICU" if hours else "the whole ICU stay"
    return f"{span} after {uncapitalised(origin.time_zero)}" if origin.time_zero else span
