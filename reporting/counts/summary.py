"""The findings in a few sentences, with the baselines' victories first."""

from cohortwise.modeling.counts.baselines import BASELINES
from cohortwise.modeling.counts.panel import SUBSAMPLES
from cohortwise.modeling.counts.results import Contest, CountsResults
from cohortwise.reporting.counts import names
from cohortwise.reporting.document import Notice, Paragraph, Section
from cohortwise.reporting.wording import decimals_for, fixed, listed, percent, plural, significant


def summary(results: CountsResults) -> Section:
    return Section("Summary", findings(results))


def findings(results: CountsResults) -> list[Notice | Paragraph]:
    data = results.data
    return [
        *_notices(results),
        Paragraph(
            f"Models were fitted to {plural(data.training.regions, 'region')} from "
            f"{names.dates(data.training, data.unit)} and tested from "
            f"{names.dates(data.test, data.unit)}. {_timing(results)} The features are "
            f"{listed(results.selection.selected, most=10)}.",
            lead="Design.",
        ),
        Paragraph(_occurrence(results), lead="Occurrence."),
        Paragraph(_counts(results), lead="Number of cases."),
    ]


def _notices(results: CountsResults) -> list[Notice]:
    chosen, notices = results.chosen, []
    for measure, best, task in (
        ("mse", chosen.best, "estimates the number of cases"),
        ("accuracy", chosen.classifiers[0], "calls occurrence"),
    ):
        winners = [c for c in results.contests if c.measure == measure and best in c.beats]
        if winners:
            text = " ".join(_victory(results, contest, best, task) for contest in winners)
            notices.append(Notice(text, lead="A baseline wins."))
    if results.counts[chosen.best].test["r2"].estimate < 0:
        notices.append(
            Notice(
                "The chosen model is further from the test counts than their own mean is. Do not "
                "rely on its estimates.",
                lead="R² is below zero.",
            )
        )
    if not any(screened.significant for screened in results.selection.screened):
        notices.append(
            Notice("The models have only the time of year.", lead="No feature was significant.")
        )
    if results.settings.effort == "quick":
        notices.append(
            Notice(
                f"Intervals rest on {results.subsamples} subsamples, not {SUBSAMPLES['full']}. "
                "Run at full effort before you publish.",
                lead="Quick effort.",
            )
        )
    return notices


def _victory(results: CountsResults, contest: Contest, best: str, task: str) -> str:
    models = results.counts if contest.measure == "mse" else results.occurrence
    own, rival = (models[name].test[contest.measure].estimate for name in (contest.baseline, best))
    decimals = decimals_for(own) if contest.measure == "mse" else 3
    return (
        f"The {names.model(contest.baseline)} {task} "
        f"{'as well as' if own == rival else 'better than'} the chosen model, {names.model(best)} "
        f"(test {contest.measure.replace('mse', 'MSE')} {fixed(own, decimals)} against "
        f"{fixed(rival, decimals)}), and matches or beats {len(contest.beats)} of the "
        f"{len(models) - len(BASELINES)} models."
    )


def _timing(results: CountsResults) -> str:
    horizon, unit = min(results.settings.lags), results.data.unit
    if horizon:
        return (
            f"Each estimate is a forecast from features of at least {plural(horizon, unit)} before."
        )
    return f"Estimates use features of the same {unit}, so they are not forecasts."


def _occurrence(results: CountsResults) -> str:
    first, second = results.chosen.classifiers
    test = results.occurrence[first].test
    accuracies = {name: results.occurrence[name].test["accuracy"].estimate for name in BASELINES}
    baselines = (f"{fixed(of, 3)} for the {names.model(name)}" for name, of in accuracies.items())
    return (
        f"For more than {plural(results.settings.threshold, 'case')} in a {results.data.unit}, the "
        f"training years chose {names.model(first)}, then {names.model(second)}. In the test "
        f"years the first had an AUC of {names.with_interval(test['auc'], 3)} and an accuracy of "
        f"{names.with_interval(test['accuracy'], 3)}, against {listed(baselines)}."
    )


def _counts(results: CountsResults) -> str:
    best = results.chosen.best
    test = results.counts[best].test
    baselines = " and ".join(
        f"{significant(results.counts[name].test['mse'].estimate)} for the {names.model(name)}"
        for name in BASELINES
    )
    changes = [change.estimate for change in results.mse_change.values()]
    return (
        f"The training years chose {names.model(best)}. In the test years it had an R² of "
        f"{names.with_interval(test['r2'], 2)} and an MSE of {names.with_interval(test['mse'])}, "
        f"against {baselines}. It estimated {fixed(results.overall.models[best].total, 0)} cases "
        f"where {results.data.test.cases:,} were observed. Adding the two classifiers' calls "
        f"changed the regressions' test MSE by {percent(min(changes))} to {percent(max(changes))}."
    )
