"""One round of fits: on a fold, a subsample or all training rows. Each can run in any process."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy.special import pdtri

from cohortwise.common.progress import progress
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.baselines import CONSTANT_CALLS, POISSON, PoissonBaseline
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS, Fitted, fit
from cohortwise.modeling.counts.scores import Scores, count_scores, occurrence_scores
from cohortwise.modeling.execution.workers import in_parallel

MODIFIED = "modified_"
IMPORTANCE_MODELS = ("gradient_boosting", f"{MODIFIED}gradient_boosting")
PERMUTATION = "permutation"
_MOST_PERMUTED = 2_000  # rows

Outputs = dict[str, Floats]  # by model
Result = TypeVar("Result")


@dataclass(frozen=True)
class Problem:
    """Arrays with a value for every row of the panel."""

    x: Floats
    count: Floats
    naive: Outputs
    poisson: PoissonBaseline

    def baselines(self, fit_rows: Ints, rows: Ints) -> Outputs:
        estimate = self.poisson.estimate(self.count, fit_rows, rows)
        return {name: of[rows] for name, of in self.naive.items()} | {POISSON: estimate}

    def classify(
        self, fit_rows: Ints, rows: Ints, threshold: int, seed: int, baselines: Outputs
    ) -> Outputs:
        """Scores of occurrence from 0 to 1. One above a half is a call."""
        x, y = self.x[fit_rows], (self.count[fit_rows] > threshold).astype(float)
        mean = baselines[POISSON]
        # Poisson probabilities round to 1 and tie, so its mean is set against that of even odds.
        even_odds = pdtri(threshold, 0.5)
        return {
            **{n: fit(how, x, y, seed).predict(self.x[rows]) for n, how in CLASSIFIERS.items()},
            **{n: (baselines[n] + 1) / (baselines[n] + threshold + 2) for n in self.naive},
            POISSON: mean / (mean + even_odds),
            **{name: np.full(len(rows), call) for name, call in CONSTANT_CALLS.items()},
        }

    def regress(
        self, fit_rows: Ints, rows: Ints, calls: Floats, seed: int, explained: str = ""
    ) -> tuple[Outputs, Outputs]:
        """Estimates and importances. `calls` holds the two best classifiers' calls for each row.

        The `explained` model also gets a `PERMUTATION` importance, in the rows that did not fit it.
        """
        estimates, importances = {}, {}
        for prefix, x in (("", self.x), (MODIFIED, np.hstack([self.x, calls]))):
            for name, learner in REGRESSORS.items():
                fitted = fit(learner, x[fit_rows], self.count[fit_rows], seed)
                estimates[prefix + name] = fitted.predict(x[rows])
                if prefix + name in IMPORTANCE_MODELS and fitted.importance is not None:
                    importances[prefix + name] = fitted.importance
                if prefix + name == explained:
                    unseen = np.setdiff1d(rows, fit_rows)
                    importances[PERMUTATION] = _permuted(
                        fitted, x[unseen], self.count[unseen], seed
                    )
        return estimates, importances

    def score_occurrence(self, rows: Ints, outputs: Outputs, threshold: int) -> dict[str, Scores]:
        known = ~np.isnan(self.count[rows])
        occurred = self.count[rows][known] > threshold
        return {name: occurrence_scores(occurred, score[known]) for name, score in outputs.items()}

    def score_counts(self, rows: Ints, outputs: Outputs) -> dict[str, Scores]:
        known = ~np.isnan(self.count[rows])
        count = self.count[rows][known]
        return {name: count_scores(count, estimate[known]) for name, estimate in outputs.items()}


def _permuted(fitted: Fitted, x: Floats, count: Floats, seed: int) -> Floats:
    """How far the mean squared error rises when each feature is shuffled, as a share of it."""
    random = np.random.default_rng(seed)
    rows = random.permutation(np.flatnonzero(~np.isnan(count)))[:_MOST_PERMUTED]

    def error(column: int | None) -> float:
        values = x[rows]
        if column is not None:
            values[:, column] = random.permutation(values[:, column])
        return float(np.mean((count[rows] - fitted.predict(values)) ** 2))

    base = error(None)
    return np.array([(error(column) - base) / (base or 1) for column in range(x.shape[1])])


def calls_of(outputs: Outputs, classifiers: Sequence[str]) -> Floats:
    return np.column_stack([outputs[name] > 0.5 for name in classifiers]).astype(float)


def run_rounds(
    description: str, work: Callable[..., Result], rounds: Sequence[tuple[Any, ...]]
) -> Iterator[Result]:
    with progress(description, len(rounds)) as advance:
        for result in in_parallel(work, rounds):
            advance(1)
            yield result
