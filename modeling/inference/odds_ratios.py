"""The odds or hazard ratio of every term of a regression."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Design, Input
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.inference.regression import (
    IMPUTED_SETS,
    Sample,
    over_imputations,
    pooled_term,
)
from cohortwise.modeling.statistics.clusters import numbered

EVENTS_PER_TERM = 10
_RECORDED_PER_TERM = 5


def odds_ratios(
    inputs: Sequence[Input], dataset: Dataset, seed: int, sets: int = IMPUTED_SETS
) -> pd.DataFrame:
    """predictor, term and the columns of `pooled_regression`, with any intercept first.

    A term that the patients cannot support is NaN. If they support none, the error says why.
    """
    refuse_too_few(inputs, dataset)
    sample = Sample.of(inputs, dataset)
    design = Design.unscaled(sample.levels)
    table = pooled_regression(sample.codes, sample.levels, sample.y, sample.patients, seed, sets)
    supported = map(sample.supports, design.owner, design.category)
    table.loc[~np.array([True, *supported])] = np.nan
    if table["p"].isna().any():  # the intercept moves with such a term
        table.loc[0] = np.nan
    return design.named_terms(inputs).join(table).iloc[1 if dataset.follow_up else 0 :]


def refuse_too_few(inputs: Sequence[Input], dataset: Dataset) -> None:
    sample = Sample.of(inputs, dataset)
    if sample.informative() < EVENTS_PER_TERM * sample.terms:
        raise CohortwiseError(
            f"Valid intervals need {EVENTS_PER_TERM} patients with each outcome for each term, "
            f"which is {EVENTS_PER_TERM * sample.terms:,} here, and there were fewer. Use fewer "
            "predictors."
        )
    for item, recorded in zip(inputs, sample.recorded.T, strict=True):
        too_few = np.unique(sample.patients[recorded]).size < _RECORDED_PER_TERM * sample.terms
        if too_few or sample.informative(recorded) < EVENTS_PER_TERM:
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
    sample = Sample(codes, levels, y, numbered(patients))
    fits, freedom = list(over_imputations(Sample.fit, sample, seed, sets)), sample.freedom
    columns = ["coefficient", "se", y.ratio, "ci_low", "ci_high", "p"]
    table = pd.DataFrame(np.nan, range(sample.terms + 1), columns)
    for term in table.index:
        if pooled := pooled_term(fits, term, freedom):
            logs = (pooled.estimate.estimate, *pooled.estimate.interval)
            with np.errstate(over="ignore"):  # one unit may be a very large step
                table.loc[term] = [logs[0], pooled.se, *np.exp(logs), pooled.p]
    return table
