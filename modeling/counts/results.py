"""What an analysis of counts finds."""

from dataclasses import dataclass
from datetime import date

from cohortwise.modeling.counts.areas import Area
from cohortwise.modeling.counts.choosing import Chosen
from cohortwise.modeling.counts.panel import Settings, Unit
from cohortwise.modeling.counts.scores import Refitted, Scores
from cohortwise.modeling.counts.selection import Selection
from cohortwise.modeling.counts.sweep import AtThreshold
from cohortwise.modeling.statistics.discrimination import Curve

CALL = "call of "  # starts the name of a classifier's output when it is a feature


@dataclass(frozen=True)
class Span:
    """The rows with a count on one side of the split."""

    first: date
    last: date
    rows: int
    regions: int
    cases: int
    occurrences: int


@dataclass(frozen=True)
class Data:
    unit: Unit
    training: Span
    test: Span
    rows_without_count: int
    rows_too_early: int  # for the longest lag
    rows_absent: int  # regions and periods that the table has no row for
    brief_regions: list[str]  # with under a year of rows, as a misspelt name would be
    left_out: dict[str, str]  # columns, and why
    filled: dict[str, int]  # selected features, and how many gaps took the training median
    offset: bool  # whether the Poisson baseline has the population
    readings: list[str]  # what the reader of the table assumed


@dataclass(frozen=True)
class Performance:
    """Only the test years judge a model. The training rows fitted it, and chose it."""

    training: dict[str, Refitted]
    cross_validated: Scores
    test: dict[str, Refitted]
    by_year: dict[int, dict[str, Refitted]]


@dataclass(frozen=True)
class BaselineResult:
    """A baseline against the models, by one measure in the test years."""

    baseline: str
    measure: str
    beats: list[str]  # the models that are no better than it


@dataclass(frozen=True)
class CountsResults:
    settings: Settings
    subsamples: int
    data: Data
    selection: Selection
    chosen: Chosen
    occurrence: dict[str, Performance]  # by classifier or baseline
    counts: dict[str, Performance]  # by regression, modified regression or baseline
    mse_change: dict[str, Refitted]  # in the test years, from modifying a regression; a fraction
    contests: list[BaselineResult]
    roc: dict[str, Curve]  # of the mean score in the test years; empty if they hold one class
    sweep: list[AtThreshold]
    importance: dict[str, dict[str, Refitted]]  # by model, then by feature, the largest first
    permutation_importance: dict[str, Refitted]  # of the chosen model, in the test years
    history: dict[date, float]  # all regions' cases in each period
    overall: Area
    groups: list[Area]
    regions: list[Area]
