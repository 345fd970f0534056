"""What the pipeline needs to know about an algorithm."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from cohortwise.modeling.algorithms.scoring import decision_values, risk_of
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.splitting import at_most, folds
from cohortwise.modeling.privacy.leaves import LEAST_LEAF

Parameters = Mapping[str, Any]
# Scores of some rows at several values of one setting, from a fit at the largest of them.
Staged = Callable[[Any, Floats, Ints, Floats, Sequence[int]], list[Floats]]

_PLATT_FOLDS = 3
_PENALTY_IS_ALPHA = "alpha" in LogisticRegression().get_params()


def logistic_penalty(c: float) -> dict[str, float]:
    """A study's `C`, as scikit-learn takes it: from version 1.10, as its inverse."""
    return {"alpha": 1 / c} if _PENALTY_IS_ALPHA else {"C": c}


@dataclass(frozen=True)
class Algorithm:
    """An unfitted scikit-learn classifier with its grids.

    scaled: it needs scaled columns. platt: its scores only rank, so Platt's sigmoid makes them
    risks. most_rows: it grows faster than its table, and is fitted on a sample of this size.
    staged: the setting whose values one fit can serve, and how. steps: passes over the rows are
    set to give this many gradient steps. cost: roughly, for scheduling the slowest first.
    least_leaf: the rows that hold `LEAST_LEAF` patients, which is more where patients repeat.
    """

    name: str
    label: str
    estimator: Any
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    quick_grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    scaled: bool = True
    platt: bool = False
    most_rows: int | None = None
    staged: tuple[str, Staged] | None = None
    steps: int | None = None
    cost: float = 1.0
    least_leaf: int = LEAST_LEAF

    def build(self, parameters: Parameters, rows: int, seed: int) -> Any:
        estimator = clone(self.estimator)
        own = estimator.get_params()
        settings: dict[str, Any] = {
            name: seed for name in own if name.rpartition("__")[2] == "random_state"
        }
        if self.steps:
            settings["max_iter"] = max(3, self.steps // -(-rows // 200))
        settings |= parameters
        for name, rows_in_leaf in (own | settings).items():
            # A user's own trees with smaller leaves are left as they are, and are never shared.
            if name.endswith("min_samples_leaf") and rows_in_leaf >= LEAST_LEAF:
                settings[name] = max(rows_in_leaf, self.least_leaf)
        if self.name == "logistic" and "C" in settings:
            settings |= logistic_penalty(settings.pop("C"))
        if "n_neighbors" in own:
            settings["n_neighbors"] = min(settings.get("n_neighbors", own["n_neighbors"]), rows)
        return estimator.set_params(**settings)

    def fit(self, parameters: Parameters, x: Floats, y: Ints, patients: Ints, seed: int) -> Any:
        """A fitted classifier whose `predict_proba` gives risks."""
        rows = at_most(y, self.most_rows, seed)
        estimator = self.build(parameters, len(rows), seed)
        if self.platt:
            pairs = folds(y[rows], patients[rows], _PLATT_FOLDS, seed)
            estimator = CalibratedClassifierCV(estimator, cv=pairs, ensemble=False)
        with _fixed_budget():
            estimator.fit(x[rows], y[rows])
        return estimator.set_params(cv=_PLATT_FOLDS) if self.platt else estimator

    def scores(
        self, candidates: Sequence[Parameters], x: Floats, y: Ints, held_out: Floats, seed: int
    ) -> list[Floats]:
        """For each candidate, the held-out rows' risks (before Platt's), from the fewest fits."""
        rows = at_most(y, self.most_rows, seed)
        x, y = x[rows], y[rows]
        setting, staged = self.staged or ("", None)
        families: dict[str, list[int]] = {}
        for number, candidate in enumerate(candidates):
            rest = {name: value for name, value in candidate.items() if name != setting}
            families.setdefault(repr(rest), []).append(number)
        scores: dict[int, Floats] = {}
        with _fixed_budget():
            for family in families.values():
                built = [self.build(candidates[number], len(y), seed) for number in family]
                if staged:
                    values = [getattr(estimator, setting) for estimator in built]
                    fit = built[np.argmax(values)].fit(x, y)
                    scores.update(zip(family, staged(fit, x, y, held_out, values), strict=True))
                else:
                    fit = built[0].fit(x, y)
                    scores.update(dict.fromkeys(family, self._rank(fit, held_out)))
        return [scores[number] for number in range(len(candidates))]

    def _rank(self, fit: Any, x: Floats) -> Floats:
        if self.platt and hasattr(fit, "decision_function"):
            return decision_values(fit, x)
        return risk_of(fit, x)


@contextmanager
def _fixed_budget() -> Iterator[None]:
    """A network stops after a set number of steps by design, which scikit-learn warns of."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
