"""Every algorithm cross-validated, refitted and scored. Only out-of-fold risks choose anything."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.base import Algorithm
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.comparison import tables
from cohortwise.modeling.comparison.search import Search, final_model, outer_risks
from cohortwise.modeling.dataset import Dataset
from cohortwise.modeling.development import OUT_OF_FOLD, TRAINING, Comparison
from cohortwise.modeling.inputs import levels_of
from cohortwise.modeling.recipe import Recipe
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.splitting import Pair, Split, folds, hold_out
from cohortwise.modeling.stages import Stages
from cohortwise.modeling.statistics.discrimination import auc
from cohortwise.modeling.study import Study
from cohortwise.modeling.training import TrainingRows
from cohortwise.modeling.workers import in_parallel

CROSS_VALIDATING = "Comparing algorithms by nested cross-validation"
REFITTING = "Tuning and fitting each algorithm on all training rows"
_USUAL_HOLD_OUT = 0.3


@dataclass(frozen=True)
class OuterPairs:
    """The outer folds of every repeat, in order, and then the repeated splits."""

    folds: list[Pair]
    splits: list[Pair]

    @classmethod
    def draw(cls, study: Study, training: Dataset, split: Split) -> "OuterPairs":
        settings, y, patients = study.comparison, training.y, training.patients
        pairs = folds(y, patients, settings.folds, study.seed, settings.repeats)
        if not split.test_fraction:
            pairs[: settings.folds] = split.pairs(training)
        fraction = split.test_fraction or _USUAL_HOLD_OUT
        seeds = study.seed + settings.repeats + np.arange(settings.splits)
        return cls(pairs, [hold_out(y, patients, fraction, int(seed)) for seed in seeds])

    @property
    def all(self) -> list[Pair]:
        return self.folds + self.splits


def cross_validate(
    study: Study,
    algorithms: Sequence[Algorithm],
    rows: TrainingRows,
    pairs: OuterPairs,
    columns: Sequence[Ints],
    stages: Stages,
) -> dict[str, list[Floats]]:
    """Each algorithm's risks for the held-out rows of each pair, from that pair's own columns."""
    search = _search(study, study.comparison.inner_folds, 1)
    tasks = [
        (algorithm, pair, kept)
        for pair, kept in zip(pairs.all, columns, strict=True)
        for algorithm in algorithms
    ]
    costs = [task[0].cost for task in tasks]
    risks = stages.map(CROSS_VALIDATING, outer_risks, (rows, search), tasks, costs)
    return {each.name: risks[n :: len(algorithms)] for n, each in enumerate(algorithms)}


def refit_all(
    study: Study,
    algorithms: Sequence[Algorithm],
    recipe: Recipe,
    training: Dataset,
    sibling: RiskModel,
    stages: Stages,
) -> dict[str, RiskModel]:
    search = _search(study, study.comparison.folds, study.comparison.search_repeats)
    first_set = sibling.completed(training.frame)[0]
    rows = TrainingRows((first_set,), levels_of(sibling.inputs), training.y, training.patients)
    slowest_first = sorted(algorithms, key=lambda algorithm: -algorithm.cost)
    tasks = [(replace(recipe, algorithm=algorithm),) for algorithm in slowest_first]
    costs = [algorithm.cost for algorithm in slowest_first]
    models = stages.map(REFITTING, final_model, (training, rows, search, sibling), tasks, costs)
    return {model.algorithm: model for model in models}


def compare(
    study: Study,
    training: Dataset,
    pairs: OuterPairs,
    held_out: Mapping[str, Sequence[Floats]],
    models: Mapping[str, RiskModel],
    sets: Mapping[str, tuple[Ints, list[Floats]]],
) -> Comparison:
    """`sets` has the outcomes and completed inputs of the training, test and external rows."""
    y, count = training.y, study.comparison.folds
    out_of_fold = {name: np.empty(len(y)) for name in held_out}
    for name, risks in held_out.items():
        for (_, rows), risk in zip(pairs.folds[:count], risks, strict=False):
            out_of_fold[name][rows] = risk
    thresholds = {n: tables.choose_threshold(study.threshold, y, r) for n, r in out_of_fold.items()}
    per_pair = pd.DataFrame(
        {"pair": number, "algorithm": name} | tables.metrics(y[rows], risk, thresholds[name])
        for name, risks in held_out.items()
        for number, ((_, rows), risk) in enumerate(zip(pairs.all, risks, strict=True))
    )
    pair = per_pair.pop("pair")
    in_folds = pair < len(pairs.folds)
    fold_scores = per_pair.assign(repeat=pair // count + 1, fold=pair % count + 1)[in_folds]
    splits = per_pair.assign(split=pair - len(pairs.folds) + 1)[~in_folds]
    aucs = {
        name: fold_scores["auc"][fold_scores["algorithm"] == name].to_numpy() for name in held_out
    }
    summary = tables.summary(aucs).assign(
        threshold=pd.Series(thresholds),
        settings=pd.Series({name: _in_words(model) for name, model in models.items()}),
    )

    keys = [(label, name) for label in sets for name in held_out]
    tasks = ((models[name], sets[label][1]) for label, name in keys)
    per_set = dict(zip(keys, in_parallel(RiskModel.risks_of, tasks), strict=True))
    outcomes = {TRAINING: y, OUT_OF_FOLD: y} | {label: each[0] for label, each in sets.items()}
    scored = {
        (label, name): out_of_fold[name] if label == OUT_OF_FOLD else per_set[label, name].mean(0)
        for label in outcomes
        for name in held_out
    }
    per_imputation = pd.DataFrame(
        {"set": label, "algorithm": name, "imputation": number}
        | {"auc": auc(outcomes[label], risk).estimate}
        for (label, name), risks in per_set.items()
        if len(risks) > 1
        for number, risk in enumerate(risks, start=1)
    )
    columns = ["algorithm", "repeat", "fold", "auc", "average_precision", "brier"]
    return Comparison(
        winner=summary.index[0],
        chosen=study.comparison.final or summary.index[0],
        summary=summary,
        fold_scores=fold_scores[columns].reset_index(drop=True),
        pairwise=tables.pairwise({name: aucs[name] for name in summary.index}, count),
        metrics=pd.DataFrame(
            {"set": label, "algorithm": name}
            | tables.metrics(outcomes[label], risk, thresholds[name])
            for (label, name), risk in scored.items()
        ),
        curves={
            label: {name: tables.curves(outcomes[label], scored[label, name]) for name in held_out}
            for label in outcomes
        },
        out_of_fold=pd.DataFrame(out_of_fold, training.frame.index),
        per_imputation=None if per_imputation.empty else per_imputation,
        splits=None if splits.empty else splits.reset_index(drop=True),
    )


def _search(study: Study, folds: int, repeats: int) -> Search:
    return Search(folds, repeats, study.comparison.search_by, study.cleaning.scaling, study.seed)


def _in_words(model: RiskModel) -> str:
    return ", ".join(f"{name} = {value}" for name, value in model.parameters.items())
