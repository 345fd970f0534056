"""The curves of the exposure's groups, and the tests that go with them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from statsmodels.duration.survfunc import survdiff

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.association import estimates
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.inference.regression import Sample
from cohortwise.modeling.privacy.patients import count_rows, one_row_each
from cohortwise.modeling.statistics.clusters import site_totals
from cohortwise.modeling.statistics.estimates import Z_95, Estimate, point
from cohortwise.modeling.statistics.inference import JointTest, joint_test, rubin
from cohortwise.modeling.statistics.survival.censoring import Censoring
from cohortwise.modeling.statistics.survival.curves import (
    IncidenceCurve,
    from_log_log,
    incidence_curve,
    log_log,
    risk_by,
)

_STILL_FOLLOWED = 0.1


def until(sample: Sample) -> float | None:
    """The horizon, or where follow-up ends by design, or a round time that a tenth reach."""
    if not isinstance(y := sample.y, TimeToEvent):
        return None
    if math.isfinite(y.horizon):
        return y.horizon
    late = float(np.quantile(y.time, 1 - _STILL_FOLLOWED, method="lower")) or float(y.time.max())
    if not late:
        raise CohortwiseError("Every time is 0. Give --time how long each patient was followed.")
    if np.mean(y.time == late) >= _STILL_FOLLOWED:
        return late
    step = 10.0 ** math.floor(math.log10(late)) / 2
    return round(step * math.floor(late / step), 12)


def curve(
    name: str, sample: Sample, end: float, recorded: Mask, completed: Sequence[Mask]
) -> IncidenceCurve:
    """The counts are of the rows `recorded` in the group, and the risks of each `completed` one."""
    own = sample.take(recorded)
    assert isinstance(own.y, TimeToEvent)
    found = incidence_curve(name, own.y.time, own.y.status, end, own.patients)
    if len(completed) > 1 or sample.sampled_sites is not None:
        risks = [_risks(sample.take(rows), found.times) for rows in completed]
        found = replace(found, risks=list(map(_pooled_risk, zip(*risks, strict=True))))
    later = count_rows((own.y.events == 1) & (own.y.time > end), own.patients)
    return replace(found, new_events=[*found.new_events, later]) if later else found


def log_rank(sample: Sample, groups: Sequence[Ints]) -> JointTest | None:
    """In one row of each patient. `groups` has each row's, in each imputed set."""
    rows = one_row_each(sample.patients)
    sample, count = sample.take(rows), int(groups[0].max())
    y = sample.y
    assert isinstance(y, TimeToEvent)
    try:
        if len(groups) == 1 and sample.sampled_sites is None:
            statistic, p = survdiff(y.censoring.time, y.censoring.event, groups[0][rows])
            return JointTest(float(statistic), count, float(p))
        # The score test of a Cox regression is the log-rank test, and can be pooled and clustered.
        sets, level, sites = y.risk_sets, np.zeros(len(y)), sample.sampled_sites
        excess, covariances = [], []
        for group in groups:
            members = 1.0 * (group[rows, None] == np.arange(1, count + 1))
            scores = sets.score_residuals(level, members)
            excess.append(scores.sum(axis=0))
            if sites is None:
                covariances.append(sets.information(level, members))
            else:
                totals = site_totals(scores - scores.mean(axis=0), sites)
                covariances.append(totals.T @ totals)
        return joint_test(np.array(excess), np.array(covariances), sample.freedom)
    except np.linalg.LinAlgError:  # a group had left before the first event
        return None


def proportional_hazards(sample: Sample) -> float:
    """For the exposure, in one complete row of each patient."""
    complete = sample.complete_cases()
    if not estimates.is_estimable(complete):
        return math.nan
    complete = complete.take(one_row_each(complete.patients))
    design = Design.fit(complete.levels, complete.codes, "standard")
    z = design.transform(complete.codes)
    used = np.ptp(z, axis=0) > 0
    found = complete.y.proportional_hazards(z[:, used], design.owner[used])
    return float(found[0][0]) if found else math.nan


def _risks(sample: Sample, times: Sequence[float]) -> list[Estimate]:
    y = sample.y
    assert isinstance(y, TimeToEvent)
    clusters = sample.clusters
    return [risk_by(Censoring(y.time, y.status, each), clusters) for each in times]


def _pooled_risk(risks: Sequence[Estimate]) -> Estimate:
    if len(risks) == 1:
        return risks[0]
    ends: Floats = np.array([(each.estimate, *each.interval) for each in risks])
    if not ((ends > 0) & (ends < 1)).all():
        return point(ends[:, 0].mean())
    centre, low, high = log_log(ends).T
    return from_log_log(rubin(centre, (high - low) / 2 / Z_95).estimate)
