"""What an explanation holds."""

from dataclasses import dataclass, field

import pandas as pd

from cohortwise.modeling.explanation.crossings import Crossing
from cohortwise.modeling.explanation.values import Method, Scale

PRIVATE = {"private": True}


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
    """`profiles` are made up, from the medians and commonest values of groups of patients.

    `inputs` (as recorded, so with gaps), `contributions` and `patients` are real patients'.
    """

    scale: Scale
    method: Method
    description: str
    base: float
    n: int
    importance: list[Importance]
    crossings: list[Crossing]
    profiles: list[Example]
    inputs: pd.DataFrame = field(repr=False, metadata=PRIVATE)
    contributions: pd.DataFrame = field(repr=False, metadata=PRIVATE)
    patients: list[Example] = field(repr=False, metadata=PRIVATE)
