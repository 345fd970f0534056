"""Stopping at a code for a missing value among the counts or the features."""

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.checks.candidates import allowing
from cohortwise.modeling.checks.code_checks import codes_found
from cohortwise.modeling.checks.zeros import has_detached_zeros
from cohortwise.modeling.counts.candidates import named_like_area_id
from cohortwise.modeling.counts.panel import Panel, Settings
from cohortwise.modeling.data.codes import code_for_missing


def refuse_codes(panel: Panel, settings: Settings, source: str, count: str) -> None:
    columns = {count: panel.count} | {
        name: panel.columns[name].to_numpy(np.float64)
        for name in panel.columns.columns
        if settings.features_named or not named_like_area_id(name)
    }
    codes = {}
    for name, values in columns.items():
        if name in settings.allow:
            continue
        known = _unrepeated(panel, values)
        if (code := code_for_missing(known)) is not None:
            codes[name] = code
        elif name != count and has_detached_zeros(known):
            codes[name] = 0.0
    if codes:
        raise CohortwiseError(
            f"{codes_found(source, codes, columns)} Leave those cells empty. If it is a true "
            f"value, add {allowing(codes)}."
        )


def _unrepeated(panel: Panel, values: Floats) -> Floats:
    """A region's area, or a month's national index, is no commoner for being in many rows."""
    rows = pd.DataFrame({"region": panel.region, "period": panel.period, "value": values}).dropna()
    rows = rows.drop_duplicates(["region", "value"]).drop_duplicates(["period", "value"])
    return rows["value"].to_numpy(np.float64)
