"""Frame operations whose row order is fixed, so that one seed always gives the same bytes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from cohortwise.synthetic.draws import Array, Rng, pick

HOUR = 60
DAY = 24 * HOUR

Number = float | pl.Expr


class Dice:
    """Random expressions with one independent value for each row of a frame."""

    def __init__(self, rng: Rng, frame: pl.DataFrame) -> None:
        self._rng = rng
        self._size = frame.height

    def uniform(self) -> pl.Expr:
        return _column(self._rng.random(self._size))

    def normal(self) -> pl.Expr:
        return _column(self._rng.standard_normal(self._size))

    def chance(self, probability: Number) -> pl.Expr:
        return self.uniform() < probability

    def odds(self, logit: Number) -> pl.Expr:
        return _column(self._rng.logistic(size=self._size)) < logit

    def between(self, low: Number, high: Number) -> pl.Expr:
        """A whole number from `low` to `high`, both included."""
        return (self.uniform() * (high - low + 1) + low).floor().cast(pl.Int64)

    def around(self, median: Number, sd_of_log: float) -> pl.Expr:
        return (self.normal().clip(-3, 3) * sd_of_log).exp() * median

    def minutes(self, median: Number, sd_of_log: float) -> pl.Expr:
        return self.around(median, sd_of_log).ceil().cast(pl.Int64)

    def pick(self, weights: Mapping[Any, float]) -> pl.Expr:
        return _column(pick(self._rng, weights, self._size))


def _column(values: Array) -> pl.Expr:
    dtype = pl.String if np.issubdtype(values.dtype, np.str_) else None
    return pl.lit(pl.Series(values, dtype=dtype))


def either(condition: pl.Expr, then: Any, otherwise: Any = None) -> pl.Expr:
    """`when/then/otherwise` in which a string is text and not the name of a column."""
    yes, no = (v if isinstance(v, pl.Expr) else pl.lit(v) for v in (then, otherwise))
    return pl.when(condition).then(yes).otherwise(no)


def some(frame: pl.DataFrame, rng: Rng, probability: Number) -> pl.DataFrame:
    return frame.filter(Dice(rng, frame).chance(probability))


def attach(frame: pl.DataFrame, other: pl.DataFrame, on: str) -> pl.DataFrame:
    """The rows of `frame` that `other` knows, with its columns."""
    return frame.join(other, on=on, maintain_order="left_right")


def stack(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed")


def every(frame: pl.DataFrame, step: int, first: pl.Expr, last: pl.Expr) -> pl.DataFrame:
    """Each row repeated at every `step` minutes from `first` to `last`, in a column `minute`."""
    return (
        frame.with_columns(minute=first)
        .filter(pl.col("minute") <= last)
        .with_columns(minute=pl.int_ranges("minute", last + 1, step))
        .explode("minute")
    )


def scrambled(key: pl.Expr, first: int) -> pl.Expr:
    """Distinct identifiers whose size, as in the real databases, says nothing about order."""
    return first + key * 7_368_787 % 10_000_000


def as_text(number: pl.Expr) -> pl.Expr:
    return number.cast(pl.String).str.strip_suffix(".0")
