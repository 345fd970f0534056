"""Results as JSON that obeys the same rules as the report. A hidden figure is null."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cohortwise.modeling.checks.shift import Shift
from cohortwise.modeling.data.dataset import Dataset, Provenance
from cohortwise.modeling.data.inputs import Design, Input
from cohortwise.modeling.explanation.results import Importance
from cohortwise.modeling.privacy.rounding import rounded_within, significant
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.statistics.table_one import TableOne
from cohortwise.modeling.statistics.thresholds import RATES, OperatingPoint
from cohortwise.modeling.validation.results import (
    ByPeriod,
    Comparison,
    FluidCourse,
    Subgroups,
    TimingResult,
    Variant,
    VariantResult,
)
from cohortwise.modeling.validation.sites import AcrossSites, GroupPerformance
from cohortwise.reporting.disclosure.counts import (
    is_small,
    nearest_ten,
    splits_small,
)
from cohortwise.reporting.disclosure.tables import (
    merged_cuts,
    shown_groups,
    spaced_points,
    withheld_at,
    withheld_rates,
)

# Exact curves spell out each patient's rank, and extremes are single patients' values.
_LEFT_OUT: dict[type, tuple[str, ...]] = {
    Performance: ("curves", "youden"),
    Comparison: ("roc", "decision"),
    Input: ("low", "high", "usual", "missing_share"),
    Shift: ("development", "external", "missing_development", "missing_external"),
    TableOne: ("rows", "sizes"),
}
_SAFE_WITH_FEW_EVENTS = ("name", "n", "too_few", "auc", "calibration_slope", "notes")
_TELL_THE_EVENTS = ("events", "expected_over_observed")


def write_json(data: Any, file: Path) -> None:
    """`data` must hold the result classes themselves, because the rules go by class."""
    text = json.dumps(shareable(data), indent=2, ensure_ascii=False, allow_nan=False)
    file.write_text(text + "\n", encoding="utf-8")


def shareable(value: Any) -> Any:
    match value:
        case Dataset() | Design():
            raise TypeError(f"A {type(value).__name__} holds patients' values.")
        case None | bool() | int() | str():
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case np.ndarray() | np.generic():
            return shareable(value.tolist())
        case BaseModel():
            return shareable(value.model_dump(mode="json"))
        case pd.DataFrame():
            table = value if pd.api.types.is_integer_dtype(value.index) else value.reset_index()
            return shareable(table.to_dict("records"))
        case pd.Series():
            return shareable(value.to_dict())
        case Mapping():
            return _masked_counts({str(key): shareable(each) for key, each in value.items()})
        case list() | tuple():
            return [shareable(each) for each in value]
    if not is_dataclass(value):
        raise TypeError(f"There is no rule for sharing a {type(value).__name__}.")
    kept = {
        field.name: getattr(value, field.name)
        for field in fields(value)
        if not field.metadata.get("private") and field.name not in _LEFT_OUT.get(type(value), ())
    }
    return shareable(kept | _replacements(value))


def _masked_counts(entry: dict[str, Any]) -> dict[str, Any]:
    """For anything that counts `n` patients and their `events`."""
    n, events = entry.get("n"), entry.get("events")
    hidden = ["n"] if isinstance(n, int) and is_small(n) else []
    if isinstance(n, int) and isinstance(events, int) and splits_small(events, n):
        hidden += [key for key in entry if key not in _SAFE_WITH_FEW_EVENTS]
    return {key: None if key in hidden else value for key, value in entry.items()}


def _replacements(value: Any) -> dict[str, Any]:
    match value:
        case Performance():
            return {"thresholds": spaced_points(value.thresholds, value.at_threshold)}
        case OperatingPoint():
            if withheld := withheld_at(value):
                return dict.fromkeys(["tp", "fp", "fn", "tn", "net_benefit", *withheld])
        case AcrossSites():
            # Its counts leave out the rows with no site, which may be few.
            overall = shareable(value.overall) | dict.fromkeys(("n", *_TELL_THE_EVENTS))
            return {"sites": _groups(value.sites), "overall": overall}
        case ByPeriod():
            return {"periods": _groups(value.periods)}
        case Subgroups():
            return {"levels": _levels(value)}
        case Provenance() if value.attrition:
            return {"attrition": merged_cuts(value.attrition)}
        case Shift():
            outside = None if is_small(value.outside) else value.outside
            return {"outside": outside, "smd": round(value.smd, 2)}
        case FluidCourse():
            # A quartile is one patient's value.
            return {
                name: None
                if is_small(value.n)
                else [significant(x, 2) for x in getattr(value, name)]
                for name in ("median", "lower_quartile", "upper_quartile")
            }
        case Importance():
            # Times the rows, an exact mean is a sum of values, or the count of a characteristic.
            total = value.mean_abs / value.share if value.share else 0.0
            return {
                "mean_abs": rounded_within(value.mean_abs, total / 3),
                "share": round(value.share, 2),
            }
        case Variant():
            return {"n_train": nearest_ten(value.n_train)}
        case VariantResult():
            return {"performance": shareable(value.performance) | _tens(value.performance)}
        case TimingResult():
            return _tens(value)
    return {}


def _tens(counted: GroupPerformance | TimingResult) -> dict[str, Any]:
    return {"n": nearest_ten(counted.n), "events": nearest_ten(counted.events)}


def _groups(groups: list[GroupPerformance]) -> list[dict[str, Any]]:
    entries = []
    for group in shown_groups(groups):
        entry = shareable(group.performance)
        if not (group.n[0].isdigit() and group.events[0].isdigit()):
            # An exact AUC is a fraction whose denominator is the product of the hidden counts.
            entry = _as_printed(entry)
        entry |= {} if group.n[0].isdigit() else {"n": None}
        entries.append(entry | dict.fromkeys(() if group.events[0].isdigit() else _TELL_THE_EVENTS))
    return entries


def _as_printed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_printed(each) for key, each in value.items()}
    return round(value, 2) if isinstance(value, float) else value


def _levels(subgroups: Subgroups) -> list[dict[str, Any]]:
    judged = {
        each.performance.name: each for each in subgroups.levels if not each.performance.too_few
    }
    entries = []
    for performance in _groups([level.performance for level in subgroups.levels]):
        entry: dict[str, Any] = {"performance": performance}
        if level := judged.get(performance["name"]):
            rates = level.sensitivity.estimate, level.specificity.estimate
            withheld = withheld_rates(
                level.performance.n, level.performance.events, *rates, level.cells
            )
            for name in RATES[:2]:
                is_hidden = name in withheld or performance["events"] is None
                entry[name] = None if is_hidden else getattr(level, name)
            entry["importance"] = level.importance
        entries.append(entry)
    return entries
