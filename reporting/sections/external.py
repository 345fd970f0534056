"""How external patients differ from those of development, and what recalibration does."""

import math
from collections.abc import Mapping

from cohortwise.modeling.validation.results import External
from cohortwise.reporting import references
from cohortwise.reporting.document import Block, Paragraph, Section, Table
from cohortwise.reporting.inline import cite
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.performance import (
    calibration_figure,
    clustering_note,
    has_few_events,
    measure_rows,
)
from cohortwise.reporting.wording import capitalised, count, fixed, percent, significant, with_ci

_MOST_SHIFTS = 20
_AS_IS = "Before"
_INTRODUCTION = Paragraph(
    "Patients elsewhere differ, and recalibration adjusts the level and spread of the risks to "
    "them. It cannot rank patients better, and a fitted slope is near 1 by construction, so the "
    "figures before recalibration remain the result of validation."
)


def external_blocks(
    externals: Mapping[str, External], threshold: float, names: Names
) -> list[Block]:
    blocks: list[Block] = [_INTRODUCTION] if externals else []
    for number, (name, external) in enumerate(externals.items(), 1):
        whose = names.within(name)
        own: list[Block] = [_shifts(external, whose, number, names)]
        own += _recalibration(external, threshold, whose, number)
        blocks += [Section(names.set(name), own)] if len(externals) > 1 else own
    return blocks


def _shifts(external: External, whose: str, number: int, names: Names) -> Table:
    ordered = sorted(
        external.shifts, key=lambda each: -abs(each.smd) if math.isfinite(each.smd) else 0
    )
    rows = [
        [
            names.counted(shift.column),
            *map(significant, (shift.development, shift.external)),
            fixed(shift.smd),
            *map(percent, (shift.missing_development, shift.missing_external)),
            count(shift.outside),
        ]
        for shift in ordered[:_MOST_SHIFTS]
    ]
    header = ["Predictor", "Training data", "Here", "SMD", "Missing in training", "Missing here"]
    return Table(
        f"shift_{number}",
        f"How the model's predictors differ in {whose}, the largest difference first.",
        [*header, "Out of range"],
        rows,
        note="Values are medians, or the share with the characteristic. To protect small counts, "
        "shares are rounded to steps that may exceed one percentage point. SMD, standardised "
        "mean difference. The last column counts values beyond any in the training set. A "
        "figure that would describe a few patients is left out. The training data are those that "
        "the model was fitted to, without any test set."
        + f" The {len(rows)} largest differences are shown."
        * (len(rows) < len(ordered)),
    )


def _recalibration(external: External, threshold: float, whose: str, number: int) -> list[Block]:
    if not external.recalibrations:
        return [Paragraph(f"The model was not recalibrated in {whose}.")]
    fits = {capitalised(each.map.words): each for each in external.recalibrations.values()}
    sets = {_AS_IS: external.as_is} | {title: each.performance for title, each in fits.items()}
    maps = [each.map for each in fits.values()]
    rows = [
        *measure_rows(sets),
        ["The recalibration, fitted to all of the set"],
        ["Intercept", "", *(with_ci(each.intercept) for each in maps)],
        ["Slope", "", *(with_ci(each.slope) for each in maps)],
        [
            "Threshold that selects the same patients",
            percent(threshold),
            *(percent(each.equivalent_threshold) for each in fits.values()),
        ],
        ["Threshold to act at", percent(threshold), *(percent(f.threshold) for f in fits.values())],
    ]
    folds = next(iter(fits.values())).folds
    blocks: list[Block] = [
        Table(
            f"recalibration_{number}",
            f"Performance in {whose} before and after each kind of recalibration.",
            ["Measure", *sets],
            rows,
            note=f"Recalibrated risks are out of fold ({folds} folds), which is why the AUC can "
            f"move. Intervals are 95% confidence intervals. {clustering_note(sets)}",
        ),
    ]
    if not has_few_events(external.as_is):
        caption = f"Calibration in {whose} before and after recalibration, judged out of fold."
        colours = dict.fromkeys(sets, number)
        blocks.append(calibration_figure(f"recalibration_{number}", caption, sets, colours))
        blocks += _sample_sizes(external, whose, number)
    return blocks


def _sample_sizes(external: External, whose: str, number: int) -> list[Block]:
    if not (curves := external.sample_curves):
        return []
    titles = [capitalised(external.recalibrations[curve.method].map.words) for curve in curves]
    needs = [
        f"{title} recalibration needs about {curve.enough_events:,} local events (in "
        f"{significant(round(curve.enough, -1))} rows) for a margin of {fixed(curve.tolerance)}."
        for title, curve in zip(titles, curves, strict=True)
    ]
    rows = [
        [f"{points[0].events:,}", f"{points[0].rows:,}", *(fixed(each.margin) for each in points)]
        for points in zip(*(curve.points for curve in curves), strict=True)
    ]
    return [
        Paragraph(f"{' '.join(needs)} This set has {count(external.as_is.events)} events."),
        Table(
            f"recalibration_size_{number}",
            f"The margin of error of recalibration in a site like {whose}, by its local sample.",
            ["Events", "Rows", *titles],
            rows,
            note="The margin is half the width of the 95% confidence interval: of the log of "
            "observed over expected events, or of the calibration slope if that is fitted and is "
            f"less precise{cite(references.VALIDATION_SIZE)}.",
        ),
    ]
