"""A model's inputs, and the two numeric forms that a table takes on its way to a classifier.

Codes have one column per input: the number itself, or the position of a category, and NaN where
missing. The design has no NaN, is scaled, and spreads each categorical input over indicators.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.labels import label_key
from cohortwise.modeling.arrays import Floats, Ints, Mask, as_text
from cohortwise.modeling.data.value_names import ValueNames, binary_names, name_of
from cohortwise.modeling.privacy.rounding import rounded_mean, rounded_outward, significant
from cohortwise.modeling.settings.study import Scaling

OTHER = "(other)"


@dataclass(frozen=True)
class Input:
    """A predictor, as seen in the training rows.

    A binary input is 0 or 1. A categorical one is text; its commonest category comes first and is
    the reference, and rare ones are pooled as OTHER. `low` and `high` are the extremes seen, which
    are single patients' values; `usual` spans the 1st to the 99th centile. `typical` is the median,
    or the code of the mode. Values outside `plausible` count as missing. `revision` is that of the
    extracted column's definition. `common` is a number's range without its most extreme patients,
    rounded, which may be shared. `value_names` change what is shown, and no risk.
    """

    name: str
    label: str
    kind: Literal["numeric", "binary", "categorical"]
    unit: str = ""
    known: str = ""
    categories: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 1.0
    usual: tuple[float, float] = (0.0, 1.0)
    typical: float = 0.0
    plausible: tuple[float, float] | None = None
    missing_share: float = 0.0
    revision: int = 1
    common: tuple[float, float] | None = None
    value_names: ValueNames = ()

    @property
    def levels(self) -> int:
        """How many values a discrete input takes; 0 for a numeric one."""
        return 2 if self.kind == "binary" else len(self.categories)

    def name_of(self, value: float | str) -> str:
        """The words for a number or a category."""
        names = self.value_names
        return name_of(value, binary_names(self.name, names) if self.kind == "binary" else names)

    def shareable(self) -> Self:
        """With its common range for its extremes, which are single patients' even if rounded."""
        rough = replace(self, missing_share=round(self.missing_share, 1))
        if self.kind != "numeric":
            return rough
        low, high = self.common or rounded_outward(*self.usual)
        first, last, typical = (
            significant(min(max(value, low), high), 3) for value in (*self.usual, self.typical)
        )
        return replace(rough, low=low, high=high, usual=(first, last), typical=typical)

    def codes(self, values: "pd.Series[Any]") -> Floats:
        if self.kind == "categorical":
            found = self._positions(values)
            fallback = self.categories.index(OTHER) if OTHER in self.categories else np.nan
            return np.where(values.isna(), np.nan, np.where(found < 0, fallback, found))
        return as_numbers(values, self.name, self.plausible)

    def unseen(self, values: "pd.Series[Any]") -> Mask:
        """Categories that the model has none of. They count as OTHER, or else as missing."""
        if self.kind != "categorical":
            return np.zeros(len(values), dtype=bool)
        return np.asarray(values.notna().to_numpy() & (self._positions(values) < 0))

    def _positions(self, values: "pd.Series[Any]") -> Ints:
        known = {label_key(category): at for at, category in enumerate(self.categories)}
        codes, labels = pd.factorize(as_text(values))
        return np.array([*(known.get(label_key(label), -1) for label in labels), -1])[codes]


def as_numbers(
    values: "pd.Series[Any]", name: str, plausible: tuple[float, float] | None = None
) -> Floats:
    parsed = values if is_numeric_dtype(values) else pd.to_numeric(values, errors="coerce")
    if parsed is not values and (words := values[parsed.isna() & values.notna()]).size:
        raise CohortwiseError(
            f"The model reads {name} as a number, but it holds {words.iloc[0]!r}. "
            "Code that column as it was coded in the development table."
        )
    numbers = parsed.to_numpy(dtype=np.float64, na_value=np.nan)
    low, high = plausible or (-np.inf, np.inf)
    return np.where(np.isfinite(numbers) & (numbers >= low) & (numbers <= high), numbers, np.nan)


