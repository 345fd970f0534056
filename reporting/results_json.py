"""The keys of a study's results.json."""

from typing import Any

from cohortwise.common.formats import RESULTS_VERSION
from cohortwise.modeling.data.set_names import DEVELOPMENT, TEST
from cohortwise.modeling.prediction.results import StudyResults
from cohortwise.reporting.disclosure import is_stored


def results_json(results: StudyResults) -> dict[str, Any]:
    development, evidence = results.development, results.evidence
    comparison, model = development.comparison, development.model
    return {
        "format_version": RESULTS_VERSION,
        "synthetic": results.synthetic,
        "effort": results.run.effort,
        "as_published": development.sets[DEVELOPMENT].provenance.as_published,
        "conventions": development.sets[DEVELOPMENT].provenance.in_force,
        "after_window": results.after_window,
        "caveats": {each.name: each.provenance.caveats for each in development.databases},
        "outcome": model.outcome,
        "outcome_label": model.outcome_label,
        "selected": model.names,
        "model": model.algorithm,
        "parameters": model.parameters,
        "threshold": model.threshold,
        "cv_auc": results.cv_auc,
        "internal_validation": "test set" if TEST in development.sets else "cross-validation",
        **{name: each for name, each in vars(evidence).items() if is_stored(evidence, name)},
        "comparison": comparison.summary.rename_axis("algorithm").reset_index(),
        "pairwise": comparison.pairwise,
        "equation": development.equation,
        "follow_up": development.model.follow_up,
        "hazard_shares": development.hazard_shares,
        "coefficients": development.odds_ratios.table,
        "coefficients_note": development.odds_ratios.withheld,
        "sample_size": development.description.sample_size,
        "dropped": development.cleaning.dropped,
        "notes": [*results.notes, *development.notes],
        "study": results.study,
        "run": results.run,
    }
