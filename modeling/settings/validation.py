"""The `[validation]` section of a study file."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from cohortwise.modeling.settings.section import Count, ImputationMethod, Section

Recalibration = Literal["intercept", "logistic", "isotonic"]
ThresholdRule = Literal["youden", "prevalence", "fixed"]

Value = Annotated[
    str,
    Field(coerce_numbers_to_str=True),
    BeforeValidator(lambda given: ("no", "yes")[given] if isinstance(given, bool) else given),
]


class Subgroup(Section):
    """Patients grouped by a column's values, or by `cuts` of a number (default: its thirds)."""

    column: str
    cuts: tuple[float, ...] = ()


USUAL_SUBGROUPS = tuple(
    Subgroup(column=column)
    for column in ("female", "male", "sex", "gender", "age", "race", "ethnicity")
)

# Where a cohort's code may be in any position, the two kinds of patient are always compared.
PRINCIPAL_CODE = "principal_code"


class Comparator(Section):
    """Another model, on `columns`, or on the chosen predictors `without` some.

    `logistic` is a plain reference model and `chosen` the study's own algorithm.
    `refit_externally` also cross-validates it within each external set.
    """

    name: str
    columns: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    algorithm: Literal["logistic", "chosen"] = "logistic"
    refit_externally: bool = False

    @model_validator(mode="after")
    def _has_one_list(self) -> Self:
        if bool(self.columns) == bool(self.without):
            raise ValueError("give either columns or without")
        return self


class OtherOutcome(Section):
    """A yes/no column, or a number that is an event when `above` a value."""

    name: str
    column: str
    above: float | None = None


class Restriction(Section):
    """Only the patients whose value in a column is within limits, or is or is not in a list.

    `hindsight` says whether the column is known only after the moment of prediction.
    """

    name: str = ""
    column: str
    at_least: float | date | None = None
    above: float | date | None = None
    at_most: float | date | None = None
    below: float | date | None = None
    one_of: tuple[Value, ...] = ()
    none_of: tuple[Value, ...] = ()
    hindsight: bool | None = None

    @model_validator(mode="after")
    def _has_a_test(self) -> Self:
        if not (self.limits or self.one_of or self.none_of):
            raise ValueError("give at_least, above, at_most, below, one_of or none_of")
        return self

    @property
    def limits(self) -> dict[str, float | date]:
        given = {key: getattr(self, key) for key in ("at_least", "above", "at_most", "below")}
        return {key: limit for key, limit in given.items() if limit is not None}

    def said(self, label: str, unit: str = "") -> str:
        """In words, for one that has no name."""
        tests = [
            f"{key.replace('_', ' ')} {limit if isinstance(limit, date) else f'{limit:.15g}'}"
            + f" {unit}" * bool(unit)
            for key, limit in self.limits.items()
        ]
        tests += [" or ".join(self.one_of)] * bool(self.one_of)
        tests += [f"not {' or '.join(self.none_of)}"] * bool(self.none_of)
        return f"{label}: {' and '.join(tests)}"


class Course(Section):
    """A column of one of an extraction's hourly tables, to draw by outcome."""

    label: str
    table: str
    column: str


class Sensitivity(Section):
    windows: tuple[Count, ...] = ()
    timing: bool = False
    short_stays: bool = False
    courses: tuple[Course, ...] = ()
    imputations: tuple[ImputationMethod, ...] = ()
    outcomes: tuple[OtherOutcome, ...] = ()
    restrictions: tuple[Restriction, ...] = ()

    @field_validator("restrictions")
    @classmethod
    def _named(cls, given: tuple[Restriction, ...]) -> tuple[Restriction, ...]:
        return tuple(r.model_copy(update={"name": r.name or r.said(r.column)}) for r in given)


class Validation(Section):
    """Counts of 0 turn an analysis off. Without `subgroups`, patients are grouped by whichever
    of sex, age and race the table has."""

    recalibration: tuple[Recalibration, ...] = ("logistic", "intercept", "isotonic")
    recalibration_folds: int = Field(default=5, ge=2, le=100)
    recalibration_draws: int = Field(default=100, ge=0, le=10_000)
    optimism_bootstraps: int = Field(default=100, ge=0, le=10_000)
    by_period: bool = True
    held_out_sites: int = Field(default=20, ge=0, le=1_000)
    min_events: int = Field(default=5, ge=5)
    subgroups: tuple[Subgroup, ...] | None = None
    scores: tuple[str, ...] = ()
    comparators: tuple[Comparator, ...] = ()
    shap_patients: int = Field(default=2_000, ge=30, le=100_000)
    crossing_bootstraps: int = Field(default=500, ge=0, le=10_000)
    sensitivity: Sensitivity = Sensitivity()

    @classmethod
    def usual(cls, is_timed: bool) -> Self:
        return cls(recalibration=("logistic", "intercept")) if is_timed else cls()

    def columns(self) -> tuple[str, ...]:
        """Every column that an analysis reads, beside the model's own."""
        usual = (each.column for each in USUAL_SUBGROUPS if self.subgroups is None)
        return tuple(dict.fromkeys((*usual, *self.named_columns())))

    def named_columns(self) -> tuple[str, ...]:
        """The columns that the study itself names here."""
        named: tuple[Subgroup | OtherOutcome | Restriction, ...] = (
            *(self.subgroups or ()),
            *self.sensitivity.outcomes,
            *self.sensitivity.restrictions,
        )
        listed = (column for comparator in self.comparators for column in comparator.columns)
        return tuple(dict.fromkeys((*(each.column for each in named), *self.scores, *listed)))

    def quick(self) -> Self:
        """The same analyses with lower counts."""
        limits = {
            "optimism_bootstraps": 3,
            "held_out_sites": 3,
            "shap_patients": 300,
            "crossing_bootstraps": 50,
        }
        lowered = {name: min(getattr(self, name), limit) for name, limit in limits.items()}
        return self.model_copy(update=lowered)
