"""Occurrence under other thresholds, with the same features. It chooses nothing."""

from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.counts.choosing import classify_round
from cohortwise.modeling.counts.fitting import Problem, run_rounds
from cohortwise.modeling.counts.panel import Settings
from cohortwise.modeling.counts.scores import Scores
from cohortwise.modeling.counts.split import Split, has_both_classes


@dataclass(frozen=True)
class AtThreshold:
    threshold: int
    training_share: float  # of rows above the threshold
    test_share: float
    test: dict[str, Scores]  # by model; empty if too few training rows are on one side


def sweep(problem: Problem, split: Split, settings: Settings) -> list[AtThreshold]:
    thresholds = sorted({*settings.sweep, settings.threshold})
    rounds = [(problem, split, threshold, settings.seed) for threshold in thresholds]
    return list(run_rounds("Trying other thresholds", _at_threshold, rounds))


def _at_threshold(problem: Problem, split: Split, threshold: int, seed: int) -> AtThreshold:
    occurred = problem.count[split.train] > threshold
    later = problem.count[split.test]
    scores = {}
    if has_both_classes(occurred):
        outputs, _ = classify_round(problem, split.train, split.test, threshold, seed)
        scores = problem.score_occurrence(split.test, outputs, threshold)
    test_share = float((later[~np.isnan(later)] > threshold).mean())
    return AtThreshold(threshold, float(occurred.mean()), test_share, scores)
