"""Widening the intervals of cross-validated risks.

Each row helps to fit the models that score the others, so the folds' errors go together. On noise
that doubles the variance of the AUC, and it fades as the model's optimism does. Each metric's
`widening` was set by simulation; benchmarks/study_intervals.py measures the coverage that it gives.
"""

import math
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np
from scipy.special import expit, logit

from cohortwise.modeling.statistics.discrimination import AucDifference
from cohortwise.modeling.statistics.estimates import Z_95, Estimate, normal_p, point
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.modeling.statistics.pooling import Pooled
from cohortwise.modeling.statistics.reclassification import Reclassification
from cohortwise.modeling.validation.results import VariantResult
from cohortwise.modeling.validation.sites import GroupPerformance

T = TypeVar("T")

_LEAST_EXCESS, _MOST_EXCESS = 0.25, 1.1
_OPTIMISM_THAT_DOUBLES = 3.0  # in standard errors of the AUC
# A difference between models keeps its noise, however good both are.
_EXCESS_OF_A_DIFFERENCE = 0.8
# Fields that hold a metric under another name.
_HOLDS = dict.fromkeys(("model_auc", "reference_auc", "as_published", "as_known"), "auc")
_HOLDS |= {"difference": "net_benefit", "auc_over_time": "auc"}


def excess_variance(apparent_auc: float, auc: Estimate) -> float:
    """What cross-validation adds to the variance of its `auc`, as a multiple of that variance.

    `apparent_auc` is in the rows that fitted the model, and NaN where risks are not out of fold.
    """
    if math.isnan(apparent_auc):
        return 0.0
    se = (auc.ci_high - auc.ci_low) / (2 * Z_95)
    optimism = (apparent_auc - auc.estimate) / se if se > 0 else math.inf
    return float(np.clip(optimism / _OPTIMISM_THAT_DOUBLES, _LEAST_EXCESS, _MOST_EXCESS))


def widened(result: T, excess: float, rows: int) -> T:
    """`result`, with every interval in it widened. A group has its share of the `rows`' excess."""
    return cast(T, _widened(result, excess, 1 / rows, 1.0, "")) if excess else result


def widened_alone(group: GroupPerformance, apparent_auc: float) -> GroupPerformance:
    """For a model that is judged on all of its own out-of-fold risks."""
    return widened(group, excess_variance(apparent_auc, group.auc), group.n)


def _widened(value: Any, excess: float, per_row: float, share: float, name: str) -> Any:
    """One value, which is about a `share` of the rows."""
    match value:
        case Estimate() if metric := METRICS.get(_HOLDS.get(name, name)):
            if metric.widening is None:
                return point(value.estimate)
            constant, multiple = metric.widening
            added = share * (constant + multiple * excess)
            return _stretched(value, added, metric.scale == "logit") if added else value
        case AucDifference():
            z = value.z / math.sqrt(1 + _EXCESS_OF_A_DIFFERENCE)
            gap = _stretched(value.difference, _EXCESS_OF_A_DIFFERENCE, is_share=False)
            return AucDifference(gap, z, float(np.maximum(normal_p(z), value.p)))
        case VariantResult():
            # Two fits of one model differ by little but their folds' noise, and no widening holds.
            gap = point(value.auc_difference.difference.estimate)
            value = replace(value, auc_difference=AucDifference(gap, math.nan, math.nan))
        case Reclassification():
            return value.without_intervals()
        case Pooled():
            within = 1 - value.i2_percent / 100  # the rest is between sites
            return replace(value, mean=_widened(value.mean, excess, per_row, within, name))
        case dict():
            named = ((key, key if isinstance(key, str) else name) for key in value)
            return {key: _widened(value[key], excess, per_row, share, own) for key, own in named}
        case list():
            return [_widened(each, excess, per_row, share, name) for each in value]
    if not is_dataclass(value) or isinstance(value, type):
        return value
    if isinstance(group := getattr(value, "performance", value), GroupPerformance):
        share = group.n * per_row
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    return replace(value, **{k: _widened(v, excess, per_row, share, k) for k, v in parts.items()})


def _stretched(estimate: Estimate, excess: float, is_share: bool) -> Estimate:
    values = np.array([estimate.estimate, *estimate.interval])
    on_logits = is_share and bool(((values > 0) & (values < 1)).all())
    centre, *ends = logit(values) if on_logits else values
    wider = centre + (np.array(ends) - centre) * math.sqrt(1 + excess)
    wider = expit(wider) if on_logits else np.clip(wider, 0, 1) if is_share else wider
    return Estimate(estimate.estimate, *wider.tolist())
