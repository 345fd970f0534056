"""Everything that is reported of one set of risks."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.calibration import CalibrationBin, HosmerLemeshow, Spiegelhalter
from cohortwise.modeling.statistics.clusters import are_sampled, counts_of, rarer
from cohortwise.modeling.statistics.discrimination import Curve, Ranking
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks, point
from cohortwise.modeling.statistics.metrics import METRICS, Measured
from cohortwise.modeling.statistics.smoothing import SmoothCurve, smooth_calibration
from cohortwise.modeling.statistics.thresholds import (
    TABLE_THRESHOLDS,
    DecisionCurve,
    OperatingPoint,
    best_threshold,
    decision_curve,
    operating_point,
)

ADVISED_EVENTS = 100


@dataclass(frozen=True)
class Curves:
    roc: Curve
    precision_recall: Curve
    calibration_bins: list[CalibrationBin]
    calibration_smooth: SmoothCurve
    decision: DecisionCurve


@dataclass(frozen=True)
class Performance(Measured):
    """How well one set of risks matches the outcomes. `n` and `events` count rows.

    `at_threshold` is at the model's own threshold, and is the only operating point with intervals.
    `youden` is the best that these very patients allow, and so is optimistic. `by_site` says
    whether all but the AUC is clustered by site.
    """

    n: int
    events: int
    by_site: bool
    hosmer_lemeshow: HosmerLemeshow
    spiegelhalter: Spiegelhalter
    at_threshold: OperatingPoint | None = field(repr=False)
    youden: OperatingPoint = field(repr=False)
    thresholds: list[OperatingPoint] = field(repr=False)
    curves: Curves = field(repr=False)
    notes: list[str]

    @property
    def rarer(self) -> int:
        return rarer(self.n, self.events)

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for key, each in self.estimates.items():
            figures[key] = each if METRICS[key].stored == "estimate" else each.estimate
            if METRICS[key].stored == "with_ci":
                figures[f"{key}_ci"] = each.interval
        return figures


def performance(
    outcome: ArrayLike,
    risk: ArrayLike,
    threshold: float | None = None,
    patients: ArrayLike | None = None,
    sites: ArrayLike | None = None,
    *,
    out_of_fold: bool = False,
    flagged: Mask | None = None,
) -> Performance:
    """Every measure, for a yes/no outcome. `flagged` is as in `operating_point`.

    Risks that are `out_of_fold` match the event rate too well for a valid test of calibration.
    """
    y, risk = outcomes_and_risks(outcome, risk)
    ranking = Ranking(y, risk, patients, sites)
    (n, events), clusters = counts_of(y, ranking.by_patient), ranking.by_site
    intercept, slope = calibration.calibration_line(y, risk, clusters)
    smooth = smooth_calibration(y, risk)
    by_groups = calibration.hosmer_lemeshow(y, risk, clusters)
    by_brier = calibration.spiegelhalter(y, risk, clusters)
    if out_of_fold:
        by_groups = replace(by_groups, p=math.nan, p_external=math.nan, p_fitted=math.nan)
        by_brier = replace(by_brier, p=math.nan)
    return Performance(
        n=n,
        events=events,
        by_site=are_sampled(sites),
        estimates={
            "auc": ranking.auc(),
            "average_precision": ranking.average_precision(),
            "brier": calibration.brier(y, risk, clusters),
            "mean_risk": point(risk.mean()),
            "calibration_in_the_large": calibration.calibration_in_the_large(y, risk, clusters),
            "calibration_slope": slope,
            "calibration_intercept": intercept,
            "expected_over_observed": calibration.expected_over_observed(y, risk, clusters),
            "ici": point(smooth.ici),
            "ici_binned": point(calibration.binned_ici(y, risk)),
            "e50": smooth.e50,
            "e90": smooth.e90,
            "emax": point(smooth.emax),
        },
        hosmer_lemeshow=by_groups,
        spiegelhalter=by_brier,
        at_threshold=None if threshold is None else operating_point(ranking, threshold, flagged),
        youden=operating_point(ranking, best_threshold(ranking), intervals=False),
        thresholds=[operating_point(ranking, each, intervals=False) for each in TABLE_THRESHOLDS],
        curves=Curves(
            roc=ranking.roc_curve(),
            precision_recall=ranking.precision_recall_curve(),
            calibration_bins=calibration.calibration_bins(y, risk, ranking.by_patient, clusters),
            calibration_smooth=smooth.curve,
            decision=decision_curve(ranking),
        ),
        notes=_notes(ranking, risk, slope, out_of_fold),
    )


def _notes(ranking: Ranking, risk: Floats, slope: Estimate, out_of_fold: bool) -> list[str]:
    notes = []
    if ranking.rarer < ADVISED_EVENTS:
        notes.append(
            f"Fewer than {ADVISED_EVENTS} patients had the rarer outcome, so estimates are "
            "imprecise."
        )
    if np.isin(risk, (0, 1)).any():
        notes.append(
            "Some risks are exactly 0 or 1 and have no log odds. For the calibration slope and "
            f"intercepts alone, they were moved in by {calibration.edge_for(risk):.1g}."
        )
    if not slope.known:
        cause = "are all alike" if np.ptp(risk) < 1e-6 else "separate the outcomes completely"
        notes.append(f"The risks {cause}, so there is no calibration slope.")
    if ranking.auc().ci_high < 0.5 and not out_of_fold:
        notes.append(
            "Patients with the event have the lower risks. Check which outcome counts as the event."
        )
    return notes
