"""The arrays that modelling passes around."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def as_text(values: "pd.Series[Any]") -> "pd.Series[str]":
    """Categories as text, where the code 2 is the same whether it was read as 2 or as 2.0."""
    positions, distinct = pd.factorize(values)
    names = [str(value).strip().removesuffix(".0") for value in distinct]
    return pd.Series(np.array([*names, None], dtype=object)[positions], values.index, dtype="str")
