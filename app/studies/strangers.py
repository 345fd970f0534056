"""Stopping at an id that different people share, as namesakes and hospitals' own numbers are."""

import re
from shlex import quote

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.identifiers import is_identifier, words_of
from cohortwise.tables import Table
from cohortwise.tables.identifiers import id_keys
from cohortwise.tables.spelling import as_text

_FIXED = re.compile(
    r"(patient )?(sex|gender|(is )?(fe)?male|dob|(date|year) of birth|birth ?(date|year))"
    r"( [mf01] [mf01])?|性别|성별"
)
_AGE = re.compile(r"(patient )?age( (in )?(years?|yrs?|y))?( (at|on) \w+)?|年龄|나이|연령")
_SITE = re.compile(r"(site|hospital|cent(er|re))( (id|name))?")
_FEWEST_PAIRS = 5
_YEARS_APART = 5


def refuse_strangers(table: Table, patient: str) -> None:
    ids = pd.factorize(id_keys(table.grid.cells[patient]).to_pandas())[0]
    others = [name for name in table.columns if name != patient and table.is_plain(name)]
    sign = next(filter(None, (_sign(table, name, ids) for name in others)), None)
    if sign is None:
        return
    finer = (name for name in others if _is_finer_id(table, name, ids))
    better = "".join(f", such as --patient {quote(name)}" for name in list(finer)[:1])
    raise CohortwiseError(
        f"In {table.name}, rows with the same {patient} look like different people: they {sign}. "
        f"Name the column of patients' ids with --patient{better}. If each hospital numbers its "
        "own patients, add a column that joins the hospital and the number. If each row is a "
        f"different patient, give --patient none. If {patient} is right, give --patient "
        f"{quote(patient)}."
    )


def _sign(table: Table, name: str, ids: Ints) -> str | None:
    words = words_of(name)
    is_age, is_site = _AGE.fullmatch(words), _SITE.fullmatch(words)
    if not (is_age or is_site or _FIXED.fullmatch(words)):
        return None
    text = id_keys(table.grid.cells[name]).to_pandas()
    if is_age:
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(np.float64)
    else:
        codes = pd.factorize(text)[0]
        values = np.where(codes < 0, np.nan, codes)
    rows = np.flatnonzero((ids >= 0) & ~np.isnan(values))
    shuffled = np.random.default_rng(0).permutation(rows)
    apart = _YEARS_APART if is_age else 0
    differ = np.abs(_steps(values, ids, shuffled)) > apart
    if differ.sum() < _FEWEST_PAIRS:
        return None
    if is_site:
        # Some patients are transferred, but others come back to the same hospital.
        is_own_numbering = differ.all() and len(differ) >= max(20, len(rows) / 10)
        return f"never have the same {name}" if is_own_numbering else None
    steps = _steps(values, ids, rows)
    if is_age and min((steps > 0).mean(), (steps < 0).mean()) < 0.2:
        return None  # visits in order of time
    by_chance = (np.abs(np.diff(values[shuffled])) > apart).mean()
    is_chance = differ.mean() > (0.75 if is_age else 0.5) * by_chance
    return f"differ in {name} about as often as strangers do" if is_chance else None


def _steps(values: Floats, ids: Ints, rows: Ints) -> Floats:
    """From each of these rows to the next that has its id."""
    rows = rows[np.argsort(ids[rows], kind="stable")]
    return np.asarray(np.diff(values[rows])[np.diff(ids[rows]) == 0])


def _is_finer_id(table: Table, name: str, ids: Ints) -> bool:
    values = as_text(table.grid.cells[name]).to_pandas().astype("str")
    if values.nunique() <= ids.max() + 1 or table.kind(name) == "date":
        return False
    if table.kind(name) == "number":
        values = pd.to_numeric(values, errors="coerce")
    return is_identifier(values, np.arange(len(values)))
