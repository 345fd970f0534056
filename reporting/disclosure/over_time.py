"""Curves over time that give away no patient's time, and no small count."""

from dataclasses import replace
from typing import Any

from cohortwise.modeling.privacy.limit import min_count
from cohortwise.modeling.privacy.patients import fewest_to_describe, patients_in
from cohortwise.modeling.statistics.survival.curves import IncidenceCurve
from cohortwise.reporting.disclosure.counts import rounded_size
from cohortwise.reporting.wording import Masked


def protected_curve(curve: IncidenceCurve) -> IncidenceCurve:
    """A point is kept only if enough events come both since the last kept one and after it.

    A flat stretch would say that none came, and so when the others did.
    """
    events = list(map(patients_in, curve.new_events))
    kept, since = [], 0.0
    for at, new in enumerate(events):
        since += new
        if since >= min_count() and (at == len(events) - 1 or sum(events[at + 1 :]) >= min_count()):
            kept.append(at)
            since = 0
    times, risks = [curve.times[at] for at in kept], [curve.risks[at] for at in kept]
    return replace(curve, times=times, risks=risks, at_risk=list(map(_rough, curve.at_risk)))


def _rough(at_risk: int) -> Any:
    """Two exact numbers at risk would differ by a small count."""
    is_few = 0 < patients_in(at_risk) < fewest_to_describe()
    return Masked(text=f"<{fewest_to_describe()}") if is_few else rounded_size(at_risk)
