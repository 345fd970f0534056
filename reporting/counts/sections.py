"""The results: features, occurrence, numbers of cases, and estimates by area."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isnan

import pandas as pd

from cohortwise.modeling.counts.areas import Area
from cohortwise.modeling.counts.baselines import BASELINES, CONSTANT_CALLS
from cohortwise.modeling.counts.fitting import MODIFIED
from cohortwise.modeling.counts.panel import SUBSAMPLE_SHARE
from cohortwise.modeling.counts.results import CountsResults, Performance
from cohortwise.modeling.counts.selection import Screened
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.reporting.counts import figures, names
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.figures.curves import draw_roc
from cohortwise.reporting.figures.rows import draw_bars
from cohortwise.reporting.figures.selection import draw_correlations
from cohortwise.reporting.wording import (
    NOT_AVAILABLE,
    fixed,
    measure,
    percent,
    plural,
    significant,
)

_MOST_FEATURES_DRAWN = 25
_MOST_GROUPS_DRAWN = 4
_MOST_REGIONS_DRAWN = 18


def features(results: CountsResults) -> Section:
    selection, label = results.selection, partial(names.feature, labels=results.settings.labels)
    shown = selection.screened[:_MOST_FEATURES_DRAWN]
    rows = [
        [
            label(item.feature),
            _fate(item, selection.selected, label),
            *(
                cell
                for test in (item.occurrence, item.count)
                for cell in (fixed(test.f, 1), fixed(test.score))
            ),
        ]
        for item in selection.screened
    ]
    blocks: list[Block] = [
        Table(
            "features",
            "ANOVA F tests on the training rows, for occurrence and for the number of cases.",
            ["Feature", "Result", "Occurrence F", "Score", "Cases F", "Score"],
            rows,
            note="F and the score only rank the features. The strongest has a score of 1.",
            text_columns=2,
        )
    ]
    correlated = [item.feature for item in shown if item.significant]
    if len(correlated) > 1:
        matrix = (
            pd.DataFrame(selection.correlations).loc[correlated, correlated].rename(index=label)
        )
        blocks.append(
            Figure(
                "correlations",
                "Pearson correlations among the strongest features, before pruning.",
                partial(draw_correlations, matrix=matrix, scale="Correlation"),
                height=min(6.0, 1.8 + 0.24 * len(correlated)),
            )
        )
    return Section("Features", [*blocks, _importance(results, label), _impurity(results)])


def _importance(results: CountsResults, label: Callable[[str], str]) -> Figure:
    ranked = list(results.permutation_importance.items())[:_MOST_FEATURES_DRAWN]
    bars = {"": [(label(name), 100 * each.estimate) for name, each in ranked]}
    return Figure(
        "importance",
        f"Permutation importance in the chosen model ({names.model(results.chosen.best)}).",
        partial(draw_bars, bars=bars, axis="Rise in test MSE when the feature is shuffled (%)"),
        height=0.9 + 0.24 * len(ranked),
        note=f"{_means(results)} Importance shows what a model uses, and not causes. At or below "
        "0, the feature did not help in the test years.",
    )


def _impurity(results: CountsResults) -> Table:
    models, labels = results.importance, results.settings.labels
    rows = [
        [
            names.feature(name, labels),
            *(percent(each[name].estimate) if name in each else "" for each in models.values()),
        ]
        for name in dict.fromkeys(name for shares in models.values() for name in shares)
    ]
    caption = "Impurity importance in gradient boosting, as the published method gives it."
    note = "Each feature's share of the fall in squared error, in the training rows."
    note += " Neither is the chosen model." * (results.chosen.best not in models)
    return Table(
        "impurity_importance", caption, ["Feature", *map(names.heading, models)], rows, note
    )


def _fate(item: Screened, selected: list[str], label: Callable[[str], str]) -> str:
    if item.feature in selected:
        return "Selected"
    return f"Correlated with {label(item.pruned_for)}" if item.pruned_for else "Too weak"


def _means(results: CountsResults) -> str:
    return (
        f"Means over {results.subsamples} refits, each on {SUBSAMPLE_SHARE:.0%} of the training "
        "rows."
    )


def _performance(
    name: str, caption: str, models: dict[str, Performance], chosen: Sequence[str], note: str
) -> Table:
    best = models[chosen[0]].test
    rows = [
        [
            names.heading(each) + "*" * (each in chosen),
            *(measure(key, model.test[key].estimate, best[key].estimate) for key in best),
        ]
        for each, model in models.items()
    ]
    return Table(name, caption, ["Model", *(METRICS[key].label for key in best)], rows, note)


def _by_year(name: str, models: dict[str, Performance], best: str, keys: Sequence[str]) -> Table:
    shown = [best, *(each for each in (*BASELINES, "always_yes") if each in models)]
    rows = []
    for key in keys:
        like = models[best].test[key].estimate
        rows.append([METRICS[key].label])
        rows += [
            [str(year), *(measure(key, models[n].by_year[year][key].estimate, like) for n in shown)]
            for year in models[best].by_year
        ]
    caption = "The chosen model and the baselines in each test year."
    return Table(name, caption, ["Year", *map(names.heading, shown)], rows)


def occurrence(results: CountsResults) -> Section:
    above = f"more than {plural(results.settings.threshold, 'case')} in a {results.data.unit}"
    chosen = results.chosen.classifiers
    blocks: list[Block] = [
        _performance(
            "occurrence",
            f"Predicting whether a region has {above}, in the test years.",
            results.occurrence,
            chosen,
            note=f"* Chosen in the training years, by accuracy. {_means(results)}",
        ),
        _by_year("occurrence_by_year", results.occurrence, chosen[0], ("accuracy", "auc")),
        Figure(
            "roc",
            "ROC curves in the test years, of each model's mean score over the subsamples.",
            partial(draw_roc, curves={names.heading(n): c for n, c in results.roc.items()}),
            height=2.9,
            width=5.0,
        )
        if results.roc
        else Paragraph("Every test row is on one side of the threshold, so there is no AUC."),
        _sweep(results),
    ]
    return Section("Occurrence", blocks)


def _sweep(results: CountsResults) -> Table:
    sweep = results.sweep
    rows = [
        ["Rows above the threshold"],
        ["Training years", *(percent(at.training_share) for at in sweep)],
        ["Test years", *(percent(at.test_share) for at in sweep)],
    ]
    for key in results.occurrence[results.chosen.classifiers[0]].test:
        rows.append([METRICS[key].label])
        rows += [
            [
                names.heading(name),
                *(measure(key, at.test[name][key]) if at.test else NOT_AVAILABLE for at in sweep),
            ]
            for name in results.occurrence
            if name not in CONSTANT_CALLS
        ]
    return Table(
        "thresholds",
        "Occurrence in the test years under other thresholds.",
        ["Model", *(f"Over {at.threshold:,}" for at in sweep)],
        rows,
        note="One fit to all training rows, with the same features. A dash marks too few rows on "
        "one side. Choosing a threshold from this table would use up the test years.",
    )


def numbers_of_cases(results: CountsResults) -> Section:
    chosen, best = results.chosen, results.counts[results.chosen.best].test
    starred = (chosen.regression, chosen.modified_regression)
    changes = [
        [
            names.heading(name),
            *(
                measure("mse", results.counts[model].test["mse"].estimate, best["mse"].estimate)
                for model in (name, MODIFIED + name)
            ),
            fixed(100 * change.estimate, 1),
        ]
        for name, change in results.mse_change.items()
    ]
    first, second = map(names.model, chosen.classifiers)
    blocks: list[Block] = [
        Figure(
            "errors",
            "Mean squared error in the test years. A model to the right of a baseline's line is "
            "worse than that baseline.",
            partial(
                figures.errors,
                {n: model.test["mse"].estimate for n, model in results.counts.items()},
            ),
            height=2.5,
            note=_means(results),
        ),
        _performance(
            "counts",
            f"Estimating a region's number of cases in a {results.data.unit}, in the test years.",
            results.counts,
            starred,
            note=f"* The best of its kind in the training years, by MSE. {_means(results)}",
        ),
        _by_year("counts_by_year", results.counts, chosen.best, ("mse", "mae", "r2")),
        Table(
            "modified",
            f"Test MSE without and with the predictions of {first} and {second} as features.",
            ["Model", "Without", "With", "Change, %"],
            changes,
            note="Means over the refits. Below 0, the predictions helped.",
        ),
    ]
    return Section("Number of cases", blocks)


def observed_and_estimated(results: CountsResults) -> Section:
    chosen, unit = results.chosen, results.data.unit
    models = [chosen.regression, chosen.modified_regression, *BASELINES]
    wide = [results.overall, *_largest(results.groups, _MOST_GROUPS_DRAWN)]
    regions = _largest(results.regions, _MOST_REGIONS_DRAWN)
    blocks: list[Block] = [
        _cases_by_year(results, models),
        Figure(
            "observed_and_estimated",
            f"Cases in the test years, by {unit} and cumulative."
            + _if_cut(results.groups, wide[1:], "groups"),
            partial(figures.by_period_and_cumulative, wide, models),
            height=0.6 + 1.55 * len(wide),
        ),
        *(
            Figure(
                name,
                f"{what} in the test years, by region."
                + _if_cut(results.regions, regions, "regions"),
                partial(figures.by_region, regions, models, cumulative),
                height=0.6 + 1.3 * -(-len(regions) // figures.REGIONS_ACROSS),
            )
            for name, what, cumulative in (
                ("regions", "Cases", False),
                ("regions_cumulative", "Cumulative cases", True),
            )
        ),
        Table(
            "areas",
            f"Cases in the test years, with the MSE of the estimates for each {unit} in brackets.",
            ["Area", "Observed", *map(names.heading, models)],
            [
                _area_row(area, models)
                for area in (results.overall, *results.groups, *results.regions)
            ],
            note="Estimates are means over the subsamples. Only rows with a count are summed. "
            "This MSE is that of an area's total, and so is not that of single rows.",
        ),
    ]
    return Section("Observed and estimated", blocks)


def totals_by_year(area: Area, model: str) -> dict[int, tuple[float, float]]:
    """The observed and the estimated cases of each test year, in the periods that have a count."""
    columns = {"observed": area.observed, "estimated": area.models[model].by_period.mean}
    sums = pd.DataFrame(columns, [day.year for day in area.periods]).dropna().groupby(level=0).sum()
    return dict(zip(sums.index, sums.itertuples(index=False, name=None), strict=True))


def _cases_by_year(results: CountsResults, models: Sequence[str]) -> Table:
    totals = [totals_by_year(results.overall, name) for name in models]
    rows = [
        [str(year), fixed(observed, 0), *(fixed(each[year][1], 0) for each in totals)]
        for year, (observed, _) in totals[0].items()
    ]
    header = [
        "Year",
        "Observed",
        *(names.heading(n) + "*" * (n == results.chosen.best) for n in models),
    ]
    caption = "Cases in all regions in each test year, observed and estimated."
    return Table("cases_by_year", caption, header, rows, "* The chosen model.")


def _largest(areas: list[Area], most: int) -> list[Area]:
    return sorted(areas, key=lambda area: 1 if isnan(area.total) else -area.total)[:most]


def _if_cut(areas: list[Area], shown: list[Area], noun: str) -> str:
    return f" The {len(shown)} {noun} with most cases are drawn." * (len(shown) < len(areas))


def _area_row(area: Area, models: list[str]) -> list[str]:
    estimates = (area.models[name] for name in models)
    cells = (f"{fixed(each.total, 0)} ({significant(each.mse)})" for each in estimates)
    if isnan(area.total):
        return [area.name, *[NOT_AVAILABLE] * (len(models) + 1)]
    return [area.name, fixed(area.total, 0), *cells]
