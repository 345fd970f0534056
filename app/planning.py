"""From the arguments that `extract` and `sql` share to a plan."""

import math
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cohortwise.cohorts.compile.catalog import Catalog, load_catalog
from cohortwise.cohorts.compile.code_lists import Row
from cohortwise.cohorts.compile.code_spelling import folded
from cohortwise.cohorts.compile.parameters import Parameter, resolve
from cohortwise.cohorts.compile.plan import Plan, make_plan
from cohortwise.common.arguments import as_list
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.windows import parse_window

PathLike = str | os.PathLike[str]
Windows = Sequence[str | float] | str | float

_DEFAULT_HOURS = 24
_MOST_WINDOWS = 48


def plan_for(
    cohort: PathLike,
    database: str,
    *,
    windows: Windows | None = None,
    settings: Mapping[str, Parameter] | None = None,
    as_published: bool = False,
    definitions: PathLike | None = None,
    also: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    absent_tables: Collection[str] = (),
) -> Plan:
    own = Path(definitions).expanduser() if definitions else None
    settings = {folded(name): value for name, value in (settings or {}).items()}
    catalog = load_catalog(database, os.fspath(cohort), own, _read_rows, settings, absent_tables)
    parameters = resolve(catalog, settings, as_published)
    if windows is None:
        published = catalog.cohort.listed("published window") if as_published else []
        windows = [_DEFAULT_HOURS, *published]
    given: list[str | float] = as_list(windows)
    by_name = {window.name: window for window in map(parse_window, given)}
    if not 0 < len(by_name) <= _MOST_WINDOWS:
        raise CohortwiseError(f"{len(by_name)} windows were asked for. Give 1 to {_MOST_WINDOWS}.")
    if "stay" in by_name and not parameters.hindsight:
        raise CohortwiseError(
            "--window stay uses what happened until the patient left, which no model can know. "
            "Give a number of hours, or add --as-published to reproduce a paper that did this."
        )
    wanted = sorted(by_name.values(), key=lambda window: window.hours or math.inf)
    patterns = " ".join(as_list(columns)).lower().replace(",", " ").split()
    return make_plan(catalog, wanted, parameters, as_list(also), patterns)


def catalog_for(
    database: str, definitions: PathLike | None, absent_tables: Collection[str] = ()
) -> Catalog:
    """The definitions and code lists, for a command that builds no cohort."""
    own = Path(definitions).expanduser() if definitions else None
    return load_catalog(database, "all-stays", own, _read_rows, {}, absent_tables)


def _read_rows(file: Path, numeric: Collection[str]) -> list[Row]:
    import pandas as pd  # slow to import, and needed only for users' own lists

    from cohortwise.tables import read_table

    table = read_table(file)
    names = {"_".join(column.lower().split()): column for column in table.columns}
    cells = {
        name: table.numbers(column) if name in numeric else table.written(column)
        for name, column in names.items()
    }
    return [
        (table.where(row), {n: None if pd.isna(c[row]) else str(c[row]) for n, c in cells.items()})
        for row in range(len(table))
    ]
