"""Finding the column that says whose each row is, and stopping to ask where that is unclear."""

from collections.abc import Collection
from shlex import quote

import numpy as np
import pandas as pd
import polars as pl

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.identifiers import (
    could_be_id,
    is_identifier,
    named_like_id,
    named_like_identifier,
    named_like_patient_id,
    named_like_persons_name,
)
from cohortwise.modeling.data.repeats import MOST_ROWS, grouping_columns, has_like_rows
from cohortwise.studies.strangers import refuse_strangers
from cohortwise.tables import Table
from cohortwise.tables.identifiers import id_keys
from cohortwise.tables.spelling import as_text

EACH_ROW = "none"
_PLAIN_NAMES = ("patient", "subject", "record_id", "id")
_MOST_BLANK = 0.05
_MOST_COLUMNS = 200
_OR_EACH_ROW = f"If each row is a different patient, give --patient {EACH_ROW}."


def find_patient(
    table: Table,
    given: str | None,
    y: "pd.Series[float] | Floats",
    *,
    usual: str | None = None,
    ignore: Collection[str | None] = (),
) -> str | None:
    """The column of patients' ids, or None if each row is its own patient.

    `given` is the user's answer, and `usual` a name to try first, such as a saved model's. `y` is
    each row's outcome as 0, 1 or NaN. `ignore` has the outcome's and the site's columns.
    """
    if given is not None:
        if not given or (given.casefold() == EACH_ROW and not table.find(given)):
            return None
        return _filled(table, table.column(given))
    is_ours = table.metadata is not None or all(map(table.find, ("stay_id", "not_at_risk")))
    if is_ours and (extracted := table.find("patient_id")):
        return extracted
    ignored = {table.find(name) for name in ignore if name}
    columns = [name for name in table.columns if name not in ignored]
    named = _by_name(table, columns, usual)
    column = named and _filled(table, named)
    if column:
        refuse_strangers(table, column)
    _refuse_repeats(table, column, [name for name in columns if name != column], np.asarray(y))
    return column


def _by_name(table: Table, columns: list[str], usual: str | None) -> str | None:
    """Of several ids, the one that joins the most rows: the others may number the visits."""
    plain = [table.find(name) for name in (usual, *_PLAIN_NAMES) if name]
    ids = [name for name in columns if named_like_patient_id(name) or name in plain]
    names = [name for name in columns if named_like_persons_name(name)]
    values = {name: id_keys(table.grid.cells[name]) for name in (*ids, *names)}
    sizes = {name: each.drop_nulls().n_unique() for name, each in values.items()}
    usable = [name for name in sizes if sizes[name] > min(2, len(table) - 1)]
    # An id with one or two values is of as many patients, if the model or its name says so.
    few = [name for name in ids if sizes[name] and name not in usable]
    if usual and (known := table.find(usual)) in few:
        return known
    complete = [name for name in usable if values[name].null_count() <= _MOST_BLANK * len(table)]
    # A name may be a hospital's or a drug's, and is then shared by many rows.
    names = [name for name in names if sizes[name] >= len(table) / 20]
    for kind in (ids, names):
        if found := [name for name in kind if name in complete]:
            return min(found, key=lambda name: (sizes[name], not named_like_patient_id(name)))
    last = [name for name in (*ids, *names) if name in usable]
    return next(iter([*last, *filter(named_like_patient_id, few)]), None)


def _filled(table: Table, column: str) -> str:
    blank = as_text(table.grid.cells[column]).is_null()
    if blank.sum() > _MOST_BLANK * len(table):
        raise CohortwiseError(
            f"{table.where(blank.arg_true()[0])}: the patient's id, {column}, is empty, as in "
            f"{blank.sum():,} of the {len(table):,} rows. If an id stands for the rows below it, "
            "as in merged cells, write it in every row. Or name another column with --patient. "
            + _OR_EACH_ROW
        )
    return column


def _refuse_repeats(table: Table, patient: str | None, columns: list[str], y: Floats) -> None:
    """One row of each known patient is judged, since the id may be that of a visit."""
    cells = table.grid.cells.head(MOST_ROWS)
    rows = np.arange(cells.height)
    if patient:
        ids = id_keys(cells[patient])
        rows = rows[(ids.is_first_distinct() | ids.is_null()).to_numpy()]
    likeliest = sorted(columns, key=lambda name: not named_like_identifier(name))[:_MOST_COLUMNS]
    readable = [name for name in likeliest if table.is_plain(name)]
    frame = pd.DataFrame({name: _values(cells[name].gather(rows)) for name in readable})
    if frame.empty:
        return
    y = y[rows].astype(np.float64)
    suspects = grouping_columns(frame, y)
    identifiers = [name for name in readable if is_identifier(frame[name], np.arange(len(frame)))]
    if not patient:
        suspects += [n for n in readable if named_like_id(n) and _repeats_a_little(frame[n])]
    if not suspects and not has_like_rows(frame.drop(columns=identifiers), y):
        return
    if likely := [name for name in suspects if could_be_id(frame[name])]:
        best = max(likely, key=lambda name: (name in identifiers, frame[name].nunique()))
        sign = f"rows that share a value of {best} look like one patient's"
        remedy = f"If that is the patient's id, give --patient {quote(best)}, or name another."
    else:
        sign = "many rows are copies of one another, or nearly so"
        sign += "".join(f" (see those that share a value of {name})" for name in suspects[:1])
        remedy = "Name the column of patients' ids with --patient, or add one, or delete copies."
    raise CohortwiseError(
        f"In {table.name}, {sign}{f', although their {patient} differs' if patient else ''}. A "
        f"patient who is counted as several makes a model look better than it is. {remedy} "
        + (f"If {patient} is right, give --patient {quote(patient)}." if patient else _OR_EACH_ROW)
    )


def _values(cells: pl.Series) -> "pd.Series[float] | pd.Series[str]":
    """Read leniently, and without a trace in the table's summary: most may never be used."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).to_pandas()
    text = as_text(cells)
    numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    is_numeric = numbers.count() >= 0.9 * text.count()
    return numbers.to_pandas() if is_numeric else text.to_pandas().astype("str")


def _repeats_a_little(values: "pd.Series[float] | pd.Series[str]") -> bool:
    """As an id of patients does. One of wards or surgeons repeats far more."""
    return bool(max(values.count() / 10, 20) < values.nunique() < 0.9 * values.count())
