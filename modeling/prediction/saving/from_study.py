"""Saving a finished study's model."""

import math
from dataclasses import replace
from pathlib import Path

from cohortwise.modeling.checks.shift import spreads_of
from cohortwise.modeling.data.overlap import row_marks
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.modeling.prediction.saving.checksums import checksums
from cohortwise.modeling.prediction.saving.saved_model import Origin, SavedModel
from cohortwise.modeling.prediction.saving.sending import save_both
from cohortwise.modeling.privacy.patients import least_rows
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.validation.subgroups import subgroups_for


def save_study_models(results: StudyResults, private: Path) -> tuple[str, ...]:
    """Write `model/` and `model_to_send/`. Returns what the user should be told of them."""
    development = results.development
    fitted = {
        f"{name}, {method}": found
        for name, external in results.evidence.external.items()
        for method, found in external.recalibrations.items()
    }
    maps = {name: found.map for name, found in fitted.items()}
    chosen = replace(
        _saved(results, replace(development.model, recalibrations=maps)),
        thresholds={name: found.threshold for name, found in fitted.items()},
    )
    if not development.model.adapter.can_save(development.model.classifiers[0]):
        reference = _reference(results, "cannot be loaded without running code")
        save_both(reference, reference, private)
        return (f"The saved model is not the reported one. {reference.notes[-1]}",)
    if chosen.can_be_sent:
        save_both(chosen, chosen, private)
        return ()
    reference = _reference(results, "may hold patients' rows")
    save_both(chosen, reference, private)
    return (f"model_to_send is not the reported model. {reference.notes[-1]}",)


def _reference(results: StudyResults, cause: str) -> SavedModel:
    development = results.development
    saved = _saved(results, development.reference)
    label, kind = development.spec.algorithm.label, development.reference.algorithm
    note = f"It is the {kind} reference model, because the chosen model ({label}) {cause}."
    return replace(saved, origin=replace(saved.origin, internal_auc=()), notes=(*saved.notes, note))


def _saved(results: StudyResults, model: RiskModel) -> SavedModel:
    training, event = results.development.training, results.study.data.event
    dataset, notes = results.development.dataset, []
    if model.provenance.synthetic:
        notes.append("It was developed on synthetic data, and says nothing of real patients.")
    if results.after_window:
        late = ", ".join(results.after_window)
        notes.append(f"It uses predictors that are not known when the window ends: {late}.")
    subgroups = subgroups_for(results.study.validation, training)
    described, auc = results.development.description.characteristics, results.evidence.internal.auc
    named = [*described.names, dataset.outcome, *(each.column for each in subgroups)]
    named += filter(None, [training.site])
    return SavedModel(
        model=model,
        origin=Origin(
            study=results.study.name,
            created=results.run.finished,
            versions=results.run.versions,
            effort=results.run.effort,
            event=None if event is None else str(event),
            patient=training.patient,
            site=training.site,
            subgroups=subgroups,
            threshold_rule=results.study.threshold.rule,
            outcome_revision=dataset.column(dataset.outcome).revision,
            min_count=results.study.privacy.min_count,
            least_rows=least_rows(training.patients),
            checksums=checksums(model.inputs, dataset),
            title=results.study.title,
            calculator=results.study.calculator,
            figures=results.study.figures.model_copy(update={"each": {}}),
            characteristics=replace(described, columns={n: dataset.column(n) for n in named}),
            internal_auc=tuple(filter(math.isfinite, (auc.estimate, *auc.interval))),
        ),
        marks=row_marks(model.inputs, dataset),
        spreads=spreads_of(model.inputs, training.frame, training.patients),
        backgrounds=Explainer.against(model, training.frame).backgrounds,
        holds_patients=True,
        notes=tuple(notes),
    )
