"""Odds or hazard ratios with intervals: the one routine for inference from a regression.

Gaps are imputed many times with the outcome, variances are clustered by patient, and Rubin's rules
pool the fits. The caller must not have chosen the columns by these rows' outcomes.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Design, Input, encode, levels_of
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.imputation.multiple import impute_with_outcome
from cohortwise.modeling.statistics.inference import rubin

IMPUTED_SETS = 20
EVENTS_PER_TERM = 10
FEWEST_IN_CELL = 5
_RECORDED_PER_TERM = 5
_RIDGE = 1e-6
_WIDEST_ERROR = 10.0  # in log odds for one SD, which only a separated or collinear term reaches


def odds_ratios(
    inputs: Sequence[Input], dataset: Dataset, seed: int, sets: int = IMPUTED_SETS
) -> pd.DataFrame:
    """predictor, term and the columns of `pooled_regression`, with any intercept first.

    A term that the patients cannot support is NaN. If they support none, the error says why.
    """
    refuse_too_few(inputs, dataset)
    codes, levels = encode(inputs, dataset.frame), levels_of(inputs)
    y, patients, design = dataset.y, dataset.patients, Design.unscaled(levels)
    table = pooled_regression(codes, levels, dataset.observed, patients, seed, sets)
    supported = [
        _is_supported(codes[:, owner], code, y, patients)
        for owner, code in zip(design.owner, design.category, strict=True)
    ]
    table.loc[~np.array([True, *supported])] = np.nan
    if table["p"].isna().any():  # the intercept moves with such a term
        table.loc[0] = np.nan
    return design.named_terms(inputs).join(table).iloc[1 if dataset.follow_up else 0 :]


def refuse_too_few(inputs: Sequence[Input], dataset: Dataset) -> None:
    y, patients = dataset.y, dataset.patients
    terms = len(Design.unscaled(levels_of(inputs)).owner)
    if _of_rarer_outcome(y, patients, np.ones(len(y), dtype=bool)) < EVENTS_PER_TERM * terms:
        raise CohortwiseError(
            f"Valid intervals need {EVENTS_PER_TERM} patients with each outcome for each term, "
            f"which is {EVENTS_PER_TERM * terms:,} here, and there were fewer. Use fewer "
            "predictors."
        )
    for item, recorded in zip(inputs, ~np.isnan(encode(inputs, dataset.frame)).T, strict=True):
        too_few = np.unique(patients[recorded]).size < _RECORDED_PER_TERM * terms
        if too_few or _of_rarer_outcome(y, patients, recorded) < EVENTS_PER_TERM:
            raise CohortwiseError(
                f"{item.label} is recorded for too few patients to be imputed. Leave it out."
            )


def pooled_regression(
    codes: Floats, levels: Ints, y: Outcome, patients: Ints, seed: int, sets: int = IMPUTED_SETS
) -> pd.DataFrame:
    """coefficient, se, the ratio, ci_low, ci_high and p, for the intercept and each term per unit.

    Every column must have a recorded value. A separated or collinear term is NaN, and so is the
    intercept of a Cox regression.
    """
    patients = pd.factorize(patients)[0]
    imputed = bool(np.isnan(codes).any())
    tasks = ((codes, levels, y, patients, (seed, n)) for n in range(sets if imputed else 1))
    estimates, errors = np.transpose(list(in_parallel(_fit, tasks)), (1, 2, 0))
    # With nothing imputed or clustered, the interval is Wald's.
    count = patients.max() + 1
    freedom = max(count - len(estimates), 1) if imputed or count < len(y) else np.inf
    columns = ["coefficient", "se", y.ratio, "ci_low", "ci_high", "p"]
    table = pd.DataFrame(np.nan, range(len(estimates)), columns)
    for term in np.flatnonzero((errors > 0).all(axis=1)):
        pooled = rubin(estimates[term], errors[term], freedom)
        logs = (pooled.estimate.estimate, *pooled.estimate.interval)
        with np.errstate(over="ignore"):  # one unit may be a very large step
            table.loc[term] = [logs[0], pooled.se, *np.exp(logs), pooled.p]
    return table


def _fit(
    codes: Floats, levels: Ints, y: Outcome, patients: Ints, seed: tuple[int, int]
) -> tuple[Floats, Floats]:
    """Coefficients and their standard errors in one imputed set."""
    if np.isnan(codes).any():
        codes = impute_with_outcome(
            codes, levels, y.imputation_terms, patients, np.random.default_rng(seed)
        )
    design = Design.fit(levels, codes, "standard")
    z = design.transform(codes)
    estimates, errors = np.full((2, z.shape[1] + 1), np.nan)
    if (fit := y.regression(z, _RIDGE)) is None:
        return estimates, errors
    own = slice(-len(fit.coefficients), None)
    unscale = design.unscaling[own, own]
    repeated = patients.max() + 1 < len(y)
    covariance = fit.clustered_covariance(patients) if repeated else fit.covariance
    estimates[own] = unscale @ fit.coefficients
    errors[own] = np.sqrt(np.sum((unscale @ covariance) * unscale, axis=1).clip(0))
    errors[own][fit.standard_errors > _WIDEST_ERROR] = np.nan
    return estimates, errors


def _is_supported(values: Floats, category: int, y: Ints, patients: Ints) -> bool:
    """Both sides of the term need patients with each outcome.

    A category stands against its reference, and a number's commonest value against all its others.
    """
    recorded = ~np.isnan(values)
    if category >= 0:
        sides = values == category, values == 0
    else:
        distinct, counts = np.unique(values[recorded], return_counts=True)
        others = recorded & (values != distinct[counts.argmax()])
        sides = others, (recorded & ~others if len(distinct) <= 2 else recorded)
    return all(_of_rarer_outcome(y, patients, side) >= FEWEST_IN_CELL for side in sides)


def _of_rarer_outcome(y: Ints, patients: Ints, rows: Mask) -> int:
    return min(np.unique(patients[rows & (y == outcome)]).size for outcome in (0, 1))
