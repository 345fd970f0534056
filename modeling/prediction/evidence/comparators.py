"""The model against simpler ones: named columns, scores alone, and itself without a block."""

from dataclasses import replace
from typing import Any

import pandas as pd
from scipy.special import logit

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress
from cohortwise.modeling.checks.candidates import matching
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.data.splitting import Split
from cohortwise.modeling.execution.workers import in_parallel
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.prediction.evidence.refits import (
    Refit,
    Sets,
    has_both_outcomes,
    paired,
    refit_and_validate,
    sets_of,
)
from cohortwise.modeling.prediction.specification import ModelSpec
from cohortwise.modeling.settings.validation import Comparator, Validation
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.statistics.reclassification import reclassification
from cohortwise.modeling.statistics.thresholds import (
    TABLE_THRESHOLDS,
    decision_curve,
    net_benefit_difference,
)
from cohortwise.modeling.validation.groups import evaluate_group, ranking_of, scored_rows
from cohortwise.modeling.validation.out_of_fold import widened, widened_alone
from cohortwise.modeling.validation.results import BenefitGain, Comparison, Skipped
from cohortwise.modeling.validation.skipping import SkipLog, run_or_skip
from cohortwise.modeling.validation.subgroups import column_of

_EXTERNAL_FOLDS = 5
_LEAST_RISK = 1e-4
_GAIN_THRESHOLDS = TABLE_THRESHOLDS[:10]

Risks = dict[str, pd.DataFrame]


def compare(
    development: Development, settings: Validation, risks: Risks, skips: SkipLog, excess: float
) -> list[Comparison]:
    """The model against each comparator.

    `risks` are the model's own, as in `Evidence.predictions`, and `excess` is its `excess_variance`
    in the internal set.
    """
    labels = development.dataset.column
    recorded = [n for n in development.dataset.columns if labels(n).role == "comparator"]
    named = (name for name in settings.scores if name not in recorded)
    scores = [Comparator(name=labels(name).label, columns=(name,)) for name in named]
    sets, threshold = sets_of(development), development.model.threshold
    tasks: list[tuple[Any, ...]] = []
    for comparator in (*scores, *settings.comparators):
        analysis = f"Comparison with {comparator.name}"
        if spec := skips.run(analysis, _spec, development, comparator):
            lean = {name: dataset.only(spec.columns) for name, dataset in sets.items()}
            given = comparator, spec, lean, development.split, risks, excess, threshold
            tasks.append((analysis, _compare, *given))
    for column in recorded:
        analysis, count = f"Comparison with {labels(column).label}", len(tasks)
        for name in risks:
            if part := _having(development, name, column):
                comparator = Comparator(name=labels(column).label, columns=(column,))
                spec = replace(_spec(replace(development, dataset=part), comparator), folds=())
                own = name, risks[name], excess * (name == INTERNAL), threshold
                tasks.append((f"{analysis} ({name})", _within_set, comparator, spec, part, *own))
        if column in settings.scores and len(tasks) == count:
            skips.skip(analysis, "No set has it: its database, or a window this short, has none.")
    found: list[Comparison] = []
    if tasks:
        with progress("Fitting the comparators", len(tasks)) as advance:
            for results in in_parallel(run_or_skip, tasks):
                found += filter(None, map(skips.keep, skips.keep(results) or []))
                advance(1)
    return found


def _spec(development: Development, comparator: Comparator) -> ModelSpec:
    chosen, dataset = development.spec, development.dataset
    if comparator.without:
        left_out = matching(comparator.without, chosen.predictors)
        if len(left_out) in (0, len(chosen.predictors)):
            left = "is not" if left_out else "is"
            raise CohortwiseError(f"None of the model's predictors {left} among those left out.")
        spec = chosen.without(matching(comparator.without, chosen.columns))
    else:
        for name in comparator.columns:
            column_of(dataset, name)
            if (
                name in replace(dataset, site=None, period=None).roles
                or dataset.column(name).role != "feature"
            ):
                raise CohortwiseError(f"{name} is not a predictor, but an outcome or identifier.")
        spec = chosen.varied(lambda each: replace(each, predictors=comparator.columns))
    if comparator.algorithm == "chosen":
        return spec
    plain = development.procedure.plain.algorithm
    return spec.varied(lambda each: replace(each, algorithm=plain, parameters={}))


