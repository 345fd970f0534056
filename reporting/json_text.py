"""Results as JSON. A figure that is hidden or not known is null."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from cohortwise.modeling.statistics.metrics import Measured
from cohortwise.reporting.wording import is_masked


def as_json(results: Any, keep: Callable[[Any, str], bool] = lambda result, name: True) -> str:
    """The text, with those fields of each result that `keep` allows."""

    def plain(value: Any) -> Any:
        match value:
            case _ if is_masked(value):
                return None
            case float():
                return float(value) if math.isfinite(value) else None
            case np.ndarray() | np.generic():
                return plain(value.tolist())
            case pd.DataFrame():
                return plain(value.to_dict("records"))
            case Mapping():
                return {str(key): plain(each) for key, each in value.items()}
            case list() | tuple():
                return list(map(plain, value))
        if not is_dataclass(value):
            return to_jsonable_python(value)
        parts = {f.name: getattr(value, f.name) for f in fields(value) if keep(value, f.name)}
        if isinstance(value, Measured) and parts.pop("estimates"):
            parts = value.figures() | parts
        return plain(parts)

    return json.dumps(plain(results), indent=1, ensure_ascii=False, allow_nan=False) + "\n"
