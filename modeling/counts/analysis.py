"""The whole method: split, select, choose, refit on subsamples, and compare with baselines."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Ints
from cohortwise.modeling.counts.areas import Area, area
from cohortwise.modeling.counts.baselines import (
    BASELINES,
    CONSTANT_CALLS,
    LATEST_COUNT,
    SEASONAL_NAIVE,
    PoissonBaseline,
    naive_estimate,
)
from cohortwise.modeling.counts.candidates import Candidates, candidates
from cohortwise.modeling.counts.choosing import CrossValidation, cross_validate
from cohortwise.modeling.counts.fitting import IMPORTANCE_MODELS, MODIFIED, PERMUTATION, Problem
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS
from cohortwise.modeling.counts.panel import PERIODS_A_YEAR, Panel, Settings
from cohortwise.modeling.counts.results import (
    CALL,
    BaselineResult,
    CountsResults,
    Data,
    Performance,
    Span,
)
from cohortwise.modeling.counts.scores import Refitted, Scores, over_subsamples
from cohortwise.modeling.counts.selection import select_features
from cohortwise.modeling.counts.split import Split, split_by_time
from cohortwise.modeling.counts.subsampling import Subsamples, refit_on_subsamples
from cohortwise.modeling.counts.sweep import sweep
from cohortwise.modeling.statistics.discrimination import Curve, Ranking
from cohortwise.modeling.statistics.metrics import METRICS


def analyse_counts(panel: Panel, settings: Settings) -> tuple[CountsResults, pd.DataFrame]:
    """The results, and every model's estimate for each row."""
    split = split_by_time(panel, settings)
    features = candidates(panel, split, settings)
    selection = select_features(
        features.values.iloc[split.train],
        panel.count[split.train],
        settings.threshold,
        settings.max_correlation,
        fallback=features.calendar,
    )
    # A period yet to come is forecast only from values that the table really has.
    unfounded = np.isnan(panel.count) & features.filled[selection.selected].any(axis=1).to_numpy()
    split = replace(split, test=split.test[~unfounded[split.test]])
    data = _describe(panel, split, features, selection.selected, settings.threshold)
    x = features.values[selection.selected].to_numpy()
    steps = {LATEST_COUNT: 1, SEASONAL_NAIVE: PERIODS_A_YEAR[panel.unit]}
    naive = {
        n: naive_estimate(panel, split.train, min(settings.lags), by) for n, by in steps.items()
    }
    problem = Problem(x, panel.count, naive, PoissonBaseline.of(panel, x, split.train))
    validation = cross_validate(problem, split, settings)
    thresholds = sweep(problem, split, settings)
    fits = refit_on_subsamples(problem, split, validation, settings)

    occurrence = _performance(
        [t.occurrence for t in fits.scores], validation.occurrence_scores, split
    )
    counts = _performance([t.counts for t in fits.scores], validation.count_scores, split)
    names = [*selection.selected, *(CALL + name for name in validation.chosen.classifiers)]
    history = pd.Series(panel.count).groupby(panel.starts[panel.period].date).sum(min_count=1)
    groups, regions = _groups_and_regions(panel, split.test, fits)
    results = CountsResults(
        settings=settings,
        subsamples=len(fits.scores),
        data=data,
        selection=selection,
        chosen=validation.chosen,
        occurrence=occurrence,
        counts=counts,
        mse_change={name: _mse_change(fits, name) for name in REGRESSORS},
        contests=[
            *_against_baselines(occurrence, "accuracy"),
            *_against_baselines(occurrence, "auc"),
            *_against_baselines(counts, "mse"),
        ],
        roc=_roc_curves(panel, split, fits, settings.threshold),
        sweep=thresholds,
        importance={model: _importance(fits, model, names) for model in IMPORTANCE_MODELS},
        permutation_importance=_importance(fits, PERMUTATION, names),
        history=dict(zip(history.index, history.tolist(), strict=True)),
        overall=area("All regions", panel, split.test, np.arange(len(split.test)), fits),
        groups=groups,
        regions=regions,
    )
    return results, _estimates(panel, split, validation, fits)


def _describe(
    panel: Panel, split: Split, features: Candidates, selected: list[str], threshold: int
) -> Data:
    def span(rows: Ints) -> Span:
        rows = rows[~np.isnan(panel.count[rows])]
        days, count = panel.starts[panel.period[rows]], panel.count[rows]
        return Span(
            first=days.min().date(),
            last=days.max().date(),
            rows=len(rows),
            regions=len(np.unique(panel.region[rows])),
            cases=int(count.sum()),
            occurrences=int((count > threshold).sum()),
        )

    gaps = features.filled[selected]
    for name in selected:
        if gaps[name].iloc[split.test].all():
            raise CohortwiseError(
                f"The feature {name} is empty in every test row. Fill it in, or leave its column "
                "out with --exclude."
            )
    filled = gaps.iloc[np.concatenate([split.train, split.test])].sum()
    is_brief = np.bincount(panel.region) < PERIODS_A_YEAR[panel.unit]
    return Data(
        unit=panel.unit,
        training=span(split.train),
        test=span(split.test),
        rows_without_count=split.without_count,
        rows_too_early=split.too_early,
        rows_absent=len(panel.regions) * len(panel.starts) - len(panel.count),
        brief_regions=[panel.regions[i] for i in np.flatnonzero(is_brief)],
        left_out=features.left_out,
        filled={name: int(filled[name]) for name in selected if filled[name]},
        offset=panel.population is not None,
        readings=list(panel.readings),
    )


