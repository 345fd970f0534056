"""Internal validation by refitting: the bootstrap, later periods, and sites left out."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.dataset import Dataset, Scored
from cohortwise.modeling.development import Development
from cohortwise.modeling.inputs import as_text
from cohortwise.modeling.recipe import Recipe, eligible, refit
from cohortwise.modeling.scoring import risk_of
from cohortwise.modeling.splitting import resample_patients
from cohortwise.modeling.statistics.calibration import brier, calibration_line
from cohortwise.modeling.statistics.discrimination import auc
from cohortwise.modeling.statistics.sites import (
    NOT_RECORDED,
    across_sites,
    group_performance,
    rows_by_label,
)
from cohortwise.modeling.validation.results import ByPeriod, Corrected, HeldOutSites, Optimism
from cohortwise.modeling.validation.settings import Validation
from cohortwise.modeling.validation.trials import refitting
from cohortwise.modeling.workers import in_parallel

_ROWS_OVER_ALL_BOOTSTRAPS = 1_000_000  # optimism, and its noise, shrink as a table grows
_FEWEST_BOOTSTRAPS = 10
_LATEST_SHARE = 0.25
_MOST_PERIODS = 200
_MOST_BANDS = 5
_METRICS: tuple[Callable[[Ints, Floats], float], ...] = (
    lambda y, risk: auc(y, risk).estimate,
    lambda y, risk: brier(y, risk).estimate,
    lambda y, risk: calibration_line(y, risk)[1].estimate,
)


def optimism(development: Development, bootstraps: int) -> Optimism:
    """On the first imputed set. Imputation never saw the outcome, so it is not redone."""
    recipe, model = development.recipe, development.model
    training = eligible(recipe, development.training)
    x, y, patients = model.matrices(training.frame)[0], training.y, training.patients
    count = min(bootstraps, max(_ROWS_OVER_ALL_BOOTSTRAPS // len(y), _FEWEST_BOOTSTRAPS))
    apparent = _scores(y, risk_of(model.classifiers[0], x))
    rounds = []
    with progress("Correcting for optimism by the bootstrap", count) as advance:
        for found in in_parallel(_bootstrap, ((recipe, x, y, patients, n) for n in range(count))):
            rounds += [] if found is None else [found]
            advance(1)
    if not rounds:
        raise CohortwiseError("No bootstrap sample had enough patients with each outcome.")
    in_sample, on_all, out_of_bag = np.ma.masked_invalid(rounds).transpose(1, 0, 2)
    excess = np.ma.filled((in_sample - on_all).mean(axis=0), math.nan)
    unseen = np.ma.filled(out_of_bag.mean(axis=0), math.nan)
    area, error, slope = (
        Corrected(*map(float, (seen, more, seen - more, other)))
        for seen, more, other in zip(apparent, excess, unseen, strict=True)
    )
    notes = [
        "Predictors and settings were held as chosen, so optimism from choosing them is not "
        "included. The cross-validated AUC and the test set allow for it."
    ]
    if area.corrected - area.out_of_bag > 0.03:
        notes.append(
            "The corrected AUC is well above the out-of-bag AUC. The bootstrap corrects too "
            "little for a model that follows its training rows closely: trust the lower figure."
        )
    return Optimism(len(rounds), area, error, slope, notes)


def _scores(y: Ints, risk: Floats) -> list[float]:
    both = 0 < y.sum() < len(y)
    return [metric(y, risk) if both else math.nan for metric in _METRICS]


def _bootstrap(
    recipe: Recipe, x: Floats, y: Ints, patients: Ints, number: int
) -> list[list[float]] | None:
    rows = resample_patients(patients, np.random.default_rng([recipe.seed, number]))
    if np.bincount(y[np.unique(rows)], minlength=2).min() < 3:
        return None
    try:
        fit = recipe.algorithm.fit(recipe.parameters, x[rows], y[rows], patients[rows], recipe.seed)
    except ValueError:  # such as AdaBoost with no split better than chance; the count shows it
        return None
    risk = risk_of(fit, x)
    unseen = np.setdiff1d(np.arange(len(y)), rows)
    return [_scores(y[rows], risk[rows]), _scores(y, risk), _scores(y[unseen], risk[unseen])]


def by_period(development: Development, settings: Validation) -> ByPeriod:
    dataset, internal = development.dataset, development.internal
    if dataset.period is None:
        raise CohortwiseError("The development set has no column of periods.")
    rows = _by_period(dataset)
    if len(rows) < 2:
        raise CohortwiseError("The development set covers one period only.")
    if len(rows) > _MOST_PERIODS:
        raise CohortwiseError(f"{dataset.period} has {len(rows):,} values. Group them by year.")
    names, y, tested = list(rows), internal.dataset.y.astype(float), _by_period(internal.dataset)
    # Only names that begin with a year, or are plain numbers, have a sure order.
    in_order = all(re.match(r"\d{4}|\d+$", name) for name in names)
    periods = []
    for band in np.array_split(names, min(len(names), _MOST_BANDS) if in_order else len(names)):
        at = np.concatenate([tested.get(name, np.empty(0, int)) for name in band])
        periods.append(
            group_performance(_span(band), y[at], internal.risk[at], settings.min_events)
        )
    if not in_order:
        return ByPeriod(periods, [], None)
    shares = np.cumsum([len(rows[name]) for name in names]) / sum(map(len, rows.values()))
    first_late = max(int(np.searchsorted(shares, 1 - _LATEST_SHARE, "right")), 1)
    early, late = (np.zeros(len(dataset), dtype=bool) for _ in range(2))
    for position, name in enumerate(names):
        (early if position < first_late else late)[rows[name]] = True
    scored = _fit_and_score(development.recipe, dataset, early, late)
    latest = group_performance(
        _span(names[first_late:]),
        scored.dataset.y.astype(float),
        scored.risk,
        settings.min_events,
    )
    return ByPeriod(periods, names[:first_late], latest)


def _span(names: Sequence[str] | np.ndarray) -> str:
    return str(names[0]) if len(names) == 1 else f"{names[0]} to {names[-1]}"


def _by_period(dataset: Dataset) -> dict[str, np.ndarray]:
    values = dataset.frame[str(dataset.period)]
    labels = values.dt.strftime("%Y") if values.dtype.kind == "M" else as_text(values)
    rows = rows_by_label(labels.to_numpy())
    rows.pop(NOT_RECORDED, None)
    return rows


def held_out_sites(development: Development, settings: Validation) -> HeldOutSites:
    dataset = development.dataset
    if dataset.site is None:
        raise CohortwiseError("The development set has no column of sites.")
    rows = rows_by_label(dataset.frame[dataset.site].to_numpy())
    rows.pop(NOT_RECORDED, None)
    if len(rows) < 2:
        raise CohortwiseError("The development set has one site only.")
    held = np.zeros((min(len(rows), max(settings.held_out_sites, 2)), len(dataset)), dtype=bool)
    for position, at in enumerate(sorted(rows.values(), key=len, reverse=True)):
        held[position % len(held), at] = True
    parts = []
    with progress("Leaving out each site in turn", len(held)) as advance:
        for part in in_parallel(
            _fit_and_score, ((development.recipe, dataset, ~h, h) for h in held)
        ):
            parts.append(part)
            advance(1)
    across = across_sites(
        np.concatenate([part.dataset.y for part in parts]),
        np.concatenate([part.risk for part in parts]),
        np.concatenate([part.dataset.frame[dataset.site].to_numpy() for part in parts]),
        settings.min_events,
    )
    return HeldOutSites(len(held), across)


def _fit_and_score(recipe: Recipe, dataset: Dataset, fitted: Mask, judged: Mask) -> Scored:
    """A patient who is judged is never also fitted, though seen at another time or place."""
    patients = dataset.patients
    training = dataset.take(fitted & ~np.isin(patients, patients[judged]))
    with refitting(recipe, training):
        model = refit(recipe, training)
    held_out = eligible(recipe, dataset.take(judged))
    return Scored(held_out, model.risk(held_out.frame))
