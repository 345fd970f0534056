"""All that differs between families of algorithms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.algorithms.adapters import permutation
from cohortwise.modeling.algorithms.adapters.trees import Ensemble, Scale
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design, Input
from cohortwise.modeling.data.outcomes import Outcome

Method = Literal["linear", "additive", "average", "tree", "permutation"]


@dataclass(frozen=True)
class ShapValues:
    """Each row's values and the base add up to its prediction."""

    values: Floats
    base: float
    scale: Scale


@dataclass(frozen=True)
class Adapter:
    """How a family is fitted, explained, saved and exported. `fit` is a fitted estimator.

    A subclass needs a `name`, `save` and `load`. The rest suits any classifier.
    """

    name: ClassVar[str]
    suffix = "bin"
    holds_rows = True
    """Whether a fit may hold patients' values, and so must not be sent to anyone."""
    staged: ClassVar[str | None] = None
    """A setting, such as the number of trees, whose smaller values one fit can serve too."""

    def knows(self, estimator: Any) -> bool:
        """Whether to use this adapter for a classifier that was given without one."""
        return False

    def settings(self, estimator: Any, chosen: dict[str, Any], rows: int) -> dict[str, Any]:
        """A study's settings as the estimator takes them, for a table of so many rows."""
        return chosen

    def fit(self, estimator: Any, x: Floats, y: Outcome) -> Any:
        return estimator.fit(x, y.events)

    def stages(
        self, fit: Any, fitted: Floats, y: Outcome, x: Floats, values: Sequence[int]
    ) -> list[Floats]:
        """Scores of `x` at each value of `staged`, from a fit to `fitted` at the largest."""
        raise NotImplementedError

    def pool(self, fits: Sequence[Any]) -> None:
        """Join the fits of several imputed sets, if that is better than averaging their risks."""

    def finish(self, fit: Any) -> None:
        """Do what only the final model needs."""

    def risk(self, fit: Any, x: Floats) -> Floats:
        return np.asarray(fit.predict_proba(x)[:, 1])

    def score(self, fit: Any, x: Floats) -> Floats:
        """What ranks the rows, for a fit that gives no risks."""
        return np.asarray(fit.decision_function(x))

    def coefficients(self, fit: Any) -> Floats | None:
        """The intercept and slopes, if the fit is a regression."""
        return None

    def equation(self, fit: Any, design: Design, inputs: Sequence[Input]) -> pd.DataFrame | None:
        """A regression's predictor, term and coefficient per unit, with the intercept first."""
        if (scaled := self.coefficients(fit)) is None:
            return None
        return design.named_terms(inputs).assign(coefficient=design.unscaling @ scaled)

    def trees(self, fit: Any) -> Ensemble | None:
        """The fit in plain form, if it is a sum of trees."""
        return None

    def members(self, fit: Any) -> list[tuple["Adapter", Any]]:
        """The fits that it is made of, if any, each with its adapter."""
        return []

    def has_small_leaf(self, fit: Any, least_rows: int) -> bool:
        if ensemble := self.trees(fit):
            return ensemble.has_small_leaf(least_rows)
        return any(adapter.has_small_leaf(each, least_rows) for adapter, each in self.members(fit))

    def shap_method(self, fit: Any) -> Method:
        return "permutation"

    def shap_cost(self, fit: Any, columns: int) -> float:
        """Roughly how many predictions of a slow model it costs to explain one patient."""
        return permutation.BACKGROUND_ROWS * columns * (self.shap_method(fit) == "permutation")

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        """Each row's SHAP values.

        `background` is the training rows, or some that stand for them.
        """
        found = permutation.shap_values(partial(self.risk, fit), rows, background)
        return ShapValues(*found, "probability")

    def can_save(self, fit: Any) -> bool:
        return True

    def save(self, fit: Any) -> bytes:
        """The fit in a format that holds no code."""
        raise NotImplementedError

    def load(self, stored: bytes) -> Any:
        raise NotImplementedError

    def to_send(self, fit: Any, design: Design) -> Any:
        """The same risks from unscaled columns, and with no patient's value in the fit.

        `design.unscaling` takes an intercept and slopes from the scaled columns to those.
        """
        raise NotImplementedError


def adapter_named(name: str) -> Adapter:
    for kind in known_adapters():
        if vars(kind).get("name") == name:
            return kind()
    raise CohortwiseError(
        f"The model was saved through the adapter {name}, which is not part of cohortwise. Import "
        "the module that defines it, and load the model from Python."
    )


def known_adapters(kind: type[Adapter] = Adapter) -> list[type[Adapter]]:
    """The most particular and the latest first. A user's own subclass counts too."""
    children = reversed(kind.__subclasses__())
    return [each for child in children for each in (*known_adapters(child), child)]
