"""The adapter for logistic regression."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from cohortwise.modeling.algorithms.adapters.base import Adapter, Method, ShapValues
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design


@dataclass(frozen=True)
class LinearClassifier:
    """A fitted logistic regression that needs no scikit-learn, whose import would be most of the
    cost of one patient's risk."""

    coef_: Floats
    intercept_: Floats

    def decision_function(self, x: Floats) -> Floats:
        return np.asarray(x @ self.coef_[0] + self.intercept_[0])

    def predict_proba(self, x: Floats) -> Floats:
        risk = expit(self.decision_function(x))
        return np.column_stack([1 - risk, risk])


class Logistic(Adapter):
    name, suffix, holds_rows = "logistic", "json", False

    def knows(self, estimator: Any) -> bool:
        return type(estimator).__name__ == "LogisticRegression"

    def settings(self, estimator: Any, chosen: dict[str, Any], rows: int) -> dict[str, Any]:
        if "C" in chosen and "alpha" in estimator.get_params():  # scikit-learn 1.10 and later
            chosen["alpha"] = 1 / chosen.pop("C")
        return chosen

    def pool(self, fits: Sequence[Any]) -> None:
        """Each fit takes the mean coefficients, so that the model is one equation."""
        slopes = np.mean([fit.coef_ for fit in fits], axis=0)
        intercept = np.mean([fit.intercept_ for fit in fits], axis=0)
        for fit in fits:
            fit.coef_, fit.intercept_ = slopes, intercept

    def coefficients(self, fit: Any) -> Floats:
        return np.append(fit.intercept_, fit.coef_)

    def shap_method(self, fit: Any) -> Method:
        return "linear"

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        centre, slopes = background.mean(axis=0), fit.coef_[0]
        base = float(fit.intercept_[0] + centre @ slopes)
        return ShapValues((rows - centre) * slopes, base, "log-odds")

    def save(self, fit: Any) -> bytes:
        terms = {"intercept": fit.intercept_[0], "slopes": fit.coef_[0].tolist()}
        return json.dumps(terms).encode()

    def load(self, stored: bytes) -> Any:
        terms = json.loads(stored)
        return LinearClassifier(np.array([terms["slopes"]]), np.array([terms["intercept"]]))

    def to_send(self, fit: Any, design: Design) -> Any:
        terms = design.unscaling @ self.coefficients(fit)
        return LinearClassifier(terms[None, 1:], terms[:1])
