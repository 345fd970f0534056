"""The small-count rule applied to each kind of result, for the report and for JSON alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cohortwise.modeling.privacy.patients import patients_in, rest_of
from cohortwise.modeling.statistics.thresholds import RATES, OperatingPoint
from cohortwise.modeling.validation.sites import GroupPerformance
from cohortwise.reporting.disclosure.counts import (
    HIDDEN,
    SMALL,
    count,
    hidden_cells,
    is_small,
    masked,
    splits_small,
)
from cohortwise.reporting.wording import capitalised, fixed

_MOST_NAMES = 3


@dataclass(frozen=True)
class Cut:
    """Criteria applied together, with how many patients they removed and left."""

    criteria: list[str]
    removed: int
    remaining: int


def merged_cuts(attrition: Sequence[tuple[str, int]]) -> list[Cut]:
    """Attrition in which a criterion that removes a few patients is joined to a neighbour.

    The first entry is the starting population, and the only one if few are removed in all.
    """
    (start, remaining), *steps = attrition
    cuts = [Cut([start], 0, remaining)]
    for criterion, left in steps:
        cut, last = Cut([criterion], rest_of(left, remaining), left), cuts[-1]
        fewest = min(map(patients_in, (cut.removed, last.removed)))
        if len(cuts) > 1 and (fewest < SMALL or is_small(remaining)):
            cut = Cut([*cuts.pop().criteria, criterion], last.removed + cut.removed, left)
        cuts.append(cut)
        remaining = left
    if is_small(cuts[-1].removed):
        return [Cut([criterion for criterion, _ in attrition], 0, remaining)]
    return cuts


@dataclass(frozen=True)
class ShownGroup:
    """A site, period or subgroup with its counts as they may be printed."""

    name: str
    n: str
    events: str
    performance: GroupPerformance


def shown_groups(groups: Sequence[GroupPerformance]) -> list[ShownGroup]:
    """Groups that share out a known total. Those too small to judge become one, listed last."""
    rows = [group for group in groups if not group.too_few]
    if rest := [group for group in groups if group.too_few]:
        nameable = len(rest) <= _MOST_NAMES and not any(is_small(group.n) for group in rest)
        name = "; ".join(group.name for group in rest) if nameable else "All others"
        sizes = sum(group.n for group in rest), sum(group.events for group in rest)
        rows.append(GroupPerformance(name, *sizes, too_few=True))
    counts = shown_counts([(group.n, group.events) for group in rows])
    return [
        ShownGroup(capitalised(row.name), *shown, row)
        for row, shown in zip(rows, counts, strict=True)
    ]


def shown_counts(parts: Sequence[tuple[int, int]]) -> list[tuple[str, str]]:
    """Patients and events, as text, for the parts of a known total."""
    sizes = hidden_cells([[n] for n, _ in parts])
    outcomes = hidden_cells([[events, rest_of(events, n)] for n, events in parts])
    return [
        (
            masked(n) if (row, 0) in sizes else count(n),
            masked(events) if (row, 0) in outcomes else count(events),
        )
        for row, (n, events) in enumerate(parts)
    ]


def withheld_rates(
    n: int, events: int, sensitivity: float, specificity: float, cells: Sequence[int] = ()
) -> dict[str, str]:
    """What stands in for each of `RATES` that would give away a small cell of the 2 by 2 table.

    `cells` are its true and false positives, and false and true negatives, counted by patient.
    """
    withheld = {name: HIDDEN for name, pair in _pairs(cells).items() if any(map(is_small, pair))}
    for name, rate, whole in (
        ("sensitivity", sensitivity, events),
        ("specificity", specificity, n - events),
    ):
        if math.isfinite(rate) and splits_small(right := round(rate * whole), int(whole)):
            bound = math.ceil(100 * SMALL / whole) / 100
            stand_in = f"<{fixed(bound)}" if is_small(right) else f">{fixed(1 - bound)}"
            withheld[name] = stand_in if whole >= 2 * SMALL else HIDDEN
    if splits_small(events, n) or any(is_small(sum(pair)) for pair in _pairs(cells).values()):
        return dict.fromkeys(RATES, HIDDEN)
    return dict.fromkeys(RATES[2:], HIDDEN) | withheld if withheld else {}


def _pairs(cells: Sequence[int]) -> dict[str, tuple[int, int]]:
    if not cells:
        return {}
    tp, fp, fn, tn = cells
    return {"sensitivity": (tp, fn), "specificity": (tn, fp)}


def withheld_at(point: OperatingPoint) -> dict[str, str]:
    cells = point.tp, point.fp, point.fn, point.tn
    rates = point.sensitivity.estimate, point.specificity.estimate
    return withheld_rates(sum(map(int, cells)), int(point.tp) + int(point.fn), *rates, cells)


def spaced_points(
    points: Sequence[OperatingPoint], beside: OperatingPoint | None = None
) -> list[OperatingPoint]:
    """Thresholds between which, and the one printed `beside` them, lies no small count."""
    kept: list[OperatingPoint] = []
    for point in points:
        others = [*kept[-1:], *([beside] if beside else [])]
        gaps = [gap for each in others for gap in (each.tp - point.tp, each.fp - point.fp)]
        if not withheld_at(point) and not any(is_small(abs(gap)) for gap in gaps):
            kept.append(point)
    return kept
