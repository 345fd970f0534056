"""Every model refitted on random subsamples of the training rows, and tried on the test rows."""

from dataclasses import dataclass

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.choosing import Chosen, CrossValidation
from cohortwise.modeling.counts.fitting import Outputs, Problem, calls_of, run_rounds
from cohortwise.modeling.counts.panel import SUBSAMPLE_SHARE, SUBSAMPLES, Settings
from cohortwise.modeling.counts.scores import Scores
from cohortwise.modeling.counts.split import Split


@dataclass(frozen=True)
class SubsampleScores:
    """What one subsample's models scored, by "training", "test" or year, and then by model."""

    occurrence: dict[str, dict[str, Scores]]
    counts: dict[str, dict[str, Scores]]
    importance: Outputs


@dataclass(frozen=True)
class Subsamples:
    scores: list[SubsampleScores]
    occurrence: Outputs  # for each test row, the mean over subsamples
    estimates: Outputs
    draws: Outputs  # subsamples by test rows, of the two chosen regressions


def refit_on_subsamples(
    problem: Problem, split: Split, validation: CrossValidation, settings: Settings
) -> Subsamples:
    chosen, count = validation.chosen, SUBSAMPLES[settings.effort]
    rounds = [(problem, split, validation.calls, chosen, settings, i) for i in range(count)]
    shape = count, len(split.test)
    draws: Outputs = {n: np.empty(shape) for n in (chosen.regression, chosen.modified_regression)}
    result = Subsamples([], {}, {}, draws)
    fits = run_rounds(f"Fitting every model on {count} subsamples", _subsample, rounds)
    for index, (subsample, occurrence, estimates) in enumerate(fits):
        result.scores.append(subsample)
        for means, outputs in ((result.occurrence, occurrence), (result.estimates, estimates)):
            for name, values in outputs.items():
                so_far = means.get(name, values)
                means[name] = so_far + (values - so_far) / (index + 1)
        for name in draws:
            draws[name][index] = estimates[name]
    return result


def _subsample(
    problem: Problem,
    split: Split,
    out_of_fold_calls: Floats,
    chosen: Chosen,
    settings: Settings,
    index: int,
) -> tuple[SubsampleScores, Outputs, Outputs]:
    random = np.random.default_rng([settings.seed, index])
    size, seed = round(SUBSAMPLE_SHARE * len(split.train)), int(random.integers(2**31))
    sample = np.sort(random.choice(split.train, size, replace=False))
    rows = np.concatenate([sample, split.test])

    parts = {"training": np.arange(size), "test": np.arange(size, len(rows))}
    parts |= {str(year): size + np.searchsorted(split.test, of) for year, of in split.years.items()}

    def of_part(outputs: Outputs, part: Ints) -> Outputs:
        return {name: values[part] for name, values in outputs.items()}

    baselines = problem.baselines(sample, rows)
    occurrence = problem.classify(sample, rows, settings.threshold, seed, baselines)
    calls = np.array(out_of_fold_calls)
    calls[split.test] = calls_of(of_part(occurrence, parts["test"]), chosen.classifiers)
    estimates, importance = problem.regress(sample, rows, calls, seed, chosen.best)
    estimates |= baselines
    subsample = SubsampleScores(
        occurrence={
            name: problem.score_occurrence(rows[at], of_part(occurrence, at), settings.threshold)
            for name, at in parts.items()
        },
        counts={
            n: problem.score_counts(rows[at], of_part(estimates, at)) for n, at in parts.items()
        },
        importance=importance,
    )
    return subsample, of_part(occurrence, parts["test"]), of_part(estimates, parts["test"])