def encode(inputs: Sequence[Input], frame: pd.DataFrame) -> Floats:
    codes = np.empty((len(frame), len(inputs)))
    for position, item in enumerate(inputs):
        if item.name not in frame:
            raise CohortwiseError(
                f"The table has no column {item.name}, which the model needs."
                + did_you_mean(item.name, map(str, frame.columns))
            )
        codes[:, position] = item.codes(frame[item.name])
    return codes


def as_recorded(inputs: Sequence[Input], frame: pd.DataFrame) -> pd.DataFrame:
    """The inputs as a model reads them: implausible values are gone, and rare levels pooled."""
    columns = {
        item.name: pd.Series(codes)
        .map(dict(enumerate(item.categories)))
        .astype("str")
        .mask(item.unseen(frame[item.name]), OTHER)
        if item.categories
        else codes
        for item, codes in zip(inputs, encode(inputs, frame).T, strict=True)
    }
    return pd.DataFrame(columns).set_axis(frame.index)


def levels_of(inputs: Sequence[Input]) -> Ints:
    return np.array([item.levels for item in inputs], dtype=np.int64)


@dataclass(frozen=True)
class Design:
    """Column k is (value - center[k]) / scale[k], where the value is input owner[k] itself if
    category[k] is -1, and otherwise 1 when that input has the code category[k] and 0 when not."""

    owner: Ints
    category: Ints
    center: Floats
    scale: Floats

    @classmethod
    def unscaled(cls, levels: Ints) -> Self:
        spread = [list(range(1, count)) if count > 2 else [-1] for count in levels]
        owner = np.repeat(np.arange(len(levels)), [len(codes) for codes in spread])
        category = np.array([code for codes in spread for code in codes], dtype=np.int64)
        return cls(owner, category, np.zeros(len(owner)), np.ones(len(owner)))

    @classmethod
    def fit(cls, levels: Ints, completed: Floats, scaling: Scaling | None) -> Self:
        """Trees take no scaling, which leaves their split points in clinical units."""
        plain = cls.unscaled(levels)
        if scaling is None:
            return plain
        values = plain.transform(completed)
        if scaling == "standard":
            center, scale = values.mean(axis=0), values.std(axis=0)
        else:
            center, scale = values.min(axis=0), np.ptp(values, axis=0)
        scale = np.where(np.ptp(values, axis=0) > 0, scale, 1.0)
        return cls(plain.owner, plain.category, center, scale)

    def transform(self, completed: Floats) -> Floats:
        values = np.ascontiguousarray(completed[:, self.owner], dtype=np.float64)
        spread = self.category >= 0
        values[:, spread] = values[:, spread] == self.category[spread]
        values -= self.center
        values /= self.scale
        return values

    @property
    def unscaling(self) -> Floats:
        """The matrix that takes an intercept and slopes from the design's scale to units."""
        matrix = np.diag(np.append(1, 1 / self.scale))
        matrix[0, 1:] = -self.center / self.scale
        return matrix

    def named_terms(self, inputs: Sequence[Input]) -> pd.DataFrame:
        """The predictor and the term of each coefficient, with the intercept first."""
        predictors = ["", *(inputs[owner].name for owner in self.owner)]
        return pd.DataFrame({"predictor": predictors, "term": ["Intercept", *self.terms(inputs)]})

    def average(self, rows: Floats) -> Floats:
        """The mean of design rows, as one row. It is rounded, as exact means give counts back."""
        values = np.round(rows * self.scale + self.center, 10)
        means = np.array([[rounded_mean(each) for each in values.T]])
        return np.asarray((means - self.center) / self.scale)

    def per_input(self, values: Floats) -> Floats:
        """Add up the last axis, such as SHAP values, from design columns to inputs."""
        starts = np.flatnonzero(np.diff(self.owner, prepend=-1))
        return np.add.reduceat(values, starts, axis=-1)

    def terms(self, inputs: Sequence[Input]) -> list[str]:
        """A label for each column."""
        labels = []
        for owner, code in zip(self.owner, self.category, strict=True):
            item = inputs[owner]
            levels = [item.name_of(each) for each in item.categories or range(item.levels)]
            if item.categories or levels not in ([], ["No", "Yes"]):
                labels.append(f"{item.label}: {levels[max(code, 1)]} against {levels[0]}")
            else:
                labels.append(item.label)
        return labels
