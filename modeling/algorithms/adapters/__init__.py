"""One adapter for each family of algorithms. None imports its library until it needs it."""

from typing import Any

from cohortwise.modeling.algorithms.adapters import (
    average,
    boosters,
    hazards,
    linear,
    scikit_learn,
    splines,
)
from cohortwise.modeling.algorithms.adapters.base import Adapter, adapter_named, known_adapters

__all__ = [
    "Adapter",
    "adapter_for",
    "adapter_named",
    "average",
    "boosters",
    "hazards",
    "linear",
    "scikit_learn",
    "splines",
]


def adapter_for(estimator: Any) -> Adapter:
    """The most particular adapter that knows the estimator."""
    kinds = (kind() for kind in known_adapters())
    return next((each for each in kinds if each.knows(estimator)), scikit_learn.ScikitLearn())
