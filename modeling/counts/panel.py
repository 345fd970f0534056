"""Counts by region and period, and the settings of their analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints

Unit = Literal["month", "week"]

PERIODS_A_YEAR: dict[Unit, int] = {"month": 12, "week": 52}
PAPER_THRESHOLDS = (1, 2, 3, 4, 5)
SUBSAMPLES = {"full": 100, "quick": 10}
SUBSAMPLE_SHARE = 0.9
FOLDS = 5


@dataclass(frozen=True)
class Panel:
    """One row for each region and period, sorted by both."""

    unit: Unit
    regions: list[str]
    region: Ints  # positions in `regions`
    period: Ints  # from 0; gaps in time are gaps here
    starts: pd.DatetimeIndex  # the first day of each period
    count: Floats  # NaN where unknown
    columns: pd.DataFrame  # possible features
    population: Floats | None
    groups: dict[str, list[str]]  # the regions in each group
    count_name: str | None = None  # None keeps earlier counts out of a forecast
    readings: Sequence[str] = ()  # what the reader of the table assumed

    @property
    def season(self) -> Ints:
        """Each row's month or week of the year, from 1."""
        seasons = self.starts.month if self.unit == "month" else self.starts.isocalendar()["week"]
        return np.asarray(seasons, dtype=np.int64)[self.period]

    def earlier(self, values: Floats, periods: int) -> Floats:
        """Each row's value in the same region so many periods before, or NaN."""
        keys = self.region * len(self.starts) + self.period
        found = np.searchsorted(keys, keys - periods)
        exists = (self.period >= periods) & (keys[found] == keys - periods)
        return np.where(exists, values[found], np.nan)


@dataclass(frozen=True)
class Settings:
    test_from: date
    threshold: int = 3
    sweep: tuple[int, ...] = PAPER_THRESHOLDS
    lags: tuple[int, ...] = (0,)
    features_named: bool = False  # by the user, so that none is second-guessed
    allow: tuple[str, ...] = ()  # columns whose odd values are true
    max_correlation: float = 0.9
    effort: str = "full"
    seed: int = 0
    labels: Mapping[str, str] = field(default_factory=dict)  # what the report calls columns

    def __post_init__(self) -> None:
        for option, values in (
            ("--threshold", [self.threshold]),
            ("--sweep", self.sweep),
            ("--lag", self.lags),
            ("--seed", [self.seed]),
        ):
            for value in values:
                if not isinstance(value, int | np.integer) or not 0 <= value < 2**31:
                    raise CohortwiseError(f"{option} is {value}. Give a whole number, 0 or more.")
        if not 0 < self.max_correlation <= 1:
            raise CohortwiseError(
                f"--max-correlation is {self.max_correlation}. Give a number above 0, up to 1."
            )
        if self.effort not in SUBSAMPLES:
            raise CohortwiseError(f"--effort is {self.effort}. Give quick or full.")
