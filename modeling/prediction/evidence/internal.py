"""Internal validation by the bootstrap, by later periods, and by sites left out.

Every refit chooses its own predictors, algorithm and settings.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress
from cohortwise.modeling.arrays import Floats, Ints, Mask, as_text
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.splitting import resample_patients
from cohortwise.modeling.data.training_rows import training_positions
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.prediction.evidence.refits import refitting
from cohortwise.modeling.prediction.procedure import Procedure
from cohortwise.modeling.prediction.specification import refit_and_score
from cohortwise.modeling.privacy.patients import with_few_pooled
from cohortwise.modeling.settings.validation import Validation
from cohortwise.modeling.validation.groups import evaluate_group, evaluate_groups
from cohortwise.modeling.validation.results import ByPeriod, Corrected, HeldOutSites, Optimism
from cohortwise.modeling.validation.sites import NOT_RECORDED, across_sites, rows_by_label

_ROWS_OVER_ALL_BOOTSTRAPS = 10_000  # optimism, and its noise, shrink as a table grows
_FEWEST_BOOTSTRAPS = 10
_LATEST_SHARE = 0.25
_MOST_PERIODS = 200
_MOST_BANDS = 5


def optimism(development: Development, bootstraps: int) -> Optimism:
    """Imputation never saw the outcome, so it is not redone."""
    procedure, y = development.procedure, development.training.observed
    training = training_positions(procedure.dataset, development.split)
    count = min(bootstraps, max(_ROWS_OVER_ALL_BOOTSTRAPS // len(y), _FEWEST_BOOTSTRAPS))
    rounds = []
    with progress("Correcting for optimism by the bootstrap", count) as advance:
        for found in in_parallel(_out_of_bag, ((procedure, training, n) for n in range(count))):
            rounds += [] if found is None else [found]
            advance(1)
    if not rounds:
        raise CohortwiseError("No bootstrap sample had enough patients with each outcome.")
    scores = pd.DataFrame(rounds)
    # A sample whose risks hardly vary has a wild slope.
    unseen = [*scores.mean().tolist()[:2], scores.median().tolist()[2]]
    risk = development.model.risk(development.training.frame)
    # What each measure would be if these risks were dealt out to the patients at random.
    by_chance = 0.5, float(np.mean(risk**2) + y.rate * (1 - 2 * risk.mean())), 0.0
    area, error, slope = map(_corrected, _scores(y, risk), unseen, by_chance)
    note = (
        "Each sample made again any choice of predictors, algorithm and settings. The corrected "
        "figure is Efron and Tibshirani's .632+ estimate."
    )
    return Optimism(len(rounds), area, error, slope, [note])


def _corrected(apparent: float, out_of_bag: float, by_chance: float) -> Corrected:
    """The .632+ rule leans on the out-of-bag figure the more, the more a model overfits.

    Harrell's rule judges each sample's model on rows that it has mostly seen, and so corrects
    trees and selection far too little.
    """
    lead = apparent - by_chance
    overfitting = float(np.clip((apparent - out_of_bag) / lead, 0, 1)) if lead else 1.0
    weight = 0.632 / (1 - 0.368 * overfitting)
    corrected = apparent + weight * (out_of_bag - apparent)
    return Corrected(apparent, apparent - corrected, corrected, out_of_bag)


def _scores(y: Outcome, risk: Floats) -> list[float]:
    if not y.fewest:
        return [math.nan] * 3
    return [y.auc(risk), y.brier(risk), y.calibration_line(risk)[1].estimate]


def _out_of_bag(procedure: Procedure, training: Ints, number: int) -> list[float] | None:
    y, random = procedure.rows.outcome, np.random.default_rng([procedure.study.seed, number])
    sample = training[resample_patients(procedure.rows.patients[training], random)]
    unseen = np.setdiff1d(training, sample)
    if y[np.unique(sample)].fewest < 3:
        return None
    try:
        return _scores(y[unseen], procedure.risks(sample, unseen))
    except ValueError:  # such as AdaBoost with no split better than chance; the count shows it
        return None


def by_period(development: Development, settings: Validation) -> ByPeriod:
    dataset, internal = development.dataset, development.internal
    if dataset.period is None:
        raise CohortwiseError("The development set has no column of periods.")
    rows = _by_period(dataset)
    if len(rows) < 2:
        raise CohortwiseError("The development set covers one period only.")
    if len(rows) > _MOST_PERIODS:
        raise CohortwiseError(f"{dataset.period} has {len(rows):,} values. Group them by year.")
    names, tested = list(rows), _by_period(internal.dataset)
    # Only names that begin with a year, or are plain numbers, have a sure order.
    in_order = all(re.match(r"\d{4}|\d+$", name) for name in names)
    bands = {
        _span(band): np.concatenate([tested.get(name, np.empty(0, int)) for name in band])
        for band in np.array_split(names, min(len(names), _MOST_BANDS) if in_order else len(names))
    }
    periods = evaluate_groups(internal, bands, settings.min_events)
    if not in_order:
        return ByPeriod(periods, [], None)
    shares = np.cumsum([len(rows[name]) for name in names]) / sum(map(len, rows.values()))
    first_late = max(int(np.searchsorted(shares, 1 - _LATEST_SHARE, "right")), 1)
    early, late = (np.zeros(len(dataset), dtype=bool) for _ in range(2))
    for position, name in enumerate(names):
        (early if position < first_late else late)[rows[name]] = True
    scored = _develop_and_score(development.procedure, early, late)
    latest = evaluate_group(_span(names[first_late:]), scored, settings.min_events)
    return ByPeriod(periods, names[:first_late], latest)


def _span(names: Sequence[str] | np.ndarray) -> str:
    return str(names[0]) if len(names) == 1 else f"{names[0]} to {names[-1]}"


def _by_period(dataset: Dataset) -> dict[str, np.ndarray]:
    values = dataset.frame[str(dataset.period)]
    labels = values.dt.strftime("%Y") if values.dtype.kind == "M" else as_text(values)
    rows = rows_by_label(with_few_pooled(labels, dataset.patients).to_numpy())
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
        for part in in_parallel(_develop_and_score, ((development.procedure, ~h, h) for h in held)):
            parts.append(part)
            advance(1)
    scored = replace(dataset, frame=pd.concat([part.dataset.frame for part in parts]))
    risk, site = np.concatenate([part.risk for part in parts]), scored.frame[dataset.site]
    across = across_sites(scored.observed, risk, site, settings.min_events, scored.patients)
    return HeldOutSites(len(held), across.named(dataset.column(dataset.site).value_names))


def _develop_and_score(procedure: Procedure, fitted: Mask, judged: Mask) -> Scored:
    """A patient who is judged is never also fitted, though seen at another time or place."""
    dataset, patients = procedure.dataset, procedure.rows.patients
    rows = np.flatnonzero(fitted & ~np.isin(patients, patients[judged]))
    training = dataset.take(rows)
    with refitting(procedure.plain, training):
        return refit_and_score(procedure.choose(rows), training, dataset.take(judged))
