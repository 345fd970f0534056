"""Sensitivity analyses: each refits the chosen algorithm, and asks whether its ranking holds."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress
from cohortwise.modeling.data.inputs import encode
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.explanation.results import Importance
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.prediction.evidence import variations
from cohortwise.modeling.prediction.evidence.extras import Extras
from cohortwise.modeling.prediction.evidence.trials import (
    Sets,
    Trial,
    has_both_outcomes,
    paired,
    run_trial,
    sets_of,
)
from cohortwise.modeling.prediction.recipe import Recipe
from cohortwise.modeling.settings.section import ImputationMethod
from cohortwise.modeling.settings.validation import Validation
from cohortwise.modeling.statistics.clusters import counts_of
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.validation.attempts import Attempts, attempt
from cohortwise.modeling.validation.groups import judge_group, ranking_of, scored_rows
from cohortwise.modeling.validation.out_of_fold import excess_variance, widened
from cohortwise.modeling.validation.results import (
    RankAgreement,
    Timing,
    TimingResult,
    Variant,
    VariantResult,
)

_TOP = 3
_LEAST_CORRELATION = 0.7
_SHARE_OF_SHAP_PATIENTS = 4
_SHORT_STAYS = "With the stays that were not at risk when the window ended"
_IMPUTATIONS = {
    "median": "Median imputation",
    "mean": "Mean imputation",
    "forest": "Chained random forests",
    "pmm": "Predictive mean matching",
    "complete_cases": "Complete cases",
}


@dataclass(frozen=True)
class _Plan:
    kind: str
    name: str
    recipe: Recipe
    sets: Sets


def variants(
    development: Development, settings: Validation, extras: Extras, attempts: Attempts
) -> list[Variant]:
    plans = _plans(development, settings, extras, attempts)
    if not plans:
        return []
    explained, split = settings.shap_patients // _SHARE_OF_SHAP_PATIENTS, development.split
    found = []
    with progress("Running the sensitivity analyses", len(plans) + 1) as advance:
        # Judged as the variants are, which matters where there is no test set.
        given = (development.recipe, sets_of(development), split, explained, development.model)
        if not (main := attempts.run("Sensitivity analyses", run_trial, *given)):
            return []
        advance(1)
        tasks = (
            (plan.name, run_trial, plan.recipe, _lean(plan.sets, plan.recipe), split, explained)
            for plan in plans
        )
        for plan, result in zip(plans, in_parallel(attempt, tasks), strict=True):
            if trial := attempts.keep(result):
                found.append(_variant(plan, trial, main, settings, attempts))
            advance(1)
    return found


def timing(development: Development, settings: Validation, extras: Extras) -> Timing:
    own = variations.common_patients(sets_of(development), [extras.other_timing])
    recipe, dataset = development.recipe, development.dataset
    published = dataset if dataset.provenance.as_published else extras.other_timing[DEVELOPMENT]
    passed_over = []
    if published is not dataset:
        # A model chosen without the future has passed over the very columns that gain from it.
        candidates = (item.name for item in development.cleaning.candidates)
        passed_over = [n for n in candidates if published.column(n).known == "after_window"]
    known = recipe.adding(passed_over).without(extras.published_predictors)
    late = known.adding([name for name in extras.published_predictors if name in published.frame])
    other = variations.with_predictors_from(own, extras.other_timing, late.columns)
    arms = [(late, own), (known, other)] if published is dataset else [(late, other), (known, own)]
    explained = settings.shap_patients // _SHARE_OF_SHAP_PATIENTS
    tasks = ((each, _lean(sets, each), development.split, explained) for each, sets in arms)
    with progress("Refitting with features timed as published, and as known at the time"):
        as_published, as_known = in_parallel(run_trial, tasks)
    results = []
    for name in (name for name in as_known.scored if name in as_published.scored):
        first, second = paired(as_published.scored[name], as_known.scored[name])
        if has_both_outcomes(first):
            one, two = (ranking_of(scored_rows(own, name, each)) for each in (first, second))
            gain = compare_aucs(one.y, one.score, two.score, one.by_patient)
            counts = counts_of(one.y, one.by_patient)
            found = TimingResult(name, *counts, one.auc(), two.auc(), gain)
            excess = excess_variance(as_known.apparent_auc, found.as_known)
            results.append(widened(found, excess * (name == INTERNAL), found.n))
    if not results:
        raise CohortwiseError("Too few patients with each outcome are in both tables.")
    ours, theirs = own[DEVELOPMENT].frame, other[DEVELOPMENT].frame
    return Timing(
        results=results,
        predictors=list(late.predictors),
        changed=[
            n
            for n in late.predictors
            if n not in known.predictors or _differ(ours[n], theirs.get(n))
        ],
        importance_as_published=as_published.importance,
        importance_as_known=as_known.importance,
        ranking=rank_agreement(as_published.importance, as_known.importance),
    )


def rank_agreement(first: list[Importance], second: list[Importance]) -> RankAgreement:
    one, other = (pd.Series({e.column: e.mean_abs for e in each}) for each in (first, second))
    both = pd.concat([one, other], axis=1, join="inner").rank()
    varies = len(both) > 1 and (both.nunique() > 1).all()
    spearman = float(both[0].corr(both[1])) if varies else math.nan
    top = min(_TOP, len(one), len(other))
    shared = len(one.index[:top].intersection(other.index[:top]))
    return RankAgreement(spearman, shared, top, shared == top and not spearman < _LEAST_CORRELATION)


def _differ(ours: pd.Series, theirs: pd.Series | None) -> bool:
    return theirs is None or not (ours.eq(theirs) | (ours.isna() & theirs.isna())).all()


def _lean(sets: Sets, recipe: Recipe) -> Sets:
    return {name: dataset.only(recipe.columns) for name, dataset in sets.items()}


def _plans(
    development: Development, settings: Validation, extras: Extras, attempts: Attempts
) -> list[_Plan]:
    wanted, recipe, sets = settings.sensitivity, development.recipe, sets_of(development)
    plans = []
    if wanted.windows:
        tables = [extras.windows.get(hours, {}) for hours in wanted.windows]
        if common := attempts.run("Other windows", variations.common_patients, sets, tables):
            # A predictor that no window bounds, such as the length of stay, belongs to none.
            role = development.dataset.column
            bounded = recipe.without([n for n in recipe.columns if role(n).role != "feature"])
            for hours, table in zip(wanted.windows, tables, strict=True):
                changed = variations.with_predictors_from(common, table, bounded.columns)
                plans.append(_Plan("window", f"First {hours} h", bounded, changed))
    for outcome in wanted.outcomes:
        if outcome.column in recipe.columns:
            attempts.skip(outcome.name, f"{outcome.column} is one of the model's predictors.")
        elif other := attempts.run(outcome.name, variations.with_outcome, sets, outcome):
            plans.append(_Plan("outcome", outcome.name, recipe, other))
    for restriction in wanted.restrictions:
        if fewer := attempts.run(restriction.name, variations.restricted, sets, restriction):
            plans.append(_Plan("restriction", restriction.name, recipe, fewer))
    if wanted.short_stays and (
        more := attempts.run(_SHORT_STAYS, variations.with_short_stays, sets, extras.all_stays)
    ):
        plans.append(_Plan("restriction", _SHORT_STAYS, recipe, more))
    for method in wanted.imputations:
        if other_recipe := attempts.run(_IMPUTATIONS[method], _imputing, development, method):
            plans.append(_Plan("imputation", _IMPUTATIONS[method], other_recipe, sets))
    return plans


def _imputing(development: Development, method: ImputationMethod) -> Recipe:
    recipe = development.recipe
    inputs, sets = development.model.inputs, sets_of(development).values()
    if not any(np.isnan(encode(inputs, dataset.frame)).any() for dataset in sets):
        raise CohortwiseError("No predictor has a missing value.")
    imputation = recipe.imputation.model_copy(update={"method": method})
    return recipe.varied(lambda each: replace(each, imputation=imputation))


def _variant(
    plan: _Plan, trial: Trial, main: Trial, settings: Validation, attempts: Attempts
) -> Variant:
    results = []
    for name in main.scored:
        analysis = plan.name if name == INTERNAL else f"{plan.name} ({name})"
        if name not in trial.scored:
            attempts.skip(analysis, "The set lacks a column or a table that this needs.")
            continue
        scored = trial.scored[name]
        ours, theirs = paired(scored, main.scored[name])
        if not has_both_outcomes(ours):
            attempts.skip(analysis, "Too few patients with each outcome are left to judge.")
            continue
        whole = scored_rows(plan.sets, name, scored)
        reference = ranking_of(scored_rows(plan.sets, name, theirs))
        gap = compare_aucs(reference.y, ours["risk"], reference.score, reference.by_patient)
        own = judge_group(plan.name, whole, settings.min_events)
        excess = excess_variance(trial.apparent_auc, own.auc) * (name == INTERNAL)
        results.append(widened(VariantResult(name, own, reference.auc(), gap), excess, own.n))
    ranking = rank_agreement(main.importance, trial.importance)
    return Variant(plan.kind, plan.name, trial.n_train, results, trial.importance, ranking)
