"""From the arguments that `extract` and `sql` share to a plan."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from cohortwise.cohorts.compile.catalog import load_catalog
from cohortwise.cohorts.compile.code_lists import Row
from cohortwise.cohorts.compile.parameters import Parameter, parse_windows
from cohortwise.cohorts.compile.plan import Plan, make_plan
from cohortwise.common.arguments import as_list

PathLike = str | os.PathLike[str]
Windows = Sequence[str | float] | str | float

_DEFAULT_HOURS = 24


def plan_for(
    cohort: PathLike,
    database: str,
    *,
    windows: Windows | None,
    settings: Mapping[str, Parameter] | None,
    as_published: bool,
    definitions: PathLike | None,
    also: Sequence[str] | None = None,
) -> Plan:
    own = Path(definitions).expanduser() if definitions else None
    catalog = load_catalog(database, os.fspath(cohort), own, _read_rows)
    if windows is None:
        published = catalog.cohort.setting("published window") if as_published else None
        windows = [_DEFAULT_HOURS, published or _DEFAULT_HOURS]
    given: list[str | float] = as_list(windows)
    wanted = parse_windows(given, as_published=as_published)
    return make_plan(catalog, wanted, settings or {}, as_published=as_published, also=as_list(also))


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
