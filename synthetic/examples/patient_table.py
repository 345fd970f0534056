"""A table of one row per patient whose outcome follows a known logistic model."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from cohortwise.synthetic.draws import YES_NO, Array, Rng, Spread, chance, logistic, pick


@dataclass(frozen=True)
class Finding:
    """A yes/no column. `effect` is its log odds ratio."""

    prevalence: float
    effect: float = 0
    missing: float = 0


@dataclass(frozen=True)
class Quantity:
    """A measured column. `effect` is the log odds ratio of one standard deviation."""

    spread: Spread
    effect: float = 0
    missing: float = 0.02
    follows: tuple[str, float] | None = None  # an earlier column, and the correlation with it
    limits: tuple[float, float] = (0, np.inf)


@dataclass(frozen=True)
class Centre:
    """One file. Its outcome follows `intercept + slope * logit`, the logit being the study's."""

    file: str
    rows: int
    id_prefix: str
    hospitals: dict[str, float] = field(default_factory=dict)
    intercept: float = 0
    slope: float = 1
    case_mix: float = 0  # how many standard deviations each driver lies towards higher risk


@dataclass(frozen=True)
class ExampleStudy:
    name: str
    outcome: str
    intercept: float
    columns: dict[str, Finding | Quantity]
    centres: tuple[Centre, ...]
    typing_errors: dict[str, float] = field(default_factory=dict)  # once each, in the first file

    def draw(self, centre: Centre, rng: Rng) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The table as a hospital would hold it, and each row's true risk."""
        rows = centre.rows
        values, logit = self._measure(centre, rng)
        risk = logistic(centre.intercept + centre.slope * logit)
        ids = [f"{centre.id_prefix}{number:04d}" for number in range(1, rows + 1)]
        table = [pl.Series("patient_id", ids)]
        if centre.hospitals:
            table.append(pl.Series("hospital", pick(rng, centre.hospitals, rows)))
        for name, column in self.columns.items():
            shown = np.where(chance(rng, column.missing, rows), np.nan, values[name])
            if centre == self.centres[0] and name in self.typing_errors:
                shown[rng.integers(rows)] = self.typing_errors[name]
            whole = isinstance(column, Finding) or column.spread.decimals == 0
            series = pl.Series(name, shown, nan_to_null=True)
            table.append(series.cast(pl.Int64) if whole else series)
        table.append(pl.Series(self.outcome, chance(rng, risk, rows)).cast(pl.Int8))
        return pl.DataFrame(table), pl.DataFrame({"patient_id": ids, "true_risk": risk})

    def _measure(self, centre: Centre, rng: Rng) -> tuple[dict[str, Array], Array]:
        values: dict[str, Array] = {}
        scores: dict[str, Array] = {}
        logit = np.full(centre.rows, self.intercept)
        for name, column in self.columns.items():
            if isinstance(column, Finding):
                values[name] = chance(rng, column.prevalence, centre.rows)
                logit += column.effect * values[name]
                continue
            z = rng.standard_normal(centre.rows)
            if column.follows:
                other, correlation = column.follows
                z = correlation * scores[other] + np.sqrt(1 - correlation**2) * z
            scores[name] = z + centre.case_mix * np.sign(column.effect)
            values[name] = np.clip(column.spread.value(scores[name]), *column.limits)
            logit += column.effect * column.spread.z(values[name])
        return values, logit

    def describe(self) -> dict[str, Any]:
        drivers: dict[str, dict[str, float]] = {}
        for name, column in self.columns.items():
            if column.effect:
                spread = column.spread if isinstance(column, Quantity) else YES_NO
                drivers[name] = spread.term(column.effect)
        return {
            "outcome": self.outcome,
            "intercept": self.intercept,
            "drivers": drivers,
            "calibration": {
                centre.file: {"intercept": centre.intercept, "slope": centre.slope}
                for centre in self.centres
            },
        }
