"""Cross-validation within the training years, which makes every choice among models."""

from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.fitting import MODIFIED, Outputs, Problem, calls_of, run_rounds
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS
from cohortwise.modeling.counts.panel import FOLDS, Settings
from cohortwise.modeling.counts.scores import Scores
from cohortwise.modeling.counts.split import Split


@dataclass(frozen=True)
class Chosen:
    classifiers: list[str]  # the two most accurate, the better first
    regression: str
    modified_regression: str
    best: str  # of those two


@dataclass(frozen=True)
class CrossValidation:
    chosen: Chosen
    occurrence: Outputs  # out of fold, for each training row
    estimates: Outputs
    occurrence_scores: dict[str, Scores]
    count_scores: dict[str, Scores]
    calls: Floats  # for every row of the panel: out of fold in training rows, and 0 elsewhere


def cross_validate(problem: Problem, split: Split, settings: Settings) -> CrossValidation:
    rounds = [(problem, *rows, settings.threshold, settings.seed) for rows in folds(split)]
    classified = list(run_rounds("Choosing the classifiers", classify_round, rounds))
    occurrence = out_of_fold(split, [scores for scores, _ in classified])
    by_class = problem.score_occurrence(split.train, occurrence, settings.threshold)
    classifiers = sorted(CLASSIFIERS, key=lambda n: (-by_class[n]["accuracy"], -by_class[n]["auc"]))
    calls = np.zeros((len(problem.count), 2))
    calls[split.train] = calls_of(occurrence, classifiers[:2])

    regressions = [(*rows, calls, settings.seed) for rows in folds(split)]
    regressed = run_rounds("Choosing the regressions", problem.regress, regressions)
    estimates = out_of_fold(split, [estimates for estimates, _ in regressed])
    estimates |= out_of_fold(split, [baselines for _, baselines in classified])
    by_count = problem.score_counts(split.train, estimates)

    def error(name: str) -> float:
        return by_count[name]["mse"]

    plain, modified = min(REGRESSORS, key=error), min((MODIFIED + n for n in REGRESSORS), key=error)
    chosen = Chosen(classifiers[:2], plain, modified, min(plain, modified, key=error))
    return CrossValidation(chosen, occurrence, estimates, by_class, by_count, calls)


def folds(split: Split) -> list[tuple[Ints, Ints]]:
    """The rows to fit on and the rows held out."""
    return [(split.train[split.fold != k], split.train[split.fold == k]) for k in range(FOLDS)]


def classify_round(
    problem: Problem, fit_rows: Ints, rows: Ints, threshold: int, seed: int
) -> tuple[Outputs, Outputs]:
    baselines = problem.baselines(fit_rows, rows)
    return problem.classify(fit_rows, rows, threshold, seed, baselines), baselines


def out_of_fold(split: Split, held_out: list[Outputs]) -> Outputs:
    back = np.argsort(np.argsort(split.fold, kind="stable"))
    return {name: np.concatenate([fold[name] for fold in held_out])[back] for name in held_out[0]}
