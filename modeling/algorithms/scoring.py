"""Risks and scores from a fitted classifier. Classes are known by name, so none is imported."""

from typing import Any

import numpy as np
from scipy.special import expit

from cohortwise.modeling.arrays import Floats

_KERNEL_CELLS = 2**16  # at once, which stay in the processor's cache


def risk_of(classifier: Any, x: Floats) -> Floats:
    inner, slope, intercept = without_platt(classifier)
    if inner is not classifier and _is_radial_svm(inner):
        return np.asarray(expit(slope * decision_values(inner, x) + intercept))
    return np.asarray(classifier.predict_proba(x)[:, 1])


def without_platt(classifier: Any) -> tuple[Any, float, float]:
    """The classifier under any Platt's sigmoid, and the line from its score to log odds."""
    calibrated = getattr(classifier, "calibrated_classifiers_", [])
    if len(calibrated) != 1 or calibrated[0].method != "sigmoid":
        return classifier, 1.0, 0.0
    sigmoid = calibrated[0].calibrators[0]
    return calibrated[0].estimator, -sigmoid.a_, -sigmoid.b_


def decision_values(classifier: Any, x: Floats) -> Floats:
    """For a radial SVM, as matrix products: libsvm takes the pairs one at a time."""
    if not _is_radial_svm(classifier):
        return np.asarray(classifier.decision_function(x))
    vectors, gamma = classifier.support_vectors_, classifier._gamma
    # Their product is minus gamma times the squared distance.
    rows = np.column_stack([x, (x**2).sum(axis=1), np.ones(len(x))])
    columns = -gamma * np.vstack([-2 * vectors.T, np.ones(len(vectors)), (vectors**2).sum(axis=1)])
    blocks = np.array_split(rows, 1 + len(rows) * len(vectors) // _KERNEL_CELLS)
    sums = [np.exp(block @ columns) @ classifier.dual_coef_[0] for block in blocks]
    return np.asarray(np.concatenate(sums) + classifier.intercept_[0])


def _is_radial_svm(classifier: Any) -> bool:
    return type(classifier).__name__ == "SVC" and classifier.kernel == "rbf"
