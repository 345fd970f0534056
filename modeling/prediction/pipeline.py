"""Model development from end to end: clean, split, impute, select, compare and fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress, say, warn
from cohortwise.modeling.algorithms.base import Algorithm
from cohortwise.modeling.algorithms.catalog import algorithms_of, plain_regression
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.data.inputs import encode, levels_of
from cohortwise.modeling.data.set_names import DEVELOPMENT, TEST, TRAINING
from cohortwise.modeling.data.splitting import SAMPLED_ROWS
from cohortwise.modeling.data.training_rows import TrainingRows, training_positions
from cohortwise.modeling.execution.stages import Stages
from cohortwise.modeling.imputation import fitting
from cohortwise.modeling.prediction.comparison import outer_loop, search
from cohortwise.modeling.prediction.comparison.tables import choose_threshold
from cohortwise.modeling.prediction.description import describe, describe_effects
from cohortwise.modeling.prediction.development import Development, Selection
from cohortwise.modeling.prediction.imputation_checks import check_imputation
from cohortwise.modeling.prediction.preparation import Prepared, prepare
from cohortwise.modeling.prediction.procedure import Procedure
from cohortwise.modeling.prediction.selection_summary import summarise
from cohortwise.modeling.prediction.specification import ModelSpec, for_external, refit
from cohortwise.modeling.privacy.patients import least_rows
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.selection import protocol
from cohortwise.modeling.settings.study import Effort, ImputationSettings, Study

IMPUTING = "Imputing the candidates"
IMPUTING_SELECTED = "Fitting the final imputation and the plain regression"


def develop(
    study: Study,
    dataset: Dataset,
    externals: Sequence[Dataset] = (),
    effort: Effort = "full",
    *,
    classifiers: Mapping[str, Any] | None = None,
    stages: Stages | None = None,
) -> Development:
    """Develop a model on `dataset`. Test and external rows are only ever scored.

    `classifiers` are scikit-learn classifiers by name, which the study's algorithms may list.
    """
    study = study.for_its_outcome()
    known = algorithms_of(study, effort, classifiers)
    with threadpool_limits(1):
        prepared = prepare(study.at_effort(effort), dataset, externals)
        for name in study.comparison.grids:
            search.check_grid(known[name], prepared.training.observed)
        say(prepared.summary())
        for note in prepared.notes:
            warn(note)
        leaf = least_rows(prepared.training.patients)
        known = {name: replace(each, least_leaf=leaf) for name, each in known.items()}
        return _develop(prepared, known, stages or Stages())


def _develop(prepared: Prepared, known: Mapping[str, Algorithm], stages: Stages) -> Development:
    study, training, candidates = prepared.study, prepared.training, prepared.cleaning.candidates
    algorithms = [known[name] for name in study.comparison.algorithms]

    procedure = _procedure(prepared, known, stages)
    everything = np.arange(len(candidates))
    rows = procedure.rows.part(training_positions(prepared.dataset, prepared.split), everything)
    pairs = outer_loop.OuterPairs.draw(study, training, prepared.split)
    selection, columns, in_folds = _select(prepared, rows, pairs, known, stages)
    validation = outer_loop.cross_validate(study, algorithms, rows, pairs, columns, stages)

    spec = replace(procedure.plain, predictors=selection.selected)
    narrow = training.only(selection.selected)
    reference = stages.run(IMPUTING_SELECTED, refit, spec, narrow)
    models = outer_loop.refit_all(validation, algorithms, spec, narrow, reference, stages)

    with progress("Scoring each algorithm, and describing the patients"):
        scored = _completed_sets(prepared, spec, reference)
        comparison = outer_loop.compare(validation, models, scored)
        chosen = comparison.chosen
        model = models[chosen]
        risks = {
            name: model.risks_of(scored[name][1]).mean(0) for name in scored.keys() - {TRAINING}
        }
        description = describe(prepared, model)
        reference_risks = search.plain_out_of_fold(
            spec.algorithm, rows, pairs.folds[: study.comparison.folds], columns
        )
    leaders = comparison.chosen_in_folds[: study.comparison.folds]
    if prepared.test is None:
        risk, flagged = validation.out_of_fold(leaders)
        internal = Scored(training, risk, flagged if study.threshold.rule == "youden" else None)
        fold_specs = tuple(
            procedure.spec(columns[number], name, validation.parameters(name, number))
            for number, name in enumerate(leaders)
        )
    else:
        internal, fold_specs = Scored(prepared.test, risks[TEST]), ()
    platt_scaled = tuple(each.name for each in algorithms if each.platt)
    sets = {DEVELOPMENT: prepared.dataset, TRAINING: training, TEST: prepared.test}
    sets |= {each.name: each for each in prepared.externals}
    return Development(
        study=study,
        dataset=prepared.dataset,
        training=training,
        test=prepared.test,
        sets={name: each.summary() for name, each in sets.items() if each is not None},
        split=prepared.split,
        cleaning=prepared.cleaning,
        imputation=check_imputation(candidates, encode(candidates, training.frame), rows.sets[0]),
        selection=selection,
        comparison=replace(comparison, selected_in_folds=in_folds, platt_scaled=platt_scaled),
        spec=replace(
            spec,
            algorithm=known[chosen],
            parameters=model.parameters,
            threshold=model.threshold,
            folds=fold_specs,
        ),
        model=model,
        equation=model.equation,
        hazard_shares=model.hazard_shares,
        reference=replace(
            reference, threshold=choose_threshold(study.threshold, rows.outcome, reference_risks)
        ),
        procedure=procedure,
        odds_ratios=describe_effects(prepared, model.inputs, stages),
        internal=internal,
        external={each.name: Scored(each, risks[each.name]) for each in prepared.externals},
        description=description,
        labels={name: training.column(name).label for name in training.frame.columns}
        | protocol.LABELS
        | {name: algorithm.label for name, algorithm in known.items()},
        notes=(*prepared.notes, *_notes(prepared, algorithms, columns)),
    )


def _procedure(prepared: Prepared, known: Mapping[str, Algorithm], stages: Stages) -> Procedure:
    study, dataset, candidates = prepared.study, prepared.dataset, prepared.cleaning.candidates
    codes, levels = encode(candidates, dataset.frame), levels_of(candidates)
    training = training_positions(dataset, prepared.split)
    sets = stages.run(IMPUTING, _completed, codes, training, levels, study.imputation, study.seed)
    plain = ModelSpec(
        predictors=tuple(item.name for item in candidates),
        algorithm=plain_regression(study),
        categorical=prepared.categorical,
        cleaning=study.cleaning,
        imputation=study.imputation,
        seed=study.seed,
    )
    rows = TrainingRows(sets, levels, dataset.observed, dataset.patients, np.isnan(codes))
    return Procedure(study, known, plain, dataset.only(plain.predictors), rows)


def _completed(
    codes: Floats, training: Ints, levels: Ints, settings: ImputationSettings, seed: int
) -> tuple[Floats, ...]:
    imputation = fitting.fit_imputation(codes[training], levels, settings, seed, for_new_rows=False)
    return tuple(imputation.complete(codes))


def _select(
    prepared: Prepared,
    rows: TrainingRows,
    pairs: outer_loop.OuterPairs,
    algorithms: Mapping[str, Algorithm],
    stages: Stages,
) -> tuple[Selection, list[Ints], "pd.Series[float] | None"]:
    """The selection, the columns for each outer pair, and how often the pairs chose each."""
    study, candidates = prepared.study, prepared.cleaning.candidates
    names = tuple(item.name for item in candidates)
    if not protocol.is_active(study.selection):
        return Selection(names), [np.arange(len(names))] * len(pairs.all), None
    once = not study.selection.nested
    fold_rows = [] if once else [fitted for fitted, _ in pairs.all]
    forced = np.isin(names, study.selection.forced)
    whole, *others = protocol.select(
        rows, fold_rows, study.selection, forced, algorithms, study.seed, stages
    )
    if not whole.kept.any():
        steps = "; ".join(f"{step}: {left}" for step, left in whole.steps)
        raise CohortwiseError(
            f"No predictor survived selection ({steps}). The candidates may say nothing about "
            f"{prepared.dataset.outcome}, or there may be too few patients to tell. Loosen the "
            "study's [selection], or force predictors that are known to matter."
        )
    selection = summarise(whole, candidates)
    if once:
        return selection, [whole.columns] * len(pairs.all), None
    shares: Floats = np.mean([choice.kept for choice in others[: len(pairs.folds)]], axis=0)
    return selection, [choice.columns for choice in others], pd.Series(shares, list(names))


def _completed_sets(
    prepared: Prepared, spec: ModelSpec, model: RiskModel
) -> dict[str, tuple[Dataset, list[Floats]]]:
    internal = {TRAINING: prepared.training, TEST: prepared.test}
    return {
        name: (each, model.completed(each.frame))
        for name, each in internal.items()
        if each is not None
    } | {
        each.name: (each, for_external(model, spec, each).completed(each.frame))
        for each in prepared.externals
    }


def _notes(
    prepared: Prepared, algorithms: Sequence[Algorithm], columns: Sequence[Ints]
) -> list[str]:
    count = len(prepared.training)
    notes = [
        f"{each.label} was fitted on a stratified sample of {each.most_rows:,} of the {count:,} "
        "training rows, because its cost outgrows a larger table."
        for each in algorithms
        if each.most_rows and count > each.most_rows
    ]
    if count > SAMPLED_ROWS:
        notes.append(
            f"Grid searches, and any chained imputation, Boruta or SHAP-guided reduction, learned "
            f"from a sample of {SAMPLED_ROWS:,} of the {count:,} training rows."
        )
    if empty := sum(not kept.size for kept in columns):
        notes.append(
            f"No predictor survived selection in {empty} of the {len(columns)} outer folds, whose "
            "patients were all given the event rate as their risk."
        )
    if not prepared.study.selection.nested and protocol.is_active(prepared.study.selection):
        notes.append(
            "Predictors were selected once on all training rows, as papers often do, which makes "
            "the cross-validated figures too good."
        )
    return notes
