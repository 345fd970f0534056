"""A table of counts by region and by month or week."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.labels import label_key
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.counts.panel import Panel, Unit
from cohortwise.tables.dates import MONTHS, unambiguous_date
from cohortwise.tables.spelling import TOTALS
from cohortwise.tables.table import Table

MAX_ROWS = 500_000
MAX_FEATURES = 1_000


def read_panel(
    table: Table,
    *,
    count: str,
    region: str,
    time: str,
    group: str | None,
    population: str | None,
    features: Sequence[str],
    exclude: Sequence[str],
    test_from: date,
) -> tuple[Panel, date]:
    """The panel, and the start of the first period that is dated `test_from` or later."""
    clock = [time] if table.find(time) or "," not in time else time.split(",", 1)
    roles = [table.column(name) for name in (count, region, *clock, *([group] if group else []))]
    if len(set(roles)) < len(roles):
        raise CohortwiseError("--count, --region, --time and --group must name different columns.")
    names = _feature_names(table, features, exclude, roles)
    counts = np.asarray(table.numbers(count, limits=False), np.float64)
    known = ~np.isnan(counts)
    if not known.any():
        raise CohortwiseError(f"{table.name}: {count} is empty in every row. Name another --count.")
    whole = (counts >= 0) & (counts == np.round(counts))
    _refuse(table, known & ~whole, f"{count} is not a count. Give a whole number, 0 or more.")
    labels = table.categories(region)
    _refuse(table, labels.isna(), f"{region} is missing. Name the region, or delete the row.")
    totals = [label for label in labels.unique() if TOTALS.fullmatch(label_key(label))]
    _refuse(table, labels.isin(totals), "totals would be counted twice. Delete such rows.")
    codes, regions = pd.factorize(labels, sort=True)
    days = table.dates(time) if len(clock) == 1 else _from_year_and_part(table, *clock)
    _refuse(table, days.isna(), f"{time} is missing. Give the date, or delete the row.")
    unit, period, starts = _periods(table, codes, pd.DatetimeIndex(days), time)
    order = np.lexsort((period, codes))
    late = (days >= pd.Timestamp(test_from)).to_numpy()
    later = period[late]
    columns = {name: table.numbers(name, among_counts=True) for name in names}
    panel = Panel(
        unit=unit,
        regions=list(regions),
        region=codes[order].astype(np.int64),
        period=period[order],
        starts=starts,
        count=counts[order],
        columns=pd.DataFrame(columns, pd.RangeIndex(len(table))).iloc[order].reset_index(drop=True),
        population=_population(table, population, known | late, order),
        groups=_groups(table, group, labels) if group else {},
        readings=table.readings(),
        count_name=None if roles[0] in map(table.column, exclude) else roles[0],
    )
    return panel, starts[later.min()].date() if len(later) and later.min() else test_from


def first_test_day(test_from: str | int | date) -> date:
    if isinstance(test_from, date):
        return date(test_from.year, test_from.month, test_from.day)
    text = str(test_from).strip()
    day = unambiguous_date(f"{text}-01" if re.fullmatch(r"\d{4}", text) else text)
    if day is None:
        raise CohortwiseError(
            f"--test-from {test_from} is not a date, or not clearly one. Write it as 2019, "
            "2019-01, 2019-01-01 or 2019-W01."
        )
    return day


def _refuse(table: Table, bad: "Mask | pd.Series[bool]", problem: str) -> None:
    if bad.any():
        raise CohortwiseError(f"{table.where(int(np.argmax(bad)))}: {problem}")


def _feature_names(
    table: Table, features: Sequence[str], exclude: Sequence[str], roles: list[str]
) -> list[str]:
    excluded = {table.column(name) for name in exclude}
    named = list(dict.fromkeys(table.column(name) for name in features))
    if roles[0] in named:
        raise CohortwiseError(f"{roles[0]} is the count, so it cannot be a --feature.")
    others = (name for name in table.columns if name not in {*roles, *excluded})
    names = named or [name for name in others if table.kind(name) == "number"]
    if len(table) > MAX_ROWS or len(names) > MAX_FEATURES:
        raise CohortwiseError(
            f"{table.name} has {len(table):,} rows and {len(names):,} features. The limits for "
            f"counts are {MAX_ROWS:,} and {MAX_FEATURES:,}. Use larger regions, fewer years, or "
            "--feature."
        )
    return [name for name in names if name not in excluded]


def _from_year_and_part(table: Table, year: str, part: str) -> "pd.Series[pd.Timestamp]":
    if table.kind(part) == "text":
        parts = table.categories(part).str.lower().map(MONTHS).astype(float)
    else:
        parts = table.numbers(part)
    weekly = parts.median() > 12
    pairs = list(zip(table.numbers(year).fillna(0), parts.fillna(0), strict=True))
    starts: dict[tuple[float, float], date] = {}
    for y, n in set(pairs):
        if y >= 1000 and y == int(y) and n == int(n):
            with suppress(ValueError, OverflowError):
                starts[y, n] = (date.fromisocalendar if weekly else date)(int(y), int(n), 1)
    days = pd.to_datetime(pd.Series([starts.get(pair) for pair in pairs]))
    _refuse(
        table,
        days.isna(),
        f"{year} and {part} are not a year and {'one of its ISO weeks' if weekly else 'a month'}. "
        "Correct them, or give --time a column of dates.",
    )
    return days


def _periods(
    table: Table, region: Ints, days: pd.DatetimeIndex, time: str
) -> tuple[Unit, Ints, pd.DatetimeIndex]:
    elapsed = np.asarray((days - days.min()).days)
    order = np.lexsort((elapsed, region))
    gaps = np.diff(elapsed[order])[np.diff(region[order]) == 0]
    usual = int(np.bincount(gaps[gaps > 0]).argmax()) if gaps.any() else 0
    unit: Unit = "week" if usual == 7 else "month"
    if usual == 7:
        period = np.round(elapsed / 7).astype(np.int64)
        starts = pd.date_range(days.min(), periods=period.max() + 1, freq="7D")
    elif 28 <= usual <= 31:
        months = np.asarray(days.year * 12 + days.month, dtype=np.int64)
        period = months - months.min()
        starts = pd.date_range(days.min().replace(day=1), periods=period.max() + 1, freq="MS")
    else:
        raise CohortwiseError(
            f"{table.name}: a region's dates in {time} are mostly {usual} day{'s' * (usual != 1)} "
            "apart. Give one row "
            "for each region and month, or each region and week. If the year and the month or "
            "week are two columns, name both: --time year,month."
        )
    keys = region * len(starts) + period
    repeated = pd.Series(keys).duplicated().to_numpy()
    first = table.grid.rows[np.argmax(keys == keys[np.argmax(repeated)])]
    _refuse(table, repeated, f"row {first} has the same region and {unit}. Sum them into one row.")
    return unit, period, starts


def _population(table: Table, name: str | None, needed: Mask, order: Ints) -> Floats | None:
    if name is None:
        return None
    values = table.numbers(name, limits=False)
    _refuse(table, needed & ~(values > 0), f"{name} is missing or not above 0. Fill it in.")
    return np.asarray(values, np.float64)[order]


def _groups(table: Table, name: str, regions: "pd.Series[str]") -> dict[str, list[str]]:
    groups = table.categories(name)
    first = groups.groupby(regions).transform("first")
    _refuse(
        table,
        groups.notna() & (groups != first),
        f"{name} differs from that of the region's earlier rows. Give each region one group.",
    )
    return {str(group): sorted(of.unique()) for group, of in regions.groupby(first)}
