"""The exposure's ratios: in each model, by group, along a spline, and within subgroups.

A sample's first column is the exposure. Each analysis imputes with the terms that it fits, since
an imputation that lacks a bend or an interaction dilutes it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.association.imputing import Imputing
from cohortwise.modeling.association.results import Group, Ratio, Spline, Subgroups
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.inference.regression import (
    FEWEST_IN_CELL,
    Fit,
    Sample,
    pooled_block,
    pooled_term,
    pooled_test,
)
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import count_rows, without_extremes
from cohortwise.modeling.privacy.rounding import rounded_within
from cohortwise.modeling.statistics.inference import rubin
from cohortwise.modeling.statistics.splines import spline_terms
from cohortwise.modeling.validation.sites import NOT_RECORDED

# Half of what a model's every term needs, as only the exposure's is reported.
EVENTS_PER_TERM = 5
KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}
_EVENTS_FOR_FOUR_KNOTS = 100
_CURVE_POINTS = 40
_TOO_FEW = "Too few patients had each outcome."


def measured(sample: Sample) -> Sample:
    """The rows that have the exposure."""
    return sample.take(sample.recorded[:, 0])


def fewest_in_cell() -> int:
    """A crude ratio would give a smaller count away."""
    return max(FEWEST_IN_CELL, min_count())


def has_events(sample: Sample) -> bool:
    """For each term, and among those with a value of each column. An imputed exposure adds none."""
    enough = sample.informative(sample.recorded[:, 0]) >= EVENTS_PER_TERM * max(sample.terms, 2)
    return enough and min(map(sample.informative, sample.recorded.T)) >= FEWEST_IN_CELL


def has_contrast(sample: Sample) -> bool:
    """Whether every level of the exposure has informative patients."""
    categories = Design.unscaled(sample.levels[:1]).category
    return all(sample.supports(0, each, fewest_in_cell()) for each in categories)


def varying(sample: Sample) -> Sample:
    """Without the adjustments that have one value."""
    spans = np.fmax.reduce(sample.codes, axis=0) - np.fmin.reduce(sample.codes, axis=0)
    return sample.only([0, *(np.flatnonzero(spans[1:] != 0) + 1)])


def is_estimable(sample: Sample) -> bool:
    return bool(len(sample)) and has_contrast(sample) and has_events(varying(sample))


def ratios_of(fits: Sequence[Fit], sample: Sample, per: float = 1.0) -> list[Ratio]:
    """The exposure's. With no fits they are not estimable."""
    terms = range(1, max(sample.levels[0], 2))
    return [Ratio.of(pooled_term(fits, t, sample.freedom) if fits else None, per) for t in terms]


def fit_models(models: Sequence[Sequence[int]], sample: Sample) -> list[Fit]:
    """Each model is a list of columns."""
    return [sample.only(columns).fit() for columns in models]


def complete_cases(sample: Sample) -> tuple[list[Ratio], int]:
    complete = sample.complete_cases()
    fits = [complete.fit()] if is_estimable(complete) else []
    return ratios_of(fits, complete), len(complete)


def group_of(name: str, sample: Sample, rows: Mask) -> Group:
    had = rows & (sample.y.events == 1)
    return Group(name, count_rows(rows, sample.patients), count_rows(had, sample.patients))


def quantile_cuts(sample: Sample) -> Floats:
    """Quartiles or, if one has too few events, thirds and then halves. Each is closed above."""
    sample = measured(sample)
    values = sample.codes[:, 0]
    for parts in (4, 3, 2):
        cuts = np.unique(np.quantile(values, np.arange(1, parts) / parts))
        # Where many tie at the top, they are a group of their own.
        cuts = np.unique(np.minimum(cuts, values[values < values.max()].max()))
        cuts = cuts[np.unique(np.searchsorted(np.sort(values), cuts, "right"), True)[1]]
        if has_contrast(_banded(cuts, sample)):
            break
    return cuts


def by_group(
    sample: Sample, cuts: Floats, models: Sequence[Sequence[int]], imputing: Imputing
) -> list[tuple[list[Ratio], float]]:
    """For each model, the groups' ratios against the lowest, and the p of their trend."""
    banded = _banded(cuts, sample)
    if not has_contrast(banded):
        raise CohortwiseError(_TOO_FEW)
    # The exposure itself stays beside its groups, as the last column, for the imputation.
    usable = [columns for columns in models if has_events(banded.only(columns))]
    fits = list(imputing.each(partial(_fit_groups, usable), sample, None, partial(_banded, cuts)))
    found = []
    for columns in models:
        own = banded.only(columns)
        pairs = [each[usable.index(columns)] for each in fits] if columns in usable else []
        trend = pooled_term([line for _, line in pairs], 1, own.freedom) if pairs else None
        found.append((ratios_of([fit for fit, _ in pairs], own), trend.p if trend else math.nan))
    return found


def knots_of(sample: Sample) -> list[float]:
    """Harrell's, or none if a spline cannot be fitted. They are rounded, as each is a value."""
    own = measured(sample)
    centiles = KNOTS[4 if own.informative() >= _EVENTS_FOR_FOUR_KNOTS else 3]
    knots = sorted(set(_rounded_centiles(own, centiles)))
    return knots if 3 <= len(knots) < np.unique(own.codes[:, 0]).size else []


