"""The `[validation]` section of a study file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from cohortwise.modeling.settings.section import Count, ImputationMethod, Section

Recalibration = Literal["intercept", "logistic", "isotonic"]
ThresholdRule = Literal["youden", "prevalence", "fixed"]


class Subgroup(Section):
    """Patients grouped by a column's values, or by `cuts` of a number (default: its thirds)."""

    column: str
    cuts: tuple[float, ...] = ()


USUAL_SUBGROUPS = tuple(
    Subgroup(column=column)
    for column in ("female", "male", "sex", "gender", "age", "race", "ethnicity")
)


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
    """Only the patients whose value in a column is within limits."""

    name: str
    column: str
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("give at_least, at_most or both")
        return self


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
