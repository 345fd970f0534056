from datetime import date

import numpy as np
import pandas as pd
import pytest

from cohortwise import CohortwiseError
from cohortwise.tables import read_table
from cohortwise.tables.panels import first_test_day, read_panel
from support.counts import COLUMNS, planted_counts

USUAL = {"group": None, "population": None, "features": (), "exclude": ()} | COLUMNS


def panel_of(frame, **options):
    return read_panel(read_table(frame), **USUAL | {"test_from": date(2019, 1, 1)} | options)[0]


def test_row_order_month_ends_and_two_columns_give_the_same_panel():
    frame = planted_counts()
    days = frame["date"].dt
    expected = panel_of(frame)
    for panel in (
        panel_of(frame.sample(frac=1, random_state=0)),
        panel_of(frame.assign(date=frame["date"] + pd.offsets.MonthEnd())),
        panel_of(frame.assign(y=days.year, m=days.month), time="y,m"),
        panel_of(frame.assign(y=days.year, m=days.month_name()), time="y, m"),
    ):
        assert panel.starts.equals(expected.starts)
        assert panel.period.tolist() == list(range(48)) * 4
        assert panel.count.tolist() == frame["cases"].tolist()
        assert panel.columns["heat"].tolist() == frame["heat"].tolist()


def test_weeks_run_on_through_a_year_of_53():
    frame = planted_counts(regions=1, periods=270, frequency="W-MON")
    panel = panel_of(frame.join(frame["date"].dt.isocalendar()), time="year,week")
    assert (panel.unit, panel.season.max()) == ("week", 53)
    assert panel.period.tolist() == list(range(270))


def test_a_lag_goes_by_time_and_stays_in_its_region():
    frame = planted_counts(regions=2, periods=5).assign(cases=range(10)).drop(index=2)
    panel = panel_of(frame)
    np.testing.assert_array_equal(
        panel.earlier(panel.count, 1), [np.nan, 0, np.nan, 3, np.nan, 5, 6, 7, 8]
    )


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("cases", -1, "row 6: cases is not a count"),
        ("cases", 2.5, "row 6: cases is not a count"),
        ("region", None, "row 6: region is missing"),
        ("region", "Total", "row 6: totals"),
        ("date", pd.NaT, "row 6: date is missing"),
        ("date", pd.Timestamp("2016-01-15"), "row 6: row 1 has the same region and month"),
        ("area", "coast", "row 6: area differs"),
        ("people", 0, "row 6: people is missing or not above 0"),
    ],
)
def test_a_bad_row_is_named(column, value, message):
    frame = planted_counts().astype({"cases": float}).assign(people=100)
    frame.loc[5, column] = value
    with pytest.raises(CohortwiseError, match=message):
        panel_of(frame, group="area", population="people")


def test_a_suppressed_count_is_refused():
    frame = planted_counts().astype({"cases": str})
    frame.loc[5, "cases"] = "<5"
    with pytest.raises(CohortwiseError, match='row 6, column cases: "<5"'):
        panel_of(frame)


def test_daily_rows_are_refused():
    with pytest.raises(CohortwiseError, match="mostly 1 day apart"):
        panel_of(planted_counts(frequency="D"))


def test_the_first_test_day_is_read_or_refused():
    for written in (2019, "2019-01", "1 Jan 2019", "01/01/2019", pd.Timestamp("2019-01-01")):
        assert first_test_day(written) == date(2019, 1, 1)
    with pytest.raises(CohortwiseError, match="--test-from 01/02/2019"):
        first_test_day("01/02/2019")
