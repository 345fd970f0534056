"""The results of nested cross-validation. No row is judged by a choice that it helped to make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.base import Parameters
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import Pair
from cohortwise.modeling.prediction.comparison import tables
from cohortwise.modeling.prediction.comparison.search import OuterFold, Tuned, leader
from cohortwise.modeling.settings.study import Study


@dataclass(frozen=True)
class CrossValidation:
    """Each algorithm's `results` in `pairs`: the outer folds of every repeat, then the splits."""

    study: Study
    y: Outcome
    patients: Ints
    pairs: Sequence[Pair]
    results: Mapping[str, Sequence[OuterFold]]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return tables.summary(self.scores[0], self.y.chosen_by)

    @property
    def chosen(self) -> str:
        return self.study.comparison.final or str(self.summary.index[0])

    def leaders(self) -> list[str]:
        """For each pair, the algorithm that its own training rows chose, or the study named."""
        return [
            self.study.comparison.final
            or leader({name: each[number].tuned for name, each in self.results.items()})
            for number in range(len(self.pairs))
        ]

    def parameters(self, algorithm: str, number: int) -> Parameters:
        return self.results[algorithm][number].tuned.parameters

    def threshold(self, algorithm: str, final: Tuned) -> float:
        """For the algorithm's final model.

        Youden's threshold swings widely between samples. The final one flags the same share of new
        patients as the folds' own did, so that it is steadier and their rates describe it.
        """
        count = self.study.comparison.folds
        in_folds = self.leaders()[:count] if algorithm == self.chosen else [algorithm] * count
        risk, flagged = self.out_of_fold(in_folds)
        if self.study.threshold.rule != "youden":
            return tables.choose_threshold(self.study.threshold, self.y, risk)
        return float(np.quantile(final.risks, 1 - flagged.mean()))

    def out_of_fold(self, algorithms: Sequence[str]) -> tuple[Floats, Mask]:
        """The first repeat's risks, and who is flagged, given an algorithm for each fold."""
        risk, flagged = np.empty(len(self.y)), np.empty(len(self.y), dtype=bool)
        for number, name in enumerate(algorithms):
            rows = self.pairs[number][1]
            risk[rows], flagged[rows] = self.results[name][number].risk, self._flagged(name, number)
        return risk, flagged

    @cached_property
    def scores(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each algorithm in each outer fold, and in each split."""
        count = self.study.comparison.folds
        total = count * self.study.comparison.repeats
        table = pd.DataFrame(
            {"pair": number, "algorithm": name} | self._measures(name, number, rows)
            for name in self.results
            for number, (_, rows) in enumerate(self.pairs)
        )
        pair = table.pop("pair")
        folds = table.assign(repeat=pair // count + 1, fold=pair % count + 1)[pair < total]
        splits = table.assign(split=pair - total + 1)[pair >= total]
        columns = ["algorithm", "repeat", "fold", "auc", "average_precision", "brier"]
        return folds[columns].reset_index(drop=True), splits.reset_index(drop=True)

    def _measures(self, algorithm: str, number: int, rows: Ints) -> dict[str, float]:
        given = self.results[algorithm][number].risk, self._flagged(algorithm, number)
        found = tables.result(self.y[rows], *given, self.patients[rows])
        return {
            k: each.estimate for k, each in {**found.estimates, **found.rates.estimates}.items()
        }

    def _flagged(self, algorithm: str, number: int) -> Mask:
        """Youden's threshold is fitted to outcomes, so each fold must find its own."""
        settings, fold = self.study.threshold, self.results[algorithm][number]
        if settings.rule == "youden":
            return fold.risk >= fold.tuned.youden
        return fold.risk >= (settings.value or self.y.rate)
