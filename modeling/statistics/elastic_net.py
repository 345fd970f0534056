"""The path of a penalised logistic regression."""

import warnings
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from cohortwise.modeling.arrays import Floats, Ints


def logistic_path(
    events: Ints, z: Floats, l1_ratio: float, penalties: Floats
) -> tuple[Floats, Floats]:
    """Intercepts and coefficients at each penalty, each fit starting from the one before."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import

    regressor, threads = _glum()
    model = regressor(
        family="binomial", l1_ratio=l1_ratio, alpha=list(penalties), alpha_search=True, max_iter=30
    )
    with threads.limit(limits=1), warnings.catch_warnings():
        # Only the weakest penalties near separation are slow to settle, and they are never best.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(np.asfortranarray(z), events.astype(np.float64))
    return model.intercept_path_, model.coef_path_


@cache
def _glum() -> tuple[Any, Any]:
    """It is slow to import, and brings thread pools that earlier limits know nothing of."""
    from glum import GeneralizedLinearRegressor

    return GeneralizedLinearRegressor, ThreadpoolController()
