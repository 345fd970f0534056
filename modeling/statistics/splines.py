"""Restricted cubic splines."""

from collections.abc import Sequence

import numpy as np

from cohortwise.modeling.arrays import Floats


def spline_terms(values: Floats, knots: Sequence[float]) -> Floats:
    """The value, and terms that bend between the knots and are straight beyond them."""
    if len(knots) < 3:
        return values[:, None]
    *inner, before, last = (np.maximum(values - knot, 0) ** 3 for knot in knots)
    shares = [(knots[-1] - knot) / (knots[-1] - knots[-2]) for knot in knots]
    bends = [own - s * before + (s - 1) * last for own, s in zip(inner, shares, strict=False)]
    return np.column_stack([values, *(each / (knots[-1] - knots[0]) ** 2 for each in bends)])
