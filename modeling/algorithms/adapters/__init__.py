"""One adapter for each family of algorithms. None imports its library until it needs it."""

from typing import Any

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.algorithms.adapters import boosters, hazards, linear, scikit_learn, splines
from cohortwise.modeling.algorithms.adapters.base import Adapter

__all__ = [
    "Adapter",
    "adapter_for",
    "adapter_named",
    "boosters",
    "hazards",
    "linear",
    "scikit_learn",
    "splines",
]


def adapter_for(estimator: Any) -> Adapter:
    """The most particular adapter that knows the estimator. A user's own subclass counts too."""
    kinds = (kind() for kind in reversed(_below(Adapter)))
    return next((each for each in kinds if each.knows(estimator)), scikit_learn.ScikitLearn())


def adapter_named(name: str) -> Adapter:
    for kind in reversed(_below(Adapter)):
        if vars(kind).get("name") == name:
            return kind()
    raise CohortwiseError(
        f"The model was saved through the adapter {name}, which is not part of cohortwise. Import "
        "the module that defines it, and load the model from Python."
    )


def _below(kind: type[Adapter]) -> list[type[Adapter]]:
    return [each for child in kind.__subclasses__() for each in (child, *_below(child))]
