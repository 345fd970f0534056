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
from cohortwise.modeling.prediction.evidence.other_tables import OtherTables
from cohortwise.modeling.prediction.evidence.refits import (
    Refit,
    Sets,
    has_both_outcomes,
    paired,
    refit_and_validate,
    sets_of,
)
from cohortwise.modeling.prediction.specification import ModelSpec
from cohortwise.modeling.settings.section import ImputationMethod
from cohortwise.modeling.settings.validation import Validation
from cohortwise.modeling.statistics.clusters import counts_of
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.validation.groups import evaluate_group, ranking_of, scored_rows
from cohortwise.modeling.validation.out_of_fold import excess_variance, widened
from cohortwise.modeling.validation.results import (
    RankAgreement,
    Timing,
    TimingResult,
    Variant,
    VariantResult,
)
from cohortwise.modeling.validation.skipping import SkipLog, run_or_skip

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
    spec: ModelSpec
    sets: Sets


def variants(
    development: Development, settings: Validation, others: OtherTables, skips: SkipLog
) -> list[Variant]:
    plans = _plans(development, settings, others, skips)
    if not plans:
        return []
    explained, split = settings.shap_patients // _SHARE_OF_SHAP_PATIENTS, development.split
    found = []
    with progress("Running the sensitivity analyses", len(plans) + 1) as advance:
        # Judged as the variants are, which matters where there is no test set.
        given = (development.spec, sets_of(development), split, explained, development.model)
        if not (main := skips.run("Sensitivity analyses", refit_and_validate, *given)):
            return []
        advance(1)
        tasks = (
            (
                plan.name,
                refit_and_validate,
                plan.spec,
                _lean(plan.sets, plan.spec),
                split,
                explained,
            )
            for plan in plans
        )
        for plan, result in zip(plans, in_parallel(run_or_skip, tasks), strict=True):
            if refit := skips.keep(result):
                found.append(_variant(plan, refit, main, settings, skips))
            advance(1)
    return found


def timing(development: Development, settings: Validation, others: OtherTables) -> Timing:
    own = variations.common_patients(sets_of(development), [others.other_timing])
    spec, dataset = development.spec, development.dataset
    published = dataset if dataset.provenance.has_late_values else others.other_timing[DEVELOPMENT]
    passed_over = []
    if published is not dataset:
        # A model chosen without the future has passed over the very columns that gain from it.
        candidates = (item.name for item in development.cleaning.candidates)
        passed_over = [n for n in candidates if published.column(n).known == "after_window"]
    known = spec.adding(passed_over).without(others.published_predictors)
    late = known.adding([name for name in others.published_predictors if name in published.frame])
    other = variations.with_predictors_from(own, others.other_timing, late.columns)
    arms = [(late, own), (known, other)] if published is dataset else [(late, other), (known, own)]
    explained = settings.shap_patients // _SHARE_OF_SHAP_PATIENTS
    tasks = ((each, _lean(sets, each), development.split, explained) for each, sets in arms)
    with progress("Refitting with features timed as published, and as known at the time"):
        as_published, as_known = in_parallel(refit_and_validate, tasks)
    results = []
    for name in (name for name in as_known.scored if name in as_published.scored):
        first, second = paired(as_published.scored[name], as_known.scored[name])
        if has_both_outcomes(own, name, first):
            one, two = (ranking_of(scored_rows(own, name, each)) for each in (first, second))
            gain = compare_aucs(one, two)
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


def _lean(sets: Sets, spec: ModelSpec) -> Sets:
    return {name: dataset.only(spec.columns) for name, dataset in sets.items()}


def _plans(
    development: Development, settings: Validation, others: OtherTables, skips: SkipLog
) -> list[_Plan]:
    wanted, spec, sets = settings.sensitivity, development.spec, sets_of(development)
    plans = []
    if wanted.windows:
        tables = [others.windows.get(hours, {}) for hours in wanted.windows]
        if common := skips.run("Other windows", variations.common_patients, sets, tables):
            # A predictor that no window bounds, such as the length of stay, belongs to none.
            role = development.dataset.column
            bounded = spec.without([n for n in spec.columns if role(n).role != "feature"])
            for hours, table in zip(wanted.windows, tables, strict=True):
                changed = variations.with_predictors_from(common, table, bounded.columns)
                plans.append(_Plan("window", f"First {hours} h", bounded, changed))
    for outcome in wanted.outcomes:
        if outcome.column in spec.columns:
            skips.skip(outcome.name, f"{outcome.column} is one of the model's predictors.")
        elif other := skips.run(outcome.name, variations.with_outcome, sets, outcome):
            plans.append(_Plan("outcome", outcome.name, spec, other))
    for restriction in wanted.restrictions:
        if fewer := skips.run(restriction.name, variations.restricted, sets, restriction):
            plans.append(_Plan("restriction", restriction.name, spec, fewer))
    if wanted.short_stays and (
        more := skips.run(_SHORT_STAYS, variations.with_short_stays, sets, others.all_stays)
    ):
        plans.append(_Plan("restriction", _SHORT_STAYS, spec, more))
    plans += [_Plan("restriction", name, spec, own) for name, own in others.other_cohorts.items()]
    for method in wanted.imputations:
        if other_spec := skips.run(_IMPUTATIONS[method], _imputing, development, method):
            plans.append(_Plan("imputation", _IMPUTATIONS[method], other_spec, sets))
    return plans


def _imputing(development: Development, method: ImputationMethod) -> ModelSpec:
    spec = development.spec
    inputs, sets = development.model.inputs, sets_of(development).values()
    if not any(np.isnan(encode(inputs, dataset.frame)).any() for dataset in sets):
        raise CohortwiseError("No predictor has a missing value.")
    imputation = spec.imputation.model_copy(update={"method": method})
    return spec.varied(lambda each: replace(each, imputation=imputation))


def _variant(
    plan: _Plan, refit: Refit, main: Refit, settings: Validation, skips: SkipLog
) -> Variant:
    results = []
    for name in main.scored:
        analysis = plan.name if name == INTERNAL else f"{plan.name} ({name})"
        if name not in refit.scored:
            skips.skip(analysis, "The set lacks a column or a table that this needs.")
            continue
        scored = refit.scored[name]
        ours, theirs = paired(scored, main.scored[name])
        if not has_both_outcomes(plan.sets, name, ours):
            skips.skip(analysis, "Too few patients with each outcome are left to judge.")
            continue
        whole = scored_rows(plan.sets, name, scored)
        reference = ranking_of(scored_rows(plan.sets, name, theirs))
        gap = compare_aucs(ranking_of(scored_rows(plan.sets, name, ours)), reference)
        own = evaluate_group(plan.name, whole, settings.min_events)
        excess = excess_variance(refit.apparent_auc, own.auc) * (name == INTERNAL)
        results.append(widened(VariantResult(name, own, reference.auc(), gap), excess, own.n))
    ranking = rank_agreement(main.importance, refit.importance)
    return Variant(plan.kind, plan.name, refit.n_train, results, refit.importance, ranking)
