"""Everything that is reported of one set of risks by a horizon."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.statistics.calibration import calibration_bins, risk_groups
from cohortwise.modeling.statistics.clusters import among, are_sampled, counts_of, rarer
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks, point
from cohortwise.modeling.statistics.performance import Curves, Performance, assembled
from cohortwise.modeling.statistics.smoothing import smooth_calibration
from cohortwise.modeling.statistics.survival import calibration
from cohortwise.modeling.statistics.survival.censoring import Censoring
from cohortwise.modeling.statistics.survival.concordance import concordance
from cohortwise.modeling.statistics.survival.curves import IncidenceCurve, incidence_curve, marks_to
from cohortwise.modeling.statistics.survival.ranking import CensoredRanking

_GROUPS = {2: ("Lower half", "Upper half"), 3: ("Lowest third", "Middle third", "Highest third")}
_FEWEST_FOR_AUC = 10


def performance(
    time: Floats,
    status: Ints,
    horizon: float,
    risk: ArrayLike,
    threshold: float | None = None,
    patients: ArrayLike | None = None,
    sites: ArrayLike | None = None,
    *,
    out_of_fold: bool = False,
    flagged: Mask | None = None,
) -> Performance:
    """After McLernon et al. (2023) and van Geloven et al. (2022)."""
    follow_up = Censoring(time, status, horizon)
    y, risk = outcomes_and_risks(follow_up.event, risk)
    ranking = CensoredRanking(follow_up, risk, patients, sites)
    whose, clusters = ranking.by_patient, ranking.by_site
    intercept, slope = calibration.calibration_line(follow_up, risk, clusters)
    smooth = smooth_calibration(follow_up.pseudo_values(), risk)
    estimates = {
        "auc": ranking.auc(),
        "c_index": concordance(follow_up, risk, whose),
        "uno_c": concordance(follow_up, risk, whose, weighted=True),
        "brier": calibration.brier(follow_up, risk, clusters),
        "brier_without_predictors": point(follow_up.risk * (1 - follow_up.risk)),
        "mean_risk": point(risk.mean()),
        "observed": follow_up.observed(follow_up.all, clusters),
        "calibration_in_the_large": calibration.calibration_in_the_large(follow_up, risk, clusters),
        "calibration_slope": slope,
        "calibration_intercept": intercept,
        "expected_over_observed": calibration.expected_over_observed(follow_up, risk, clusters),
        **smooth.estimates,
    }
    curves = Curves.of(
        ranking,
        calibration_bins(
            y, risk, whose, ranking.known, partial(follow_up.observed, clusters=clusters)
        ),
        smooth.curve,
        by_risk_group=_by_risk_group(time, status, horizon, risk, whose),
        auc_over_time=_auc_over_time(time, status, horizon, risk, whose),
    )
    options = threshold, flagged, are_sampled(sites), out_of_fold
    return replace(assembled(ranking, estimates, curves, *options), horizon=horizon)


def _by_risk_group(
    time: Floats, status: Ints, horizon: float, risk: Floats, patients: Ints | None
) -> list[IncidenceCurve]:
    group = risk_groups(risk, 3)
    names = _GROUPS.get(group.max() + 1, ("All",))
    members = (group == number for number in range(len(names)))
    return [
        incidence_curve(name, time[rows], status[rows], horizon, among(patients, rows))
        for name, rows in zip(names, members, strict=True)
    ]


def _auc_over_time(
    time: Floats, status: Ints, horizon: float, risk: Floats, patients: Ints | None
) -> dict[float, Estimate]:
    """How well the same risks rank the events that come by earlier times."""
    found = {}
    for mark in marks_to(horizon)[1:].tolist():
        follow_up = Censoring(time, status, mark)
        known = ~follow_up.lost
        events = follow_up.event[known].astype(np.int64)
        if rarer(*counts_of(events, among(patients, known))) >= max(_FEWEST_FOR_AUC, min_count()):
            found[mark] = CensoredRanking(follow_up, risk, patients).auc()
    return found
