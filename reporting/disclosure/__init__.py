"""Disclosure control: one pass from results to what may be shared. Reports and JSON render that.

A result, or a field of one, is private unless `declared.py` lists it.
"""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from pydantic import BaseModel

from cohortwise.reporting.disclosure.counts import PRIVATE
from cohortwise.reporting.disclosure.declared import DRAWN, STORED
from cohortwise.reporting.disclosure.rules import protected

T = TypeVar("T")


def shareable(results: T) -> T:
    """The same results, with each private field `PRIVATE` and each telling figure `Masked`."""
    return cast(T, _shareable(results))


def is_stored(result: Any, name: str) -> bool:
    """Whether a field of a shareable result belongs in JSON."""
    return getattr(result, name) is not PRIVATE and name not in DRAWN.get(type(result), "").split()


def _shareable(value: Any) -> Any:
    match value:
        case None | int() | float() | str() | np.generic() | BaseModel():
            return value
        case pd.DataFrame() | pd.Series():
            return value
        case Mapping():
            return {key: _shareable(each) for key, each in value.items()}
        case list() | tuple() | frozenset():
            return type(value)(map(_shareable, value))
    if not (declared := f"{STORED.get(type(value), '')} {DRAWN.get(type(value), '')}".split()):
        return PRIVATE
    value = protected(value)
    parts = {field.name: getattr(value, field.name) for field in fields(value)}
    shown = {name: _shareable(part) for name, part in parts.items() if name in declared}
    return replace(value, **dict.fromkeys(parts, PRIVATE) | shown)
