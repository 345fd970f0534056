"""The calibration of every algorithm, in the patients to whom it was not fitted."""

from functools import partial

from cohortwise.modeling.prediction.development import Comparison
from cohortwise.modeling.statistics.metrics import METRICS
from cohortwise.reporting.document import PAGE_WIDTH_INCHES, Block, Figure, Table
from cohortwise.reporting.figures.curves import draw_rival_calibration
from cohortwise.reporting.names import Names
from cohortwise.reporting.wording import is_masked, measure

CALIBRATION_TERMS = (
    "Calibration in the large is the intercept with the slope held at 1: it is ideally 0, and "
    "negative when risks are too high. The slope is ideally 1, and below 1 when risks are too "
    "extreme. ICI, integrated calibration index, is the mean gap between predicted and observed "
    "risk, and ideally 0."
)


def algorithm_calibration_blocks(comparison: Comparison, names: Names) -> list[Block]:
    """A figure and a table, if several algorithms were compared."""
    if len(comparison.summary) < 2:
        return []
    rows, sets = [], {}
    for name, results in comparison.calibration.items():
        rows.append([names.set(name)])
        for algorithm, each in results.items():
            measures = map(measure, each.estimates, each.estimates.values())
            rows.append([names.label(algorithm), *measures])
        if not is_masked(each.events):
            sets[names.set(name)] = {names.label(key): own.curve for key, own in results.items()}
    caption = "Calibration of every algorithm."
    header = ["Algorithm", *(METRICS[key].label for key in each.estimates)]
    table = Table("algorithm_calibration", caption, header, rows, note=CALIBRATION_TERMS)
    if not sets:
        return [table]
    panel = (2.3 if len(sets) > 2 else 2.9) * -(-len(sets) // 3)
    legend = 0.13 * -(-len(results) // (3 if len(sets) > 1 else 1))
    figure = Figure(
        "algorithm_calibration",
        caption,
        partial(draw_rival_calibration, sets=sets),
        height=min(panel + legend, 8.2),
        width=PAGE_WIDTH_INCHES if len(sets) > 1 else 3.4,
        note="Each line is the smoothed observed risk, over the middle 98% of that algorithm's "
        "predictions. Perfect calibration is dashed.",
    )
    return [figure, table]
