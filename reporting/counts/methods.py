"""The data that were used, and what was done with them."""

from functools import partial

from cohortwise.modeling.counts.learners import CLASSIFIERS
from cohortwise.modeling.counts.panel import FOLDS, SUBSAMPLE_SHARE
from cohortwise.modeling.counts.results import CountsResults
from cohortwise.modeling.counts.selection import SIGNIFICANCE
from cohortwise.reporting.counts import figures, names
from cohortwise.reporting.document import Block, Figure, Paragraph, Section, Table
from cohortwise.reporting.wording import capitalised, listed, percent, plural


def data(results: CountsResults) -> Section:
    data = results.data
    rows = [
        [
            part,
            capitalised(names.dates(span, data.unit)),
            *(f"{number:,}" for number in (span.regions, span.rows, span.cases)),
            f"{span.occurrences:,} ({percent(span.occurrences / span.rows)})",
        ]
        for part, span in (("Training", data.training), ("Test", data.test))
    ]
    above = f"Rows with over {plural(results.settings.threshold, 'case')}"
    blocks: list[Block] = [
        Table(
            "data",
            "The split by time.",
            ["Part", "Period", "Regions", "Rows", "Cases", above],
            rows,
            note="This report shows regions' counts as the table gives them, small ones included.",
            text_columns=2,
        ),
        *(
            [Paragraph(" ".join(notes))]
            if (notes := [*data.readings, *data_notes(results)])
            else []
        ),
        Figure(
            "cases",
            f"Cases in all regions, by {data.unit}. The test years are shaded.",
            partial(figures.history, results.history, data.test.first),
            height=2.0,
        ),
    ]
    return Section("Data", blocks)


def data_notes(results: CountsResults) -> list[str]:
    """Everything that was left out or filled in."""
    data, notes = results.data, []
    label = partial(names.feature, labels=results.settings.labels)
    if data.rows_without_count:
        notes.append(
            f"Rows with no count ({data.rows_without_count:,}) are neither fitted nor scored."
        )
    if data.rows_too_early:
        notes.append(f"Rows too early for the lag ({data.rows_too_early:,}) are left out.")
    if data.rows_absent:
        notes.append(
            f"Where a region has no row for a {data.unit} ({plural(data.rows_absent, 'time')}), "
            "its count is taken as unknown, not as 0."
        )
    if data.brief_regions:
        notes.append(
            "Check the spelling of regions with under a year of rows: "
            f"{listed(data.brief_regions, most=8)}."
        )
    if data.filled:
        gaps = (f"{label(name)} ({number:,})" for name, number in data.filled.items())
        notes.append(f"Gaps take the region's training median in {listed(gaps, most=8)}.")
    for reason in dict.fromkeys(data.left_out.values()):
        columns = [label(name) for name, why in data.left_out.items() if why == reason]
        notes.append(f"Not a feature ({reason}): {listed(columns, most=8)}.")
    return notes


def methods(results: CountsResults) -> Section:
    settings, data = results.settings, results.data
    sampled = [
        f" Each {each.label.lower()} was fitted to a sample of {each.most_rows:,} rows."
        for each in CLASSIFIERS.values()
        if data.training.rows > (each.most_rows or data.training.rows)
    ]
    texts = {
        "Features.": (
            f"On the training rows, a feature was kept if its ANOVA F test gave P < {SIGNIFICANCE} "
            "for occurrence or for the count. Its score is −log₁₀ P over the largest such value. "
            f"Of two features correlated beyond {settings.max_correlation:g} (Pearson), the one "
            "with the higher sum of scores was kept. A region's rows are not independent, so this "
            "is only a screen, and no P is reported."
        ),
        "Models.": (
            "Features were standardised, and no setting was tuned. Gradient boosting had 100 trees "
            "of depth 3 and a learning rate of 0.1; bagging, 50 trees of up to 128 leaves; the "
            "neural networks, one layer of 16 units; and the support vector machine, a radial "
            f"kernel. Negative estimates were set to 0.{''.join(sampled)}"
        ),
        "Choices.": (
            f"The training years were cut into {FOLDS} consecutive blocks, each held out in turn. "
            "The two classifiers with the highest accuracy on held-out rows, and the regressions "
            "with the lowest MSE, were chosen. A modified regression has those classifiers' yes or "
            "no predictions as two more features: out of fold for training rows, and from the "
            "fitted classifiers for test rows. The test years chose nothing, and "
            "only they judge the models."
        ),
        "Baselines.": (
            "The latest-count estimate is the region's last known count from at least "
            f"{plural(max(1, min(settings.lags)), data.unit)} before. "
            f"The seasonal-naive estimate is the region's count in the same {data.unit} of the "
            "latest earlier year, which may be a test year, or else its training mean. The Poisson "
            "regression has a level for each region, two seasonal harmonics and the selected "
            "features that vary within regions, held within their training range"
            f"{', with population as the offset' * data.offset}. It predicts occurrence when that "
            "is more likely than not. Always yes and always no predict the same for every row."
        ),
        "Refits.": (
            f"Every model was refitted on {results.subsamples} random samples of "
            f"{SUBSAMPLE_SHARE:.0%} of the training rows (seed {settings.seed}), and figures are "
            "means over these. No confidence interval is given: an outbreak moves many regions "
            f"and {data.unit}s together, so a few test years cannot support one. The tables by "
            "year show how much the errors vary."
        ),
    }
    return Section("Methods", [Paragraph(text, lead) for lead, text in texts.items()])
