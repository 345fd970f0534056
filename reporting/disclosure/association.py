"""What is hidden or rounded in an association study."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cohortwise.modeling.association.results import (
    Analysis,
    Group,
    Model,
    Propensity,
    Ratio,
    Subgroups,
)
from cohortwise.modeling.association.weighting import MATCHED, UNWEIGHTED
from cohortwise.modeling.privacy.patients import fewest_to_describe, is_small
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.survival.curves import IncidenceCurve
from cohortwise.reporting.disclosure.counts import HIDDEN, masked_parts, rounded_size
from cohortwise.reporting.disclosure.table_one import protected_table
from cohortwise.reporting.wording import is_masked

_HIDDEN_RATIO = Ratio(HIDDEN, math.nan, math.nan)


def protected_analysis(analysis: Analysis) -> Analysis:
    """A crude risk, and the end of a curve, give back a group's events."""
    groups = _counted([*analysis.groups, *filter(None, [analysis.unrecorded])])
    hides = any(is_masked(each.events) for each in groups)
    models = [_model(each, hides) for each in analysis.models]
    curves = [_shortened(each, hides) for each in analysis.curves]
    tells = any(len(a.times) < len(b.times) for a, b in zip(curves, analysis.curves, strict=True))
    return replace(
        analysis,
        groups=groups[: len(analysis.groups)],
        unrecorded=analysis.unrecorded and groups[-1],
        models=models,
        subgroups=[_subgroups(each, analysis) for each in analysis.subgroups],
        curves=curves,
        propensity=analysis.propensity
        and _propensity(analysis.propensity, analysis, hides or tells),
    )


def _model(model: Model, hides_events: bool) -> Model:
    if not model.complete_cases:
        return model
    hidden = [_HIDDEN_RATIO] * len(model.complete_cases)
    ratios = hidden if hides_events and not model.adjusted_for else model.complete_cases
    return replace(model, complete_cases=ratios, complete_n=rounded_size(model.complete_n))


def _shortened(curve: IncidenceCurve, hides_total: bool) -> IncidenceCurve:
    """Ended where the events that follow are neither few nor, if their total is hidden, none."""
    end = len(curve.times)
    while end and (is_small(later := sum(curve.new_events[end:])) or (hides_total and not later)):
        end -= 1
    return replace(curve, times=curve.times[:end], new_events=curve.new_events[:end])


def _evened(counts: Sequence[float]) -> list[float]:
    """A histogram in which neighbouring bars share their patients until none has a few."""
    total, bars, start = (
        sum(counts),
        np.array(counts, dtype=float),
        int(np.argmax(np.array(counts) > 0)),
    )
    for end in map(int, np.flatnonzero(bars) + 1):
        held, rest = sum(counts[start:end]), total - sum(counts[:end])
        if not rest or min(held, rest) >= fewest_to_describe():
            bars[start:end], start = held / (end - start), end
    return list(bars.tolist())


def _counted(groups: Sequence[Group]) -> list[Group]:
    counts = masked_parts([(each.n, each.events) for each in groups])
    return [Group(group.name, *each) for group, each in zip(groups, counts, strict=True)]


def _subgroups(subgroups: Subgroups, analysis: Analysis) -> Subgroups:
    levels = _counted(subgroups.levels)
    ratios = [
        [_HIDDEN_RATIO] * len(own)
        if is_masked(g.events) and not analysis.main.adjusted_for
        else own
        for g, own in zip(levels, subgroups.ratios, strict=True)
    ]
    return replace(subgroups, levels=levels, ratios=ratios)


def _propensity(found: Propensity, analysis: Analysis, hides_crude: bool) -> Propensity | None:
    if hides_crude and not analysis.main.adjusted_for:
        return None
    weighted = {way: w for way, w in found.weighted.items() if way != UNWEIGHTED or not hides_crude}
    if matched := weighted.get(MATCHED):  # exact, they would count the few who found no match
        difference = matched.risk_difference
        pairs = rounded_size(round(matched.effective_n[0]))
        weighted[MATCHED] = replace(
            matched,
            risks=(round(matched.risks[0], 3), round(matched.risks[1], 3)),
            risk_difference=Estimate(round(difference.estimate, 3), *difference.interval),
            effective_n=(pairs, pairs),
        )
    withheld = {r.column for r in protected_table(analysis.table_one).rows if math.isnan(r.smd[0])}
    balance = {
        way: {
            name: HIDDEN if way == UNWEIGHTED and name in withheld else round(gap, 2)
            for name, gap in gaps.items()
        }
        for way, gaps in found.balance.items()
    }
    counts = list(map(_evened, found.counts))
    return Propensity(weighted, balance, found.edges, counts)
