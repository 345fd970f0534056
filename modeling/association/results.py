"""What an association study finds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from cohortwise.modeling.data.characteristics import Characteristics
from cohortwise.modeling.data.dataset import SetSummary
from cohortwise.modeling.execution.stages import RunRecord
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.inference import JointTest, RubinPooled
from cohortwise.modeling.statistics.survival.curves import IncidenceCurve
from cohortwise.modeling.statistics.table_one import TableOne
from cohortwise.modeling.validation.results import Skipped

CRUDE = "Crude"


@dataclass(frozen=True)
class Ratio(Estimate):
    """An odds or hazard ratio. `coefficient` is its log, and `se` the error of that."""

    p: float = math.nan
    coefficient: float = math.nan
    se: float = math.nan
    df: float = math.inf

    @classmethod
    def of(cls, pooled: RubinPooled | None, per: float = 1.0) -> Self:
        if pooled is None:
            return cls(math.nan, math.nan, math.nan)
        logs = per * np.array([pooled.estimate.estimate, *pooled.estimate.interval])
        with np.errstate(over="ignore"):  # one unit may be a very large step
            ratio, low, high = np.exp(logs).tolist()
        return cls(ratio, low, high, pooled.p, float(logs[0]), per * pooled.se, pooled.df)


@dataclass(frozen=True)
class Exposure:
    """A number has no `levels`, and its `sd` is that of the first set. The reference is first."""

    name: str
    levels: list[str]
    sd: float = math.nan


@dataclass(frozen=True)
class Group:
    name: str
    n: int
    events: int


@dataclass(frozen=True)
class Model:
    """`ratios` has one per unit, or one for each level against the reference. So have
    `complete_cases`, which is empty where nothing is missing, and `by_group` for a number."""

    name: str
    adjusted_for: tuple[str, ...]
    ratios: list[Ratio]
    per_sd: Ratio | None
    complete_cases: list[Ratio]
    complete_n: int
    by_group: list[Ratio]
    trend_p: float


@dataclass(frozen=True)
class Spline:
    """The ratio at each of `values`, against `reference`."""

    knots: list[float]
    reference: float
    values: list[float]
    ratios: list[Estimate]
    overall: JointTest
    nonlinear: JointTest


@dataclass(frozen=True)
class Subgroups:
    """`ratios` go with `levels`, and are per SD for a number. `p` is of the interaction."""

    column: str
    levels: list[Group]
    ratios: list[list[Ratio]]
    p: float
    adjusted_p: float = math.nan


@dataclass(frozen=True)
class Weighted:
    """Each pair has the unexposed first. Where weights are too extreme there is no interval."""

    risks: tuple[float, float]
    risk_difference: Estimate
    ratio: Estimate
    effective_n: tuple[float, float]


@dataclass(frozen=True)
class Propensity:
    """By way of weighting. `balance` has each adjustment's absolute standardised difference.

    `counts` are the unexposed and the exposed between the `edges` of the score.
    """

    weighted: dict[str, Weighted]
    balance: dict[str, dict[str, float]]
    edges: list[float]
    counts: list[list[float]]


@dataclass(frozen=True)
class Analysis:
    """The whole study in one set. Its first model is the crude one, and its last the main one.

    `groups` are the exposure's levels or its quartiles, and `unrecorded` those with no value of it.
    Curves and risks go to the time `until`. Errors are clustered within so many `sites`, if any.
    """

    summary: SetSummary
    groups: list[Group]
    unrecorded: Group | None
    sites: int
    table_one: TableOne
    imputations: int
    models: list[Model]
    spline: Spline | None
    subgroups: list[Subgroups]
    until: float | None
    curves: list[IncidenceCurve]
    log_rank: JointTest | None
    proportional_hazards_p: float
    propensity: Propensity | None
    e_value: tuple[float, float] | None
    skipped: list[Skipped]

    @property
    def main(self) -> Model:
        return self.models[-1]


@dataclass(frozen=True)
class PooledModel:
    """A model's inverse-variance mean over the sets, with Cochran's test for each ratio."""

    name: str
    ratios: list[Ratio]
    per_sd: Ratio | None
    heterogeneity_p: list[float]


@dataclass(frozen=True)
class AssociationResults:
    """`in_window` are the adjustments that were measured during the window, not before it."""

    study: Study
    exposure: Exposure
    outcome: str
    characteristics: Characteristics
    analyses: list[Analysis]
    pooled: list[PooledModel]
    in_window: tuple[str, ...]
    run: RunRecord
    notes: tuple[str, ...]

    @property
    def sets(self) -> list[SetSummary]:
        return [each.summary for each in self.analyses]

    @property
    def synthetic(self) -> bool:
        return any(each.provenance.synthetic for each in self.sets)

    @property
    def adjustments(self) -> Mapping[str, tuple[str, ...]]:
        return {model.name: model.adjusted_for for model in self.analyses[0].models[1:]}