def _compare(
    comparator: Comparator,
    spec: ModelSpec,
    sets: Sets,
    split: Split,
    risks: Risks,
    excess: float,
    threshold: float,
) -> list[Comparison | Skipped]:
    refit = refit_and_validate(spec, sets, split, explained=0)

    def against(name: str, fitted: str, theirs: pd.DataFrame) -> Comparison:
        ours, theirs = paired(risks[name], theirs)
        if not has_both_outcomes(sets, name, ours):
            raise CohortwiseError("Too few patients have each outcome.")
        both = scored_rows(sets, name, ours), scored_rows(sets, name, theirs)
        return _comparison(comparator.name, spec, fitted, name, *both, threshold)

    def as_developed(name: str) -> Comparison:
        if name not in refit.scored:
            raise CohortwiseError("The set lacks one of the comparator's columns.")
        found = against(name, "on the training set", refit.scored[name])
        if name != INTERNAL:
            return found
        both = widened(found, excess, found.performance.n)
        own = widened_alone(found.performance, refit.apparent_auc)
        return replace(both, performance=own)

    def refitted(name: str) -> Comparison:
        fitted = f"within the set, by {_EXTERNAL_FOLDS}-fold cross-validation"
        local = _cross_validated(spec, sets[name])
        found = against(name, fitted, local.scored[INTERNAL])
        own, moved = widened_alone(found.performance, local.apparent_auc), found.reclassification
        return replace(found, performance=own, reclassification=moved and moved.without_intervals())

    title = f"Comparison with {comparator.name}"
    found = [run_or_skip(f"{title} ({name})", as_developed, name) for name in risks]
    if comparator.refit_externally:
        external = (name for name in sets if name != DEVELOPMENT)
        found += [run_or_skip(f"{title}, refitted ({name})", refitted, name) for name in external]
    return found


def _having(development: Development, name: str, column: str) -> Dataset | None:
    """The set's rows that have a score which its database recorded. It is never imputed."""
    dataset = (development.internal if name == INTERNAL else development.external[name]).dataset
    if column not in dataset.frame or dataset.frame[column].isna().all():
        return None
    part = dataset.take(dataset.frame[column].notna().to_numpy()).only([column])
    values = part.frame[column]
    if values.between(0, 1).all() and values.nunique() > 2:  # a risk
        values = logit(values.clip(_LEAST_RISK, 1 - _LEAST_RISK))
    columns = {**part.columns, column: replace(part.column(column), role="feature")}
    return replace(part, frame=part.frame.assign(**{column: values}), columns=columns)


def _within_set(
    comparator: Comparator,
    spec: ModelSpec,
    part: Dataset,
    name: str,
    risks: pd.DataFrame,
    excess: float,
    threshold: float,
) -> list[Comparison | Skipped]:
    """Such a score may be in one set alone, so it is fitted to the outcome there."""
    split = Split.draw(part, 0, _EXTERNAL_FOLDS, spec.seed)
    own = {DEVELOPMENT: part}, split, {INTERNAL: risks}
    (found,) = _compare(comparator, spec, *own, excess, threshold)
    if isinstance(found, Skipped):
        return [found]
    in_part, moved = len(part) < len(risks), found.reclassification
    return [
        replace(
            found,
            name=found.name + ", in those who have it" * in_part,
            set=name,
            fitted=f"within the set, by {_EXTERNAL_FOLDS}-fold cross-validation",
            reclassification=moved and moved.without_intervals(),
            in_part=in_part,
        )
    ]


def _cross_validated(spec: ModelSpec, dataset: Dataset) -> Refit:
    for name in spec.predictors:
        column_of(dataset, name)
    split = Split.draw(dataset, 0, _EXTERNAL_FOLDS, spec.seed)
    return refit_and_validate(replace(spec, folds=()), {DEVELOPMENT: dataset}, split, explained=0)


def _comparison(
    name: str,
    spec: ModelSpec,
    fitted: str,
    set_name: str,
    ours: Scored,
    theirs: Scored,
    threshold: float,
) -> Comparison:
    model, rival = ranking_of(ours), ranking_of(theirs)
    return Comparison(
        name=name,
        columns=list(spec.predictors),
        fitted=fitted,
        set=set_name,
        model_auc=model.auc(),
        performance=evaluate_group(name, theirs),
        auc_difference=compare_aucs(model, rival),
        net_benefit=[
            BenefitGain(each, net_benefit_difference(model, theirs.risk, each))
            for each in _GAIN_THRESHOLDS
        ],
        reclassification=reclassification(model, theirs.risk, threshold),
        roc=rival.roc_curve(),
        decision=decision_curve(rival),
    )
