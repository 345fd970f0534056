"""Coefficients of plain logistic regressions, pooled over imputed sets by Rubin's rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.scoring import risk_of
from cohortwise.modeling.statistics.inference import rubin


def pooled_odds_ratios(
    fits: Sequence[Any], matrices: Sequence[Floats], center: Floats, scale: Floats
) -> pd.DataFrame:
    """A row for the intercept, then for each term, which is `column * scale + center`."""
    unscale = np.diag(np.append(1, 1 / scale))
    unscale[0, 1:] = -center / scale
    estimates, errors = [], []
    for fit, matrix in zip(fits, matrices, strict=True):
        risk = risk_of(fit, matrix)
        weighted = (
            np.column_stack([np.ones(len(matrix)), matrix]) * np.sqrt(risk * (1 - risk))[:, None]
        )
        covariance = np.linalg.inv(weighted.T @ weighted + np.eye(len(unscale)) / fit.C)
        estimates.append(unscale @ np.append(fit.intercept_, fit.coef_))
        errors.append(np.sqrt(np.sum((unscale @ covariance) * unscale, axis=1)))
    freedom = max(len(matrices[0]) - len(unscale), 1)
    pooled = [
        rubin(term, error, freedom)
        for term, error in zip(np.transpose(estimates), np.transpose(errors), strict=True)
    ]
    logs = np.array([(each.estimate.estimate, *each.estimate.interval) for each in pooled])
    with np.errstate(over="ignore"):  # a separated term's interval has no upper end
        ratio, low, high = np.exp(logs).T
    return pd.DataFrame(
        {
            "coefficient": logs[:, 0],
            "se": [each.se for each in pooled],
            "odds_ratio": ratio,
            "ci_low": low,
            "ci_high": high,
            "p": [each.p for each in pooled],
        }
    )
