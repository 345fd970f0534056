"""The equation of a fitted logistic regression, in the columns' own units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design, Input
from cohortwise.modeling.risk_model import RiskModel


def equation_of(model: RiskModel) -> pd.DataFrame | None:
    """predictor, term and coefficient, with the intercept first. None for any other algorithm."""
    fit = model.classifiers[0]
    if type(fit) is not LogisticRegression:
        return None
    coefficients = unscaling(model.design) @ np.append(fit.intercept_, fit.coef_)
    return named_terms(model.design, model.inputs).assign(coefficient=coefficients)


def share_coefficients(fits: Sequence[Any]) -> None:
    """Give the logistic regressions of several imputed sets their mean, to be one equation."""
    if type(fits[0]) is LogisticRegression:
        slopes = np.mean([fit.coef_ for fit in fits], axis=0)
        intercept = np.mean([fit.intercept_ for fit in fits], axis=0)
        for fit in fits:
            fit.coef_, fit.intercept_ = slopes, intercept


def unscaling(design: Design) -> Floats:
    """The matrix that takes an intercept and coefficients from the design's scale to units."""
    matrix = np.diag(np.append(1, 1 / design.scale))
    matrix[0, 1:] = -design.center / design.scale
    return matrix


def named_terms(design: Design, inputs: Sequence[Input]) -> pd.DataFrame:
    predictors = ["", *(inputs[owner].name for owner in design.owner)]
    return pd.DataFrame({"predictor": predictors, "term": ["Intercept", *design.terms(inputs)]})
