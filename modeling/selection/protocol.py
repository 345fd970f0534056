"""A study's steps of selection, run on the training rows and again on each outer fold's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from cohortwise.modeling.algorithms.base import Algorithm
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.training_rows import TrainingRows
from cohortwise.modeling.execution.stages import Stages
from cohortwise.modeling.inference.odds_ratios import pooled_regression
from cohortwise.modeling.selection.base import Selector
from cohortwise.modeling.selection.boruta import BorutaSelector
from cohortwise.modeling.selection.consensus import consensus, ranks_of
from cohortwise.modeling.selection.penalised import PenalisedSelector, StabilitySelector
from cohortwise.modeling.selection.reduction import ShapReducer
from cohortwise.modeling.selection.redundancy import CorrelationPruner, VifPruner
from cohortwise.modeling.settings.study import SelectionSettings

STABILITY = "stability"
LABELS = {
    "elastic_net": "Elastic net",
    "lasso": "LASSO",
    "boruta": "Boruta",
    STABILITY: "Bootstrap stability",
}
# Inside an outer fold, these counts keep nesting affordable.
FOLD_BOOTSTRAPS = 100
FOLD_BORUTA_ITERATIONS = 60


@dataclass
class Choice:
    """One run of the steps. Columns are positions among the candidates; details are of set 1."""

    kept: Mask
    selectors: Mapping[str, Any]
    steps: list[tuple[str, int]] = field(default_factory=list)
    ranks: Floats | None = None
    points: Floats | None = None
    pruned: list[tuple[int, int, float]] | None = None
    votes: pd.DataFrame | None = None
    curves: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def columns(self) -> Ints:
        return np.flatnonzero(self.kept)

    def narrow(self, step: str, kept: Mask) -> None:
        self.kept = kept
        self.steps.append((step, int(kept.sum())))


def stage_of(method: str) -> str:
    return f"Selecting predictors: {LABELS[method]}"


def is_active(settings: SelectionSettings) -> bool:
    limits = (settings.max_correlation, settings.max_pooled_p, settings.max_vif)
    ranking = settings.methods or settings.bootstraps or settings.shap_algorithms
    return bool(ranking) or any(limit is not None for limit in limits)


def select(
    training: TrainingRows,
    fold_rows: Sequence[Ints],
    settings: SelectionSettings,
    forced: Mask,
    algorithms: Mapping[str, Algorithm],
    seed: int,
    stages: Stages,
) -> list[Choice]:
    """The choice on all of the training rows, and then on each of `fold_rows`."""
    parts = [np.arange(len(training.outcome)), *fold_rows]
    sets = _sets_that_vote(training, settings)
    whole, in_folds = _screens(settings, seed, False), _screens(settings, seed, True)
    fitted = {
        name: stages.map(
            stage_of(name),
            _fit_selector,
            (training,),
            [
                ((in_folds if number else whole)[name], rows, imputed)
                for number, rows in enumerate(parts)
                for imputed in range(sets)
            ],
        )
        for name in whole
    }
    reducers = _reducers(settings, algorithms, seed)
    tasks = [
        (
            rows,
            [{name: fitted[name][number * sets + n] for name in whole} for n in range(sets)],
            reducers[:1] if number else reducers,  # the others' curves are only for show
        )
        for number, rows in enumerate(parts)
    ]
    return stages.map("Settling the predictors", _settle, (training, settings, forced, seed), tasks)


def select_again(
    training: TrainingRows,
    rows: Ints,
    settings: SelectionSettings,
    forced: Mask,
    algorithms: Mapping[str, Algorithm],
    seed: int,
) -> Ints:
    """The columns that some rows lead to, by the steps of an outer fold."""
    screens = _screens(settings, seed, in_fold=True)
    fitted = [
        {name: _fit_selector(training, each, rows, imputed) for name, each in screens.items()}
        for imputed in range(_sets_that_vote(training, settings))
    ]
    reducers = _reducers(settings, algorithms, seed)[:1]
    return _settle(training, settings, forced, seed, rows, fitted, reducers).columns


def _sets_that_vote(training: TrainingRows, settings: SelectionSettings) -> int:
    return len(training.sets) if settings.min_votes else 1


def _reducers(
    settings: SelectionSettings, algorithms: Mapping[str, Algorithm], seed: int
) -> list[ShapReducer]:
    return [
        ShapReducer(algorithms[n], settings.shap_fewest, settings.shap_tolerance, random_state=seed)
        for n in settings.shap_algorithms
    ]


def _screens(settings: SelectionSettings, seed: int, in_fold: bool) -> dict[str, Selector]:
    def penalised(ratios: Sequence[float]) -> PenalisedSelector:
        rule = settings.penalty_rule
        return PenalisedSelector(ratios, settings.penalties, rule, settings.folds, seed)

    iterations, bootstraps = settings.boruta_iterations, settings.bootstraps
    if in_fold:
        iterations = min(iterations, FOLD_BORUTA_ITERATIONS)
        bootstraps = min(bootstraps, FOLD_BOOTSTRAPS)
    known = {
        "elastic_net": penalised(settings.l1_ratios),
        "lasso": penalised((1.0,)),
        "boruta": BorutaSelector(iterations, settings.boruta_trees, random_state=seed),
        STABILITY: StabilitySelector(penalised((1.0,)), bootstraps, settings.min_frequency, seed),
    }
    return {name: known[name] for name in (*settings.methods, *[STABILITY] * bool(bootstraps))}


def _fit_selector(training: TrainingRows, selector: Selector, rows: Ints, imputed: int) -> Any:
    x = training.sets[imputed][rows]
    return clone(selector).fit(x, training.outcome[rows], training.patients[rows], training.levels)


def _settle(
    training: TrainingRows,
    settings: SelectionSettings,
    forced: Mask,
    seed: int,
    rows: Ints,
    screens: Sequence[Mapping[str, Any]],
    reducers: Sequence[ShapReducer],
) -> Choice:
    part = training.part(rows, np.arange(len(forced)))
    per_set = [_screened(part, n, selectors, settings) for n, selectors in enumerate(screens)]
    choice = per_set[0]
    if settings.min_votes or settings.max_pooled_p is not None:
        _vote(choice, np.sum([each.kept for each in per_set], axis=0), part, settings, seed)
    if settings.max_vif is not None:
        kept = _within(choice.kept, VifPruner(settings.max_vif), part, 0)
        choice.narrow(f"Variance inflation of at most {settings.max_vif:g}", kept)
    if reducers and choice.kept.any():
        fits = [clone(reducer) for reducer in reducers]
        kept_by = [_within(choice.kept, fit, part, 0) for fit in fits]
        choice.curves = {fit.algorithm.name: fit.curve_ for fit in fits}
        choice.narrow("SHAP-guided reduction", kept_by[0])
    if (forced & ~choice.kept).any():
        choice.narrow("With the forced predictors", choice.kept | forced)
    return choice


def _screened(
    part: TrainingRows, imputed: int, selectors: Mapping[str, Any], settings: SelectionSettings
) -> Choice:
    count = len(part.levels)
    choice = Choice(np.ones(count, dtype=bool), selectors, [("Candidates", count)])
    if settings.methods:
        choice.ranks = np.array([ranks_of(selectors[n], settings.top) for n in settings.methods])
        kept, choice.points = consensus(choice.ranks, settings.combine, settings.top, settings.keep)
        step = " and ".join(LABELS[name] for name in settings.methods)
        by_points = len(settings.methods) > 1 and settings.combine == "borda"
        choice.narrow(f"{step}, by Borda count" if by_points else step, kept)
    if STABILITY in selectors:
        step = f"Chosen in at least {settings.min_frequency:.0%} of bootstrap samples"
        choice.narrow(step, choice.kept & selectors[STABILITY].support_)
    if settings.max_correlation is not None and choice.kept.any():
        pruner, columns = (
            CorrelationPruner(settings.max_correlation, settings.correlation),
            choice.columns,
        )
        kept = _within(choice.kept, pruner, part, imputed)
        choice.pruned = [(columns[a], columns[b], r) for a, b, r in pruner.pruned_]
        choice.narrow(f"Correlated by at most {settings.max_correlation:g}", kept)
    return choice


def _within(kept: Mask, selector: Selector, part: TrainingRows, imputed: int) -> Mask:
    """Fit the selector to the columns kept so far, and give those of them that it keeps."""
    narrowed = kept.copy()
    if kept.any():
        selector.fit(part.sets[imputed][:, kept], part.outcome, part.patients, part.levels[kept])
        narrowed[kept] = selector.support_
    return narrowed


def _vote(
    choice: Choice, votes: Ints, part: TrainingRows, settings: SelectionSettings, seed: int
) -> None:
    if settings.min_votes:
        step = f"Chosen in at least {settings.min_votes} of {len(part.sets)} imputed sets"
        choice.narrow(step, votes >= settings.min_votes)
    columns = np.flatnonzero(votes)
    if not columns.size:
        return
    choice.votes = pd.DataFrame({"votes": votes[columns]}, columns)
    if settings.max_pooled_p is not None:
        significant = _pooled_p(part, columns, seed) < settings.max_pooled_p
        choice.votes["significant"] = significant[columns]
        choice.narrow(f"Pooled p under {settings.max_pooled_p:g}", choice.kept & significant)


def _pooled_p(part: TrainingRows, columns: Ints, seed: int) -> Floats:
    """Each column's p in one regression on them all, and NaN for any other column.

    The gaps are imputed afresh, with the outcomes of these rows alone.
    """
    p = np.full(len(part.levels), np.nan)
    columns = columns[~part.gaps[:, columns].all(axis=0)]
    codes, levels = np.where(part.gaps, np.nan, part.sets[0])[:, columns], part.levels[columns]
    if columns.size:
        of_terms = pooled_regression(codes, levels, part.outcome, part.patients, seed)["p"][1:]
        # A categorical column has a p for each level, so its least is Bonferroni-corrected.
        by_column = of_terms.groupby(Design.unscaled(levels).owner)
        p[columns] = by_column.min() * by_column.size()
    return p
