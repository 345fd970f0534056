"""The findings in a few sentences, with the baselines' victories first."""

from collections.abc import Sequence

from cohortwise.modeling.counts.baselines import BASELINES, CONSTANT_CALLS
from cohortwise.modeling.counts.panel import SUBSAMPLES
from cohortwise.modeling.counts.results import BaselineResult, CountsResults, Performance
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.reporting import wording
from cohortwise.reporting.counts import names
from cohortwise.reporting.counts.sections import totals_by_year
from cohortwise.reporting.document import Notice, Paragraph, Section
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import uncapitalised
from cohortwise.reporting.wording import fixed, listed, percent, plural

_FAR_OFF = 1.5


def summary(results: CountsResults) -> Section:
    return Section("Summary", findings(results))


def findings(results: CountsResults) -> list[Notice | Paragraph]:
    data, labels = results.data, results.settings.labels
    features = (names.feature(name, labels) for name in results.selection.selected)
    return [
        *_notices(results),
        Paragraph(
            f"Models were fitted to {plural(data.training.regions, 'region')} from "
            f"{names.dates(data.training, data.unit)} and tested from "
            f"{names.dates(data.test, data.unit)}. {_timing(results)} The features are "
            f"{listed(features, most=10)}{see('Table features', 'Figure importance')}.",
            lead="Design.",
        ),
        Paragraph(_occurrence(results), lead="Occurrence."),
        Paragraph(_counts(results), lead="Number of cases."),
    ]


def _notices(results: CountsResults) -> list[Notice]:
    chosen, notices = results.chosen, []
    for models, best, measure, task in (
        (results.counts, chosen.best, "mse", "estimates the number of cases"),
        (results.occurrence, chosen.classifiers[0], "accuracy", "predicts occurrence"),
        (results.occurrence, chosen.classifiers[0], "auc", "ranks occurrence"),
    ):
        winners = [c for c in results.contests if c.measure == measure and best in c.beats]
        if winners:
            text = " ".join(_victory(models, result, best, task) for result in winners)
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
            Notice("The models have only the time of year.", lead="No feature was selected.")
        )
    if results.settings.effort == "quick":
        notices.append(
            Notice(
                f"Figures are means over {results.subsamples} refits, not {SUBSAMPLES['full']}. "
                "Run at full effort before you publish.",
                lead="Quick effort.",
            )
        )
    return notices


def _victory(models: dict[str, Performance], result: BaselineResult, best: str, task: str) -> str:
    own, rival = (_figure(models[name], result.measure) for name in (result.baseline, best))
    return (
        f"The {names.model(result.baseline)} {task} "
        f"{'as well as' if own == rival else 'better than'} the chosen model, {names.model(best)} "
        f"(test {_name(result.measure)} {own} against {rival}), and matches or beats "
        f"{len(result.beats)} of the {len(models.keys() - {*BASELINES, *CONSTANT_CALLS})} models."
    )


def _figure(model: Performance, measure: str) -> str:
    return wording.measure(measure, model.test[measure].estimate)


def _name(measure: str) -> str:
    return uncapitalised(METRICS[measure].label)


def _against(models: dict[str, Performance], best: str, measure: str, rivals: Sequence[str]) -> str:
    others = (f"{_figure(models[name], measure)} for the {names.model(name)}" for name in rivals)
    return f"{_name(measure)} was {_figure(models[best], measure)}, against {listed(others)}."


def _timing(results: CountsResults) -> str:
    horizon, unit = min(results.settings.lags), results.data.unit
    if horizon:
        return (
            f"Each estimate is a forecast from features of at least {plural(horizon, unit)} before."
        )
    return f"Estimates use features of the same {unit}, so they are not forecasts."


def _occurrence(results: CountsResults) -> str:
    first, second = results.chosen.classifiers
    return (
        f"For more than {plural(results.settings.threshold, 'case')} in a {results.data.unit}, the "
        f"training years chose {names.model(first)}, then {names.model(second)}"
        f"{see('Table occurrence')}. In the test "
        f"years the first one's {_against(results.occurrence, first, 'auc', BASELINES)} "
        f"Its {_against(results.occurrence, first, 'accuracy', [*BASELINES, *CONSTANT_CALLS])}"
    )


def _counts(results: CountsResults) -> str:
    best, models = results.chosen.best, results.counts
    changes = [change.estimate for change in results.mse_change.values()]
    lost = [
        str(year)
        for year, own in models[best].by_year.items()
        if any(models[n].by_year[year]["mse"].estimate < own["mse"].estimate for n in BASELINES)
    ]
    by_year = f" A baseline had a lower MSE in {listed(lost)}." * bool(lost)
    totals = [_against_observed(y, *n) for y, n in totals_by_year(results.overall, best).items()]
    return (
        f"By mean squared error (MSE), the training years chose {names.model(best)}"
        f"{see('Table counts')}. "
        f"In the test years its "
        f"{_against(models, best, 'r2', BASELINES)} Its {_against(models, best, 'mae', BASELINES)}"
        f"{by_year} The model estimated {'; '.join(totals)}{see('Table cases_by_year')}. A "
        "modified regression also takes the two classifiers' predictions, which changed the five "
        "regressions' MSE by between "
        f"{percent(min(changes))} and {percent(max(changes))}{see('Table modified')}."
    )


def _against_observed(year: int, observed: float, estimated: float) -> str:
    text = f"{fixed(estimated, 0)} cases for {year}, against {fixed(observed, 0)} observed"
    ratio = estimated / observed if observed else 1
    if ratio >= _FAR_OFF:
        return f"{text} ({fixed(ratio, 1)} times as many)"
    return f"{text} (only {percent(ratio, 0)} of them)" if ratio <= 1 / _FAR_OFF else text
