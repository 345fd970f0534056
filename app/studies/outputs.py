"""What a study writes, beside the report and the saved models."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from cohortwise.common.formats import RESULTS_VERSION
from cohortwise.modeling.data.set_names import INTERNAL
from cohortwise.modeling.equation import equation_of
from cohortwise.modeling.prediction.results import StudyResults


def write_predictions(results: StudyResults, folder: Path) -> None:
    """Parquet, which keeps ids as written and which no spreadsheet takes for formulas."""
    development = results.development
    sets = {INTERNAL: development.internal, **development.external}
    frames = []
    for name, risks in results.evidence.predictions.items():
        dataset = sets[name].dataset
        row = "stay_id" if "stay_id" in dataset.frame else "row"
        ids = {"patient_id": dataset.patient, "site": dataset.site}
        about = {label: dataset.frame[column] for label, column in ids.items() if column}
        key = dataset.frame["stay_id"] if row == "stay_id" else dataset.frame.index + 1
        frames.append(pd.DataFrame({"set": name, row: key, **about}, risks.index).join(risks))
    pd.concat(frames).to_parquet(folder / "predictions.parquet", index=False)


def results_json(results: StudyResults) -> dict[str, Any]:
    development, evidence = results.development, results.evidence
    comparison, model = development.comparison, development.model
    equation = equation_of(model)
    analyses = {
        each.name: getattr(evidence, each.name)
        for each in fields(evidence)
        if each.name not in ("internal", "external", "predictions")
    }
    return {
        "format_version": RESULTS_VERSION,
        "synthetic": results.synthetic,
        "effort": results.run.effort,
        "as_published": development.dataset.provenance.as_published,
        "after_window": results.after_window,
        "outcome": model.outcome,
        "outcome_label": model.outcome_label,
        "selected": model.names,
        "model": model.algorithm,
        "parameters": dict(model.parameters),
        "threshold": model.threshold,
        "cv_auc": development.cv_auc,
        "internal_validation": "cross-validation" if development.test is None else "test set",
        "internal": evidence.internal,
        "external": evidence.external,
        "comparison": comparison.summary.rename_axis("algorithm").reset_index().to_dict("records"),
        "pairwise": comparison.pairwise.to_dict("records"),
        "equation": None if equation is None else equation.to_dict("records"),
        "coefficients": development.odds_ratios.table.to_dict("records"),
        "coefficients_note": development.odds_ratios.withheld,
        "sample_size": development.description.sample_size,
        "dropped": dict(development.cleaning.dropped),
        **analyses,
        "notes": [*results.notes, *development.notes],
        "study": results.study,
        "run": results.run,
    }
