"""Rows are left behind before parsing only where that cannot change what is read."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise import CohortwiseError
from cohortwise.cohorts.storage import streaming
from support.downloads import chart_row, items, mimic, read, write

WANTED = (220045, 220046, 7)
ITEMS = st.sampled_from([*WANTED, 220047, 22004, 2200450, 999999, 8])
SPELLINGS = st.sampled_from(["{}", "{}", "{}", "{}.0", " {}", "{} ", "+{}", "0{}", "{}e0"])
NOTES = st.text(',"\n 2a', max_size=70) | st.sampled_from([",220047,", "x" * 63, "x" * 130])


@given(
    st.lists(st.tuples(ITEMS, SPELLINGS, NOTES, NOTES), min_size=1, max_size=30),
    st.permutations(["stay_id", "itemid", "value", "valueuom"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_exactly_the_wanted_items_are_read(tmp_path_factory, rows, header, newline):
    text = io.StringIO()
    writer = csv.DictWriter(text, header, lineterminator=newline)
    writer.writeheader()
    writer.writerows(
        {"stay_id": number, "itemid": spelling.format(item), "value": value, "valueuom": unit}
        for number, (item, spelling, value, unit) in enumerate(rows)
    )
    folder = mimic(tmp_path_factory.mktemp("download"))
    write(folder / "icu/chartevents.csv.gz", text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "BLOCK_BYTES", 500)
        found = read(folder, items(*WANTED, columns=["stay_id", "itemid", "value"]))
    assert found == [
        (number, item, value.strip(" ") or None)
        for number, (item, _, value, _) in enumerate(rows)
        if item in WANTED
    ]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (chart_row(item="22oo45"), "itemid that is not a whole number"),
        (chart_row(number="high"), "valuenum that is not a number"),
        (chart_row(item=220047) + ",1", "has 6 fields"),
    ],
)
def test_a_bad_line_among_unwanted_rows_is_named(tmp_path, line, fault):
    unwanted = [chart_row(item=220047)] * 50
    with pytest.raises(CohortwiseError, match=f"Line 52 of .*{fault}"):
        read(mimic(tmp_path, *unwanted, line, *unwanted), items(220045, columns=["valuenum"]))