def spline(sample: Sample, imputing: Imputing) -> Spline:
    """A restricted cubic spline."""
    if not (knots := knots_of(sample)):
        raise CohortwiseError("The exposure has too few different values.")
    own, bent = measured(sample), _bent(knots, sample)
    if not has_events(varying(bent)):
        raise CohortwiseError(_TOO_FEW)
    fits = list(imputing.each(Sample.fit, sample, None, partial(_bent, knots)))
    terms, (reference,) = np.arange(1, len(knots)), _rounded_centiles(own, [0.5])
    overall, nonlinear = (pooled_test(fits, each, bent.freedom) for each in (terms, terms[1:]))
    if not (overall and nonlinear):
        raise CohortwiseError("Part of the exposure's range separates the outcomes.")
    grid = _grid(own.codes[:, 0], own.patients)
    coefficients, covariances = pooled_block(fits, terms)
    ratios, freedom = [], bent.freedom
    for contrast in spline_terms(grid, knots) - spline_terms(np.array([reference]), knots):
        errors = np.sqrt(covariances @ contrast @ contrast)
        pooled = rubin(coefficients @ contrast, errors, freedom) if errors.all() else None
        ratios.append(Ratio.of(pooled) if pooled else Ratio(1.0, 1.0, 1.0))
    return Spline(knots, reference, grid.tolist(), list(ratios), overall, nonlinear)


def within_subgroups(
    column: str, labels: pd.Categorical, sample: Sample, per: float, imputing: Imputing
) -> Subgroups:
    """The model within each level, and a test of the exposure's product with the levels."""
    names, codes = list(map(str, labels.categories)), np.asarray(labels.codes, np.int64)
    groups = [group_of(name, sample, codes == at) for at, name in enumerate(names)]
    usable = [at for at in range(len(names)) if is_estimable(sample.take(codes == at))]
    if not usable:
        raise CohortwiseError(_TOO_FEW)
    rows = np.isin(codes, usable)
    kept, level = sample.take(rows), np.searchsorted(usable, codes[rows])
    imputing = imputing.of(kept, strata=level)
    fits = list(imputing.each(partial(_fit_subgroups, level), kept, level))
    ratios = []
    for at in range(len(names)):
        own = [each[usable.index(at)] for each in fits] if at in usable else []
        ratios.append(ratios_of(own, sample.take(codes == at), per))
    if (codes < 0).any():
        groups.append(group_of(NOT_RECORDED, sample, codes < 0))
        ratios.append(ratios_of([], sample))
    p, products = math.nan, (len(usable) - 1) * len(ratios[0])
    test = products and pooled_test([f[-1] for f in fits], range(1, products + 1), kept.freedom)
    if test:  # a likelihood holds only for independent rows with no gaps
        by_likelihood = chdtrc(products, max(2 * (fits[0][-2].loss - fits[0][-1].loss), 0))
        p = float(by_likelihood) if math.isinf(kept.freedom) else test.p
    return Subgroups(column, groups, ratios, p)


def _rounded_centiles(sample: Sample, centiles: Sequence[float]) -> list[float]:
    values = sample.codes[:, 0]
    spread = float(np.ptp(np.quantile(values, [0.25, 0.75])) or values.std())
    return [rounded_within(each, spread) for each in np.quantile(values, centiles).tolist()]


def _bent(knots: Sequence[float], sample: Sample) -> Sample:
    return sample.only(range(1, len(sample.levels))).after(spline_terms(sample.codes[:, 0], knots))


def _banded(cuts: Floats, sample: Sample) -> Sample:
    bands = np.where(sample.recorded[:, 0], np.searchsorted(cuts, sample.codes[:, 0]), np.nan)
    return sample.only([*range(1, len(sample.levels)), 0]).after(bands, len(cuts) + 1)


def _fit_groups(models: Sequence[Sequence[int]], sample: Sample) -> list[tuple[Fit, Fit]]:
    as_a_line = replace(sample, levels=np.append(0, sample.levels[1:]))
    return list(zip(fit_models(models, sample), fit_models(models, as_a_line), strict=True))


def _fit_subgroups(level: Ints, sample: Sample) -> list[Fit]:
    """One for each level, and then all levels together, without and with the products."""
    count = int(level.max()) + 1
    fits = [sample.take(level == at).fit() for at in range(count)]
    if count == 1:
        return fits
    indicators = 1.0 * (level[:, None] == np.arange(1, count))
    exposure = Design.unscaled(sample.levels[:1]).transform(sample.codes)
    products = (exposure - exposure.mean(axis=0))[:, :, None] * indicators[:, None, :]
    plain = sample.after(indicators)
    return [*fits, plain.fit(), plain.after(products).fit()]


def _grid(values: Floats, patients: Ints) -> Floats:
    """Round values across the middle 95%, clear of the few most extreme patients."""
    low, high = np.clip(np.quantile(values, [0.025, 0.975]), *without_extremes(values, patients))
    power = 10.0 ** math.floor(math.log10((high - low) / _CURVE_POINTS))
    step = next(power * each for each in (5, 2, 1) if (high - low) / power / each >= _CURVE_POINTS)
    return np.round(step * np.arange(math.ceil(low / step), math.floor(high / step) + 1), 12)
