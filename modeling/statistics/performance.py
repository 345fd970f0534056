"""Everything that is reported of one set of risks."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.calibration import CalibrationBin, HosmerLemeshow, Spiegelhalter
from cohortwise.modeling.statistics.discrimination import Curve, Ranking
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks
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
class Performance:
    """`at_threshold` is at the model's own threshold. `youden` is the best that these very
    patients allow, and so is optimistic."""

    n: int
    events: int
    mean_risk: float
    auc: Estimate
    average_precision: Estimate
    brier: float
    brier_ci: tuple[float, float]
    calibration_in_the_large: Estimate
    calibration_slope: Estimate
    calibration_intercept: Estimate
    expected_over_observed: Estimate
    hosmer_lemeshow: HosmerLemeshow
    spiegelhalter: Spiegelhalter
    ici: float
    ici_ci: tuple[float, float]
    e50: Estimate
    e90: Estimate
    emax: float
    ici_binned: float
    at_threshold: OperatingPoint | None = field(repr=False)
    youden: OperatingPoint = field(repr=False)
    thresholds: list[OperatingPoint] = field(repr=False)
    curves: Curves = field(repr=False)
    notes: list[str]


def performance(outcome: ArrayLike, risk: ArrayLike, threshold: float | None = None) -> Performance:
    y, risk = outcomes_and_risks(outcome, risk)
    ranking = Ranking(y, risk)
    brier = calibration.brier(y, risk)
    intercept, slope = calibration.calibration_line(y, risk)
    smooth = smooth_calibration(y, risk)
    return Performance(
        n=y.size,
        events=ranking.events,
        mean_risk=float(risk.mean()),
        auc=ranking.auc(),
        average_precision=ranking.average_precision(),
        brier=brier.estimate,
        brier_ci=brier.interval,
        calibration_in_the_large=calibration.calibration_in_the_large(y, risk),
        calibration_slope=slope,
        calibration_intercept=intercept,
        expected_over_observed=calibration.expected_over_observed(y, risk),
        hosmer_lemeshow=calibration.hosmer_lemeshow(y, risk),
        spiegelhalter=calibration.spiegelhalter(y, risk),
        ici=smooth.ici.estimate,
        ici_ci=smooth.ici.interval,
        e50=smooth.e50,
        e90=smooth.e90,
        emax=smooth.emax,
        ici_binned=calibration.binned_ici(y, risk),
        at_threshold=None if threshold is None else operating_point(ranking, threshold),
        youden=operating_point(ranking, best_threshold(ranking)),
        thresholds=[operating_point(ranking, each) for each in TABLE_THRESHOLDS],
        curves=Curves(
            roc=ranking.roc_curve(),
            precision_recall=ranking.precision_recall_curve(),
            calibration_bins=calibration.calibration_bins(y, risk),
            calibration_smooth=smooth.curve,
            decision=decision_curve(ranking),
        ),
        notes=_notes(ranking, risk, slope),
    )


def _notes(ranking: Ranking, risk: Floats, slope: Estimate) -> list[str]:
    notes = []
    if min(ranking.events, ranking.others) < ADVISED_EVENTS:
        notes.append(
            f"Fewer than {ADVISED_EVENTS} patients had the rarer outcome, so estimates are "
            "imprecise and intervals approximate."
        )
    if np.isin(risk, (0, 1)).any():
        notes.append(
            "Some risks are exactly 0 or 1 and have no log odds. For the calibration slope and "
            f"intercepts alone, they were moved in by {calibration.edge_for(risk):.1g}."
        )
    if not slope.known:
        cause = "are all alike" if np.ptp(risk) < 1e-6 else "separate the outcomes completely"
        notes.append(f"The risks {cause}, so there is no calibration slope.")
    if ranking.auc().ci_high < 0.5:
        notes.append(
            "Patients with the event have the lower risks. Check which outcome counts as the event."
        )
    return notes
