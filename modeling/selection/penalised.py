"""The LASSO and the elastic net, and the LASSO's stability under the bootstrap."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import Pair, folds, resample_patients
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.selection.base import RankingSelector, Selector

_BOOTSTRAPS_PER_TASK = 50


class PenalisedSelector(RankingSelector):
    """Keeps the columns with a coefficient, at the mixing ratio and penalty of least deviance.

    Args:
        l1_ratios: The mixing ratios to try. 1 is the LASSO.
        penalties: The length of each path.
        rule: "min", or "1se" for the strongest penalty within a standard error of the best.
        folds: The number of folds.
        random_state: The seed.
    """

    def __init__(
        self,
        l1_ratios: Sequence[float] = (1.0,),
        penalties: int = 30,
        rule: Literal["min", "1se"] = "min",
        folds: int = 10,
        random_state: int = 0,
    ) -> None:
        self.l1_ratios = l1_ratios
        self.penalties = penalties
        self.rule = rule
        self.folds = folds
        self.random_state = random_state

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        self.design_ = Design.fit(levels, x, "standard")
        z = self.design_.transform(x)
        # The path starts where the first coefficient leaves zero, and stops short of separation.
        strongest = max(np.abs(z.T @ y.residuals).max() / len(y), 1e-9) * 1.001
        weakest = 0.002 if len(y) > 10 * z.shape[1] else 0.03
        grids = [strongest / r * np.geomspace(1, weakest, self.penalties) for r in self.l1_ratios]
        pairs = [p for p in folds(y.strata, patients, self.folds, self.random_state) if len(p[1])]
        tasks = (
            (z, y, pair, ratio, grid)
            for ratio, grid in zip(self.l1_ratios, grids, strict=True)
            for pair in pairs
        )
        deviance = np.reshape(list(in_parallel(_deviance, tasks)), (len(grids), len(pairs), -1))
        best = int(deviance.mean(axis=1).min(axis=1).argmin())
        self.l1_ratio_, self.penalties_ = self.l1_ratios[best], grids[best]
        self.deviance_ = deviance[best].mean(axis=0)
        self.deviance_se_ = deviance[best].std(axis=0, ddof=1) / np.sqrt(len(pairs))
        least = int(self.deviance_.argmin())
        within = int(np.argmax(self.deviance_ <= (self.deviance_ + self.deviance_se_)[least]))
        self.penalty_min_, self.penalty_1se_ = self.penalties_[[least, within]].tolist()
        chosen = least if self.rule == "min" else within
        self.penalty_ = float(self.penalties_[chosen])
        self.path_ = y.penalised_path(z, self.l1_ratio_, self.penalties_)[1]
        self.importances_ = np.sqrt(self.design_.per_input(self.path_[chosen] ** 2))
        return self.importances_ > 0


class StabilitySelector(Selector):
    """Keeps the columns that the LASSO keeps in most bootstrap samples.

    Args:
        lasso: What chooses the penalty, once, on all of the rows.
        bootstraps: The number of samples.
        min_frequency: The share of them that must keep a column.
        random_state: The seed.
    """

    def __init__(
        self,
        lasso: PenalisedSelector | None = None,
        bootstraps: int = 200,
        min_frequency: float = 0.8,
        random_state: int = 0,
    ) -> None:
        self.lasso = lasso
        self.bootstraps = bootstraps
        self.min_frequency = min_frequency
        self.random_state = random_state

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        lasso = PenalisedSelector(**(self.lasso.get_params() if self.lasso else {}))
        lasso.fit(x, y, patients, levels)
        z = lasso.design_.transform(x)
        seeds = [(self.random_state, number) for number in range(self.bootstraps)]
        tasks = (
            (z, y, patients, lasso.l1_ratio_, lasso.penalty_, seeds[n : n + _BOOTSTRAPS_PER_TASK])
            for n in range(0, self.bootstraps, _BOOTSTRAPS_PER_TASK)
        )
        sizes = np.abs(np.vstack(list(in_parallel(_bootstrap_coefficients, tasks))))
        self.frequencies_: Floats = (lasso.design_.per_input(sizes) > 0).mean(axis=0)
        return np.asarray(self.frequencies_ >= self.min_frequency)


def _deviance(z: Floats, y: Outcome, pair: Pair, l1_ratio: float, penalties: Floats) -> Floats:
    fitted, held_out = pair
    intercepts, coefficients = y[fitted].penalised_path(z[fitted], l1_ratio, penalties)
    return y.deviance(z @ coefficients.T + intercepts, fitted, held_out)


def _bootstrap_coefficients(
    z: Floats,
    y: Outcome,
    patients: Ints,
    l1_ratio: float,
    penalty: float,
    seeds: Sequence[tuple[int, int]],
) -> Floats:
    coefficients = np.zeros((len(seeds), z.shape[1]))
    for row, seed in zip(coefficients, seeds, strict=True):
        rows = resample_patients(patients, np.random.default_rng(seed))
        if np.ptp(y.events[rows]):
            row[:] = y[rows].penalised_path(z[rows], l1_ratio, np.array([penalty]))[1][0]
    return coefficients
