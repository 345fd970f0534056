"""What an explanation holds."""

from dataclasses import dataclass, field

import pandas as pd

from cohortwise.modeling.algorithms.adapters.base import Method
from cohortwise.modeling.algorithms.adapters.trees import Scale
from cohortwise.modeling.explanation.crossings import Crossing


@dataclass(frozen=True)
class Importance:
    """Mean absolute SHAP value, and its share of all predictors' total."""

    column: str
    mean_abs: float
    share: float


@dataclass(frozen=True)
class Example:
    """One waterfall or force plot: `base` plus the contributions is the model's output."""

    name: str
    values: dict[str, float | str | None]
    contributions: dict[str, float]
    base: float
    risk: float


@dataclass(frozen=True)
class Explanation:
    """A model's SHAP values.

    `profiles` are made up, from the medians and commonest values of groups of patients. `inputs`
    (as recorded, so with gaps), `contributions` and `patients` are real patients'.
    """

    scale: Scale
    method: Method
    description: str
    base: float
    n: int
    importance: list[Importance]
    crossings: list[Crossing]
    profiles: list[Example]
    inputs: pd.DataFrame = field(repr=False)
    contributions: pd.DataFrame = field(repr=False)
    patients: list[Example] = field(repr=False)
