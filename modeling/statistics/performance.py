"""Everything that is reported of one set of risks."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.calibration import CalibrationBin, HosmerLemeshow, Spiegelhalter
from cohortwise.modeling.statistics.clusters import among, are_sampled, counts_of, dependence, rarer
from cohortwise.modeling.statistics.discrimination import Curve, Ranking
from cohortwise.modeling.statistics.estimates import Estimate, outcomes_and_risks, point, wilson
from cohortwise.modeling.statistics.metrics import METRICS, Measured
from cohortwise.modeling.statistics.smoothing import SmoothCurve, smooth_calibration
from cohortwise.modeling.statistics.survival.curves import IncidenceCurve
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
    by_risk_group: list[IncidenceCurve] = field(default_factory=list)
    auc_over_time: dict[float, Estimate] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ranking: Ranking, bins: list[CalibrationBin], smooth: SmoothCurve, **over_time: Any
    ) -> Self:
        ranks = ranking.roc_curve(), ranking.precision_recall_curve()
        return cls(*ranks, bins, smooth, decision_curve(ranking), **over_time)


@dataclass(frozen=True)
class Performance(Measured):
    """How well one set of risks matches the outcomes. `n` and `events` count rows.

    `at_threshold` is at the model's own threshold, and is the only operating point with intervals.
    `youden` is the best that these very patients allow, and so is optimistic. `by_site` says
    whether all but the AUC is clustered by site. A time to an event has a `horizon`, and no tests.
    """

    n: int
    events: int
    by_site: bool
    at_threshold: OperatingPoint | None = field(repr=False)
    youden: OperatingPoint = field(repr=False)
    thresholds: list[OperatingPoint] = field(repr=False)
    curves: Curves = field(repr=False)
    notes: list[str]
    hosmer_lemeshow: HosmerLemeshow | None = None
    spiegelhalter: Spiegelhalter | None = None
    horizon: float | None = None
    by_fold: bool = False
    """Whether, in `at_threshold`, each row was held to its own fold's threshold."""

    @property
    def rarer(self) -> int:
        return rarer(self.n, self.events)

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for key, each in self.estimates.items():
            is_ratio_in_time = self.horizon and key == "expected_over_observed"
            stored = "with_ci" if is_ratio_in_time else METRICS[key].stored
            figures[key] = each if stored == "estimate" else each.estimate
            if stored == "with_ci":
                figures[f"{key}_ci"] = each.interval
        if self.horizon:
            figures["net_benefit"] = [
                {"threshold": each.threshold, "model": each.estimates["net_benefit"].estimate}
                for each in self.thresholds or ()
            ]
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
    clusters = ranking.by_site
    intercept, slope = calibration.calibration_line(y, risk, clusters)
    smooth = smooth_calibration(y, risk)
    by_groups = calibration.hosmer_lemeshow(y, risk, clusters)
    by_brier = calibration.spiegelhalter(y, risk, clusters)
    if out_of_fold:
        by_groups = replace(by_groups, p=math.nan, p_external=math.nan, p_fitted=math.nan)
        by_brier = replace(by_brier, p=math.nan)
    estimates = {
        "auc": ranking.auc(),
        "average_precision": ranking.average_precision(),
        "brier": calibration.brier(y, risk, clusters),
        "mean_risk": point(risk.mean()),
        "calibration_in_the_large": calibration.calibration_in_the_large(y, risk, clusters),
        "calibration_slope": slope,
        "calibration_intercept": intercept,
        "expected_over_observed": calibration.expected_over_observed(y, risk, clusters),
        **smooth.estimates,
        "ici_binned": point(calibration.binned_ici(y, risk)),
    }

    def observed(rows: Mask) -> Estimate:
        return wilson(
            int(y[rows].sum()), int(rows.sum()), dependence(y[rows], among(clusters, rows))
        )

    bins = calibration.calibration_bins(y, risk, ranking.by_patient, ranking.known, observed)
    options = threshold, flagged, are_sampled(sites), out_of_fold
    found = assembled(ranking, estimates, Curves.of(ranking, bins, smooth.curve), *options)
    return replace(found, hosmer_lemeshow=by_groups, spiegelhalter=by_brier)


def assembled(
    ranking: Ranking,
    estimates: dict[str, Estimate],
    curves: Curves,
    threshold: float | None,
    flagged: Mask | None,
    by_site: bool,
    out_of_fold: bool,
) -> Performance:
    """The estimates and curves of any kind of outcome, with what follows from its ranking."""
    return Performance(
        *counts_of(ranking.y, ranking.by_patient),
        by_site=by_site,
        by_fold=flagged is not None,
        estimates=estimates,
        at_threshold=None if threshold is None else operating_point(ranking, threshold, flagged),
        youden=operating_point(ranking, best_threshold(ranking), intervals=False),
        thresholds=[operating_point(ranking, each, intervals=False) for each in TABLE_THRESHOLDS],
        curves=curves,
        notes=_notes(ranking, ranking.score, estimates["calibration_slope"], out_of_fold),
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
