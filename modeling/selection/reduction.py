"""SHAP-guided reduction: how few of the most important columns do nearly as well as all?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.base import Algorithm
from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import SAMPLED_ROWS, Pair, at_most, folds
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.selection.base import RankingSelector
from cohortwise.modeling.statistics.thresholds import operating_point

_EXPLAINED_ROWS = 300
_EVERY_SIZE_UP_TO = 15


class ShapReducer(RankingSelector):
    """Keeps the fewest columns whose cross-validated AUC is within `tolerance` of the best.

    Each fold ranks the columns from its own rows. `curve_` has each size's performance, with
    sensitivity, specificity and F1 at a threshold of the event rate.

    Args:
        algorithm: The algorithm that is fitted and explained.
        fewest: The fewest columns to try.
        tolerance: The AUC that may be given up.
        folds: The number of folds.
        random_state: The seed.
    """

    def __init__(
        self,
        algorithm: Algorithm = ALGORITHMS["xgboost"],
        fewest: int = 5,
        tolerance: float = 0.01,
        folds: int = 3,
        random_state: int = 0,
    ) -> None:
        self.algorithm = algorithm
        self.fewest = fewest
        self.tolerance = tolerance
        self.folds = folds
        self.random_state = random_state

    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask:
        rows = at_most(y.strata, SAMPLED_ROWS, self.random_state)
        x, y, patients = x[rows], y[rows], patients[rows]
        sizes = _sizes(self.fewest, x.shape[1])
        pairs = folds(y.strata, patients, self.folds, self.random_state)
        tasks = ((x, y, patients, levels, pair, sizes) for pair in pairs)
        risks = np.empty((len(sizes), len(y)))
        for (_, held_out), found in zip(pairs, in_parallel(self._risks, tasks), strict=True):
            risks[:, held_out] = found
        points = [operating_point(y.ranking(risk), y.rate, intervals=False) for risk in risks]
        self.curve_ = pd.DataFrame(
            {
                "features": sizes,
                "auc": [y.auc(risk) for risk in risks],
                **{
                    name: [point.estimates[name].estimate for point in points]
                    for name in ("f1", "sensitivity", "specificity")
                },
            }
        )
        good_enough = self.curve_["auc"] >= self.curve_["auc"].max() - self.tolerance
        self.importances_ = self._importances(x, y, patients, levels)
        best = np.argsort(-self.importances_, kind="stable")[: sizes[int(good_enough.argmax())]]
        return np.isin(np.arange(x.shape[1]), best)

    def _risks(
        self, x: Floats, y: Outcome, patients: Ints, levels: Ints, pair: Pair, sizes: Sequence[int]
    ) -> list[Floats]:
        fitted, held_out = pair
        y, patients = y[fitted], patients[fitted]
        order = np.argsort(-self._importances(x[fitted], y, patients, levels), kind="stable")
        risks = []
        for size in sizes:
            columns = x[:, order[:size]]
            z = self._design(levels[order[:size]], columns[fitted]).transform(columns)
            fit = self.algorithm.fit(self._parameters, z[fitted], y, patients, self.random_state)
            risks.append(self.algorithm.adapter.risk(fit, z[held_out]))
        return risks

    def _importances(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Floats:
        design = self._design(levels, x)
        z = design.transform(x)
        fit = self.algorithm.fit(self._parameters, z, y, patients, self.random_state)
        explained = z[at_most(y.strata, _EXPLAINED_ROWS, self.random_state)]
        values = design.per_input(self.algorithm.adapter.shap(fit, explained, z).values)
        return np.asarray(np.abs(values).mean(axis=0))

    def _design(self, levels: Ints, x: Floats) -> Design:
        return Design.fit(levels, x, "standard" if self.algorithm.scaled else None)

    @property
    def _parameters(self) -> dict[str, object]:
        """One moderate setting serves every size, as a search at each would cost far more."""
        return {name: values[-1] for name, values in self.algorithm.quick_grid.items()}


def _sizes(fewest: int, most: int) -> list[int]:
    sizes = [min(fewest, most)]
    while sizes[-1] < most:
        size = sizes[-1]
        sizes.append(min(most, size + 1 if size < _EVERY_SIZE_UP_TO else size * 4 // 3))
    return sizes
