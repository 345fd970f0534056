"""The adapter for the mean of several fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cohortwise.modeling.algorithms.adapters.base import Adapter, Method, ShapValues, adapter_named
from cohortwise.modeling.algorithms.adapters.bundle import bundled, unbundled
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.statistics.risk_map import LINKS, Link

_EDGE = 1e-15


@dataclass(frozen=True)
class Mean:
    """Fits to the same unscaled columns. Their SHAP values are on the scale of the `link`."""

    link: Link
    members: list[tuple[Adapter, Any]]


def mean_risk(risks: Sequence[Floats], link: Link) -> Floats:
    """On the link's scale, where the members' SHAP values can be averaged too."""
    forth, back = LINKS[link]
    return np.asarray(back(np.mean([forth(each, _EDGE) for each in risks], axis=0)))


class Average(Adapter):
    name, suffix, holds_rows = "average", "zip", False

    def finish(self, fit: Any) -> None:
        for adapter, each in fit.members:
            adapter.finish(each)

    def risk(self, fit: Any, x: Floats) -> Floats:
        return mean_risk([adapter.risk(each, x) for adapter, each in fit.members], fit.link)

    def members(self, fit: Any) -> list[tuple[Adapter, Any]]:
        return list(fit.members)

    def shap_method(self, fit: Any) -> Method:
        return "average"

    def shap(self, fit: Any, rows: Floats, background: Floats) -> ShapValues:
        found = [adapter.shap(each, rows, background) for adapter, each in fit.members]
        values, base = np.mean([each.values for each in found], axis=0), [e.base for e in found]
        return ShapValues(values, float(np.mean(base)), fit.link)

    def save(self, fit: Any) -> bytes:
        about = {"link": fit.link, "adapters": [adapter.name for adapter, _ in fit.members]}
        return bundled(about, [adapter.save(each) for adapter, each in fit.members])

    def load(self, stored: bytes) -> Any:
        about, parts = unbundled(stored)
        pairs = zip(map(adapter_named, about["adapters"]), parts, strict=True)
        return Mean(about["link"], [(adapter, adapter.load(part)) for adapter, part in pairs])

    def to_send(self, fit: Any, design: Design) -> Any:
        sent = [(adapter, adapter.to_send(each, design)) for adapter, each in fit.members]
        return replace(fit, members=sent)