def _performance(
    subsamples: list[dict[str, dict[str, Scores]]], cross_validated: dict[str, Scores], split: Split
) -> dict[str, Performance]:
    def summary(part: str, model: str) -> dict[str, Refitted]:
        return {
            measure: over_subsamples([subsample[part][model][measure] for subsample in subsamples])
            for measure in cross_validated[model]
        }

    return {
        model: Performance(
            summary("training", model),
            scores,
            summary("test", model),
            {year: summary(str(year), model) for year in split.years},
        )
        for model, scores in cross_validated.items()
    }


def _mse_change(fits: Subsamples, name: str) -> Refitted:
    tests = [subsample.counts["test"] for subsample in fits.scores]
    pairs = [(t[name]["mse"], t[MODIFIED + name]["mse"]) for t in tests if t[name]["mse"]]
    found = over_subsamples([after / before - 1 for before, after in pairs])
    if not pairs:
        return found
    # The change between the two means that are printed, which the mean of the changes is not.
    before, after = map(sum, zip(*pairs, strict=True))
    return replace(found, estimate=after / before - 1)


def _against_baselines(models: dict[str, Performance], measure: str) -> list[BaselineResult]:
    shortfall = METRICS[measure].shortfall
    short = {name: shortfall(model.test[measure].estimate) for name, model in models.items()}
    rivals = [name for name in models if name.removeprefix(MODIFIED) in CLASSIFIERS | REGRESSORS]
    return [
        BaselineResult(baseline, measure, [n for n in rivals if short[n] >= short[baseline]])
        for baseline in models
        if baseline not in rivals
    ]


def _roc_curves(panel: Panel, split: Split, fits: Subsamples, threshold: int) -> dict[str, Curve]:
    known = ~np.isnan(panel.count[split.test])
    occurred = panel.count[split.test][known] > threshold
    if occurred.all() or not occurred.any():
        return {}
    scores = {name: fits.occurrence[name][known] for name in (*CLASSIFIERS, *BASELINES)}
    return {name: Ranking(occurred, score).roc_curve() for name, score in scores.items()}


def _importance(fits: Subsamples, model: str, names: list[str]) -> dict[str, Refitted]:
    shares = np.array([subsample.importance[model] for subsample in fits.scores])
    order = np.argsort(-shares.mean(axis=0), kind="stable")
    return {names[i]: over_subsamples(shares[:, i]) for i in order}


def _groups_and_regions(
    panel: Panel, test: Ints, fits: Subsamples
) -> tuple[list[Area], list[Area]]:
    edges = np.searchsorted(panel.region[test], np.arange(len(panel.regions) + 1))
    rows = {name: np.arange(edges[i], edges[i + 1]) for i, name in enumerate(panel.regions)}
    grouped = {name: np.concatenate([rows[r] for r in of]) for name, of in panel.groups.items()}

    def areas(members: dict[str, Ints]) -> list[Area]:
        return [area(name, panel, test, of, fits) for name, of in members.items() if len(of)]

    return areas(grouped), areas(rows)


def _estimates(
    panel: Panel, split: Split, validation: CrossValidation, fits: Subsamples
) -> pd.DataFrame:
    """Out of fold for training rows, and the mean over subsamples for test rows."""
    rows = np.concatenate([split.train, split.test])
    best, untested = validation.chosen.best, np.full(len(split.train), np.nan)
    estimates = {n: np.append(validation.estimates[n], of) for n, of in fits.estimates.items()}
    frame = pd.DataFrame(
        {
            "region": np.array(panel.regions)[panel.region[rows]],
            "period": panel.starts[panel.period[rows]],
            "part": np.repeat(["training", "test"], [len(split.train), len(split.test)]),
            "observed": panel.count[rows],
            "estimate": estimates[best],
            "refit_min": np.append(untested, fits.draws[best].min(axis=0)),
            "refit_max": np.append(untested, fits.draws[best].max(axis=0)),
            **estimates,
            **{
                f"occurrence_{name}": np.append(validation.occurrence[name], scores)
                for name, scores in fits.occurrence.items()
                if name not in CONSTANT_CALLS
            },
        }
    )
    return frame.iloc[np.argsort(rows)].reset_index(drop=True)
