"""What the selectors share."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_consistent_length, validate_data

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome


class Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Chooses among complete columns for an `Outcome`, or one coded 0 and 1.

    `groups` are patients, who stay on one side of every fold. `levels` gives the number of
    categories of each column that holds codes, and 0 for a number.
    """

    support_: Mask

    def fit(self, x: Any, y: Any, groups: Any = None, levels: Ints | None = None) -> Self:
        x, y = validate_data(self, x, dtype=np.float64), Outcome.of(y)
        check_consistent_length(x, y.events)
        patients = np.arange(len(y)) if groups is None else np.asarray(groups)
        levels = np.zeros(x.shape[1], dtype=np.int64) if levels is None else levels
        self.support_ = self._choose(x, y, patients, levels)
        return self

    @abstractmethod
    def _choose(self, x: Floats, y: Outcome, patients: Ints, levels: Ints) -> Mask: ...

    def _get_support_mask(self) -> Mask:
        return self.support_


class RankingSelector(Selector):
    """A selector that also ranks. `importances_` orders the columns that it chose."""

    importances_: Floats
