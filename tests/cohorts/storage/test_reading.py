"""CSV files as PhysioNet writes them, as other programs save them, and damaged."""

import csv
import gzip
import io
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise import CohortwiseError
from cohortwise.cohorts.storage import streaming
from cohortwise.cohorts.storage.scans import Scan
from support.downloads import CHART_HEADER, chart_row, items, mimic, read, write

TIME = datetime(2150, 1, 31, 14, 5)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streaming, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(streaming, "_ROWS_IN_PART", 50)


def test_doubled_quotes_far_down_a_file(tmp_path):
    rows = read(mimic(tmp_path, *[chart_row()] * 30_000, chart_row(value='"4"" x 4"", sterile"')))
    assert len(rows) == 30_001
    assert rows[-1][3] == '4" x 4", sterile'


def test_a_backslash_is_an_ordinary_character(tmp_path):
    mimic(
        tmp_path, chart_row(value="\\113", number=""), chart_row(value='"see note\\"', number="2")
    )
    assert [row[3:] for row in read(tmp_path)] == [("\\113", None), ("see note\\", 2)]


def test_text_is_utf8_whatever_the_locale(tmp_path):
    mimic(tmp_path, chart_row(value="µg – 37°C"))
    code = "import sys; from support.downloads import read; print(ascii(read(sys.argv[1])[0][3]))"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment = os.environ | locale | {"PYTHONPATH": str(Path(__file__).parents[2])}
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path], env=environment)
    assert printed.decode().strip() == ascii("µg – 37°C")


@given(
    st.lists(st.text(' ,"\n\\aµ\t', max_size=90), min_size=1, max_size=20),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, texts, quoting, newline):
    text = io.StringIO()
    csv.writer(text, quoting=quoting, lineterminator=newline).writerows(
        [("stay_id", "value"), *enumerate(texts)]
    )
    folder = mimic(tmp_path_factory.mktemp("download"))
    write(folder / "icu/chartevents.csv.gz", text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "BLOCK_BYTES", 200)
        rows = read(folder, Scan("chartevents", frozenset({"stay_id", "value"})))
    assert rows == [(number, text.strip(" ") or None) for number, text in enumerate(texts)]


def test_rows_keep_their_order_across_blocks_and_parts(tmp_path, small_blocks):
    mimic(tmp_path, *(chart_row(stay, item=stay % 3) for stay in range(600)))
    rows = read(tmp_path, items(0, 2, columns=["stay_id"]))
    assert rows == [(stay,) for stay in range(600) if stay % 3 != 1]


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{CHART_HEADER.upper()}\r\n1,2150-01-31 14:05:00,7,a,0.5\r\n",
        f"{CHART_HEADER}\n\n,,,,\n1,2150-01-31 14:05:00,7,a,.5\n\n",
        f"Exported on Monday\n\n{CHART_HEADER}\n1,2150-01-31 14:05:00,7,a,0.5",
        f"{CHART_HEADER}\n1,2150-01-31 14:05:00,7,a,0.5\n".replace(",", ";"),
        f"{CHART_HEADER}\n1,2150-01-31 14:05:00,7,a,0.5\n".replace(",", "\t"),
        f"{CHART_HEADER}\n1.0,2150-01-31T14:05:00Z,7.0, a ,5e-1 \n",
        f"{CHART_HEADER}\n1,2150/1/31 14:05,7,a,0.5\n",
        ",valuenum,extra,value,itemid,charttime,stay_id\n0,0.5,x,a,7,2150-01-31 14:05:00.000,1\n",
    ],
)
def test_a_file_saved_another_way_reads_the_same(tmp_path, text):
    write(mimic(tmp_path) / "icu/chartevents.csv.gz", text)
    assert read(tmp_path) == [(1, TIME, 7, "a", 0.5)]


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (["1,2150-01-31 14:05:00,7,a"], "has 4 fields where the header has 5"),
        ([chart_row() + ",1", "1,2150-01-31 14:05:00,7,a"], "has 6 fields"),
        ([chart_row(value='5" tube'), chart_row(value='6" tube')], "has a quote"),
        ([chart_row(value='"open')], "has a quote"),
        ([chart_row(number="high")], "valuenum that is not a number"),
        ([chart_row(number="NA")], "NA: missing values must be empty"),
        ([chart_row(stay="1.5")], "stay_id that is not a whole number"),
        (["1,01/02/2150 14:05,7,a,1"], "charttime that is not a time"),
        (["1,01-02-03 14:05:00,7,a,1"], "charttime that is not a time"),
    ],
)
def test_a_bad_line_is_named_and_never_skipped(tmp_path, small_blocks, lines, fault):
    good = [chart_row(value='"two\nlines"')] * 100
    with pytest.raises(CohortwiseError, match=f"Line 203 of icu/chartevents.csv.gz .*{fault}"):
        read(mimic(tmp_path, *good, "", *lines, *[chart_row()] * 100))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) * 6 // 10], "ends early"),
        (lambda data: data[:-4], "ends early"),
        (lambda data: data[:-8] + bytes(4) + data[-4:], "cannot be unpacked"),
        (lambda data: data[:3000] + bytes(50) + data[3050:], "probably (damaged|incomplete)"),
        (lambda data: b"", "is empty"),
        (lambda data: b"<!DOCTYPE html>\n<title>Log in</title>", "login page"),
        (lambda data: gzip.decompress(data).decode().encode("utf-16"), "UTF-16"),
        (lambda data: gzip.decompress(data).replace(b",80,", b",\xb5g,"), "not UTF-8"),
    ],
)
def test_a_damaged_file_fails_every_time_and_leaves_nothing(tmp_path, damage, message):
    folder, cache = mimic(tmp_path / "d", *map(chart_row, range(20_000))), tmp_path / "cache"
    file = folder / "icu/chartevents.csv.gz"
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        with pytest.raises(CohortwiseError, match=f"icu/chartevents.csv.gz .*{message}.*fetch"):
            read(folder, cache=cache)
    assert not list(cache.rglob("*.parquet"))


def test_a_missing_column_is_named_with_its_file(tmp_path):
    with pytest.raises(CohortwiseError, match=r"icu/chartevents\.csv\.gz has no column valuenum"):
        read(mimic(tmp_path, header="stay_id,charttime,itemid,value"))
