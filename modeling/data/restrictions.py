"""Which values meet a restriction."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.labels import label_key
from cohortwise.modeling.arrays import Mask
from cohortwise.modeling.settings.validation import Restriction

_TESTS = {"at_least": "ge", "above": "gt", "at_most": "le", "below": "lt"}
_TRUTHS = {"yes": 1, "true": 1, "no": 0, "false": 0}


def meets(restriction: Restriction, values: "pd.Series[Any]") -> Mask:
    """A missing value meets none."""
    kept = values.notna()
    for key, limit in restriction.limits.items():
        is_date = isinstance(limit, date)
        if not (is_datetime64_any_dtype(values) if is_date else is_numeric_dtype(values)):
            raise CohortwiseError(
                f"{restriction.column} does not hold {'dates' if is_date else 'numbers'}, so it "
                f"cannot be {key.replace('_', ' ')} {limit}. Correct the limit, or give one_of."
            )
        kept &= getattr(values, _TESTS[key])(pd.Timestamp(limit) if is_date else limit)
    if restriction.one_of:
        kept &= _among(restriction, restriction.one_of, values)
    if restriction.none_of:
        kept &= ~_among(restriction, restriction.none_of, values)
    return np.asarray(kept, dtype=bool)


def _among(restriction: Restriction, listed: tuple[str, ...], values: "pd.Series[Any]") -> Mask:
    keys = [label_key(each) for each in listed]
    if not is_numeric_dtype(values):
        return values.astype("str").map(label_key, na_action="ignore").isin(keys).to_numpy()
    try:
        return values.isin([float(_TRUTHS.get(key, key)) for key in keys]).to_numpy()
    except ValueError:
        raise CohortwiseError(
            f"{restriction.column} holds numbers, so it cannot be {' or '.join(listed)}. Give "
            "numbers, or yes or no."
        ) from None
