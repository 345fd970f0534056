"""Turns expectations about made-up stays into tests that run on both engines.

All the stays go into one database, so that hundreds of cases cost a handful of extractions, and
each case also shows that other patients' rows do not reach it.
"""

import csv
import hashlib
from functools import cache

import pandas as pd
import pytest

import cohortwise
from cohortwise.common.layouts import SYNTHETIC_FILE, layout
from cohortwise.synthetic.loading import load_folder
from support.demos import COHORTS
from support.once import made_once

_charts = {"mimic-iv": {}, "eicu": {}}


def write_download(folder, database, charts):
    for table in layout(database).tables.values():
        file = folder / table.file.removesuffix(".gz")
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.DictWriter(stream, table.columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(row for chart in charts for row in chart[table.name])
    (folder / SYNTHETIC_FILE).write_text("Made-up cases.\n")
    return folder


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    return folder


def expect(*expectations):
    for each in expectations:
        _charts[each.stay.database][id(each.stay.rows)] = each.stay.rows

    @pytest.mark.parametrize("engine", ["duckdb", "postgres"])
    def test(engine, request, tmp_path_factory):
        server = request.getfixturevalue("postgres") if engine == "postgres" else None
        for position, each in enumerate(expectations):
            key = (each.stay.database, each.cohort, each.options, engine)
            table = _read(_extracted(tmp_path_factory, server, key), each.window)
            assert (each.stay.id in table.index) == (each.values is not None), f"case {position}"
            if each.values:
                row = table.loc[each.stay.id]
                found = {name: None if pd.isna(row[name]) else row[name] for name in each.values}
                wanted = {name: _about(value) for name, value in each.values.items()}
                assert found == wanted, f"case {position} gives {found}"

    return test


def _about(value):
    """Published fractions have about four digits."""
    return pytest.approx(value, rel=5e-4) if isinstance(value, float) else value


def _extracted(tmp_path_factory, server, key):
    database, cohort, (published, settings), _ = key

    def download(folder):
        write_download(folder, database, _charts[database].values())

    def extract(folder):
        files = made_once(tmp_path_factory, f"cases-{database}", download)
        cohortwise.extract(
            cohort,
            _loaded(server, files) if server else files,
            folder,
            windows=[6, 12, 24, "stay"] if published else [6, 12, 24],
            as_published=published,
            settings=dict(settings),
            columns=None if cohort in COHORTS else "age",  # the others' cases ask only who and when
        )

    name = hashlib.sha256(repr(key).encode()).hexdigest()[:12]
    return made_once(tmp_path_factory, f"cases-{name}", extract)


@cache
def _loaded(server, files):
    address = server.new_database()
    load_folder(files, address)
    return address


@cache
def _read(folder, window):
    return pd.read_parquet(folder / f"features_{window}.parquet").set_index("stay_id")
