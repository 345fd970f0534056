"""Judging recalibration out of fold, and finding how many local patients it needs."""

from contextlib import suppress

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.dataset import Scored
from cohortwise.modeling.splitting import folds
from cohortwise.modeling.statistics.estimates import percentile_interval
from cohortwise.modeling.statistics.performance import performance
from cohortwise.modeling.validation.recalibration import Recalibrator
from cohortwise.modeling.validation.results import Recalibrated, SampleCurve, SamplePoint
from cohortwise.modeling.validation.settings import Recalibration

TOLERANCE = 0.02
_SAMPLE_SIZES = (25, 50, 100, 200, 400, 800, 1600, 3200)


def recalibrated(
    scored: Scored, method: Recalibration, count: int, threshold: float, seed: int
) -> tuple[Recalibrated, Floats]:
    """The recalibration, and each patient's risk from the folds that left them out."""
    y, risk = scored.dataset.y, scored.risk
    if (rarer := int(np.bincount(y, minlength=2).min())) < max(count, 5):
        raise CohortwiseError(
            f"Only {rarer} patients have the rarer outcome, too few to recalibrate in "
            f"{count} folds."
        )
    whole = Recalibrator(method).fit(risk, y).map_
    if whole.slope.estimate <= 0:
        raise CohortwiseError(
            "The calibration slope is not positive, so recalibration would reverse the model's "
            "ranking. The model does not discriminate in these patients."
        )
    updated = np.empty(len(y))
    for fitted, held_out in folds(y, scored.dataset.patients, count, seed):
        updated[held_out] = Recalibrator(method).fit(risk[fitted], y[fitted]).map_(risk[held_out])
    judged = performance(y, updated, threshold)
    return Recalibrated(whole, count, judged, float(whole([threshold])[0])), updated


def sample_curve(scored: Scored, method: Recalibration, draws: int, seed: int) -> SampleCurve:
    """Samples are drawn with replacement, so that the set stands for the site's population."""
    y, risk = scored.dataset.y, scored.risk
    sizes = [size for size in _SAMPLE_SIZES if size <= len(y)]
    if len(sizes) < 3:
        raise CohortwiseError(f"The curve needs {_SAMPLE_SIZES[2]} patients or more.")
    typical = np.quantile(risk, (np.arange(200) + 0.5) / 200)
    target = Recalibrator("logistic").fit(risk, y).map_(typical)
    random = np.random.default_rng(seed)

    def error(size: int) -> float:
        rows, updated = random.integers(len(y), size=size), typical
        with suppress(CohortwiseError):  # a site that cannot fit one keeps the model as it is
            updated = Recalibrator(method).fit(risk[rows], y[rows]).map_(typical)
        return float(np.abs(updated - target).mean())

    points = []
    for size in sizes:
        errors = [error(size) for _ in range(draws)]
        middle = percentile_interval(float(np.median(errors)), errors)
        points.append(SamplePoint(size, float(size * y.mean()), middle))
    return SampleCurve(
        method=method,
        points=points,
        error_as_is=float(np.abs(typical - target).mean()),
        tolerance=TOLERANCE,
        enough=next((point.n for point in points if point.error.estimate <= TOLERANCE), None),
    )
