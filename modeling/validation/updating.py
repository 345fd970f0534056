"""Judging recalibration out of fold, and finding how many local events it needs."""

import math
from dataclasses import replace

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.dataset import Scored
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import folds
from cohortwise.modeling.settings.validation import Recalibration, ThresholdRule
from cohortwise.modeling.statistics.clusters import clusters_of, dependence
from cohortwise.modeling.statistics.estimates import Z_95, point
from cohortwise.modeling.statistics.risk_map import RiskMap
from cohortwise.modeling.validation.groups import ranking_of, sites_of
from cohortwise.modeling.validation.recalibration import Recalibrator
from cohortwise.modeling.validation.results import Recalibrated, SampleCurve, SamplePoint

# Half the width of a 95% interval, for observed over expected events and for the slope.
MARGIN = 0.1
_LINE = ("calibration_slope", "calibration_intercept")
_EVENTS = (25, 50, 100, 200, 400, 800, 1600)


def recalibrated(
    scored: Scored,
    method: Recalibration,
    count: int,
    threshold: float,
    seed: int,
    rule: ThresholdRule = "youden",
) -> tuple[Recalibrated, Floats]:
    """The recalibration, and each patient's risk from the folds that left them out."""
    dataset, ranking = scored.dataset, ranking_of(scored)
    y, risk, patients = dataset.observed, scored.risk, dataset.patients
    if ranking.rarer < max(count, 5):
        raise CohortwiseError(
            f"Recalibration in {count} folds needs {max(count, 5)} patients with each outcome, and "
            "the set has too few."
        )
    whole = Recalibrator(method).fit(risk, y, ranking.by_patient, sites_of(dataset)).map_
    if whole.slope.estimate <= 0:
        raise CohortwiseError(
            "The calibration slope is not positive, so recalibration would reverse the model's "
            "ranking. The model does not discriminate in these patients."
        )

    def threshold_after(fit: RiskMap, outcomes: Outcome) -> float:
        by_rule = {"fixed": threshold, "prevalence": outcomes.rate, "youden": fit([threshold])[0]}
        return float(by_rule[rule])

    updated, flagged = np.empty(len(y)), np.empty(len(y), dtype=bool)
    for fitted, held_out in folds(y.strata, patients, count, seed):
        own = Recalibrator(method).fit(risk[fitted], y[fitted], patients[fitted]).map_
        updated[held_out] = own(risk[held_out])
        flagged[held_out] = updated[held_out] >= threshold_after(own, y[fitted])
    equivalent, acted_at = float(whole([threshold])[0]), threshold_after(whole, y)
    judged = y.performance(
        updated, acted_at, patients, sites_of(dataset), out_of_fold=True, flagged=flagged
    )
    if method == "isotonic":  # a line through its steps is less steady than its interval says
        line = {k: point(judged.estimates[k].estimate) for k in _LINE}
        judged = replace(judged, estimates={**judged.estimates, **line})
    return Recalibrated(whole, count, judged, equivalent, acted_at), updated


def sample_curve(scored: Scored, method: Recalibration) -> SampleCurve:
    """Riley and colleagues' (2021) sizes for a precise ratio of observed to expected events and,
    where a slope is fitted, a precise slope, in a site like this one."""
    y, patients = scored.dataset.observed, clusters_of(scored.dataset.patients)
    values, rate = y.values, float(y.events.mean())
    # The variance that one row leaves, of the log of the ratio and then of the slope.
    variance = float(values.var() / y.rate**2) * dependence(values, patients).design_effect
    if method == "logistic":
        risk = Recalibrator(method).fit(scored.risk, y).predict(scored.risk)
        low, high = y.calibration_line(risk, patients)[1].interval
        variance = max(variance, len(y) * ((high - low) / (2 * Z_95)) ** 2)

    def margin(events: int) -> float:
        return Z_95 * math.sqrt(variance * rate / events)

    enough = math.ceil(variance * (Z_95 / MARGIN) ** 2)
    return SampleCurve(
        method=method,
        points=[SamplePoint(round(events / rate), events, margin(events)) for events in _EVENTS],
        tolerance=MARGIN,
        enough=enough,
        enough_events=math.ceil(enough * rate),
    )
