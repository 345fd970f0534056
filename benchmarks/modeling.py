"""Time cohortwise on the protocol of modeling_baseline.py, and print the same JSON.

    python benchmarks/modeling.py physionet2012.csv.gz

The rows, columns, counts and grids are the baseline's, and selection is done once, as it is there.
`compare` takes in everything after selection, including work that the baseline does not do.
"""

import argparse
import json
import time
from pathlib import Path

import pandas as pd

from cohortwise.common.resources import resources
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.execution.stages import Stages
from cohortwise.modeling.execution.workers import workers
from cohortwise.modeling.prediction.pipeline import IMPUTING, IMPUTING_SELECTED, develop
from cohortwise.modeling.selection.protocol import stage_of
from cohortwise.modeling.settings.study import Study

CANDIDATES = 55
OUTCOME = "In-hospital_death"
NOT_PREDICTORS = [OUTCOME, "recordid", "Length_of_stay", "Survival", "SAPS-I", "SOFA", "set"]
BASELINE_NAMES = {"decision_tree": "tree", "neural_network": "mlp"}
BOOSTED = {"n_estimators": [100, 300], "max_depth": [3, 5], "learning_rate": [0.03, 0.1]}
GRIDS = {
    "logistic": {"C": [0.01, 0.1, 1, 10]},
    "random_forest": {"n_estimators": [100, 300], "max_depth": [4, 8]},
    "svm": {"C": [0.1, 1, 10]},
    "knn": {"n_neighbors": [15, 31, 63]},
    "decision_tree": {"max_depth": [3, 5, 7]},
    "neural_network": {"hidden_layer_sizes": [[32], [64, 32]]},
    "xgboost": BOOSTED,
    "lightgbm": BOOSTED,
    "catboost": BOOSTED,
}
PROTOCOL = {
    "split": {"test_fraction": 0},
    "imputation": {"method": "forest", "rounds": 2, "trees": 100},
    "selection": {
        "methods": ["elastic_net", "boruta"],
        "l1_ratios": [0.1, 0.5, 1.0],
        "penalties": 10,
        "folds": 10,
        "boruta_iterations": 100,
        "boruta_trees": 200,
        "keep": 8,
    },
    "comparison": {
        "algorithms": list(GRIDS),
        "folds": 5,
        "inner_folds": 5,
        "search_by": "auc",
        "grids": GRIDS,
    },
}


def measure(file: Path, jobs: int, predictors: list[str] | None) -> dict[str, object]:
    table = pd.read_csv(file)
    a, b = table[table["set"] == "a"], table[table["set"] == "b"]
    missing = a.drop(columns=[*NOT_PREDICTORS, "icu_type"]).isna().mean()
    columns = [*(predictors or missing.index[missing <= 0.3][:CANDIDATES]), OUTCOME]
    protocol = PROTOCOL | {"selection": {}} if predictors else PROTOCOL
    training = Dataset("a", a[columns], OUTCOME)
    stages = Stages()
    started = time.perf_counter()
    with workers(resources(jobs), int(table.memory_usage().sum())):
        study, external = (
            Study.model_validate(protocol).changed(selection={"nested": False}),
            Dataset("b", b[columns], OUTCOME),
        )
        development = develop(study, training, [external], stages=stages)
    total = time.perf_counter() - started
    seconds = {
        "impute": stages.seconds[IMPUTING] + stages.seconds[IMPUTING_SELECTED],
        "elastic_net_ranks": stages.seconds[stage_of("elastic_net")],
        "boruta_ranks": stages.seconds[stage_of("boruta")],
    }
    seconds["compare"] = total - sum(seconds.values())
    comparison = development.comparison
    on_b = pd.Series({name: each.auc.estimate for name, each in comparison.results["b"].items()})
    return {
        "seconds": {stage: round(spent, 1) for stage, spent in seconds.items()},
        "total_s": round(total, 1),
        "kept": list(development.selection.selected),
        "auc": {
            BASELINE_NAMES.get(name, name): {
                "nested_cv": round(comparison.summary["cv_auc"][name], 4),
                "test": round(on_b[name], 4),
            }
            for name in GRIDS
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--predictors", nargs="+", help="these, in place of a selection")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.table, arguments.jobs, arguments.predictors), indent=1))
