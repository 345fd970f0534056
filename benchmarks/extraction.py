"""Times extraction from the enlarged demos beside a plain DuckDB load of the same files."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import psycopg
from psycopg import sql
from timing import COHORTWISE, shared_folder, timed

from cohortwise.common.layouts import layout
from cohortwise.synthetic.loading import load_folder

THREE_WINDOWS = ["--window", 6, "--window", 12, "--window", 24]
INDEXED = {"subject_id", "hadm_id", "stay_id", "itemid", "charttime", "patientunitstayid"}


def load_with_indexes(folder: Path, database: str, address: str) -> None:
    tables = layout(database).tables
    with psycopg.connect(address, autocommit=True) as server:
        stays = tables[layout(database).stays_table]
        found = server.execute("SELECT to_regclass(%s)", [f"{stays.schema}.{stays.name}"])
        if found.fetchall()[0][0]:
            return
        for name in load_folder(folder, address):
            table = sql.Identifier(*name.split("."))
            for column in INDEXED.intersection(tables[name.split(".")[1]].columns):
                index = sql.SQL("CREATE INDEX ON {} ({})")
                server.execute(index.format(table, sql.Identifier(column)))
            server.execute(sql.SQL("VACUUM ANALYZE {}").format(table))


def measure(database: str, copies: int, asked: argparse.Namespace) -> dict[str, object]:
    shared, folder = shared_folder(), asked.folder / f"{database}-{copies}"
    if not folder.exists():
        demo, draft = shared / "data" / f"{database}-demo", folder.with_suffix(".draft")
        timed(sys.executable, shared / "bench/scale_demo.py", demo, draft, copies)
        draft.rename(folder)
    results: dict[str, object] = {"copies": copies}
    if not asked.no_baseline:
        baseline = timed(sys.executable, shared / "bench/extraction_baselines.py", folder)
        results |= json.loads(baseline.printed)
    runs: dict[str, list[object]] = {
        "first": ["cabg", "--source", folder, *THREE_WINDOWS],
        "next": ["ckd-cad", "--source", folder, "--window", 8, "--window", 48],
        "next_all_stays": ["all-stays", "--source", folder, *THREE_WINDOWS],
    }
    if asked.postgres:
        load_with_indexes(folder, database, asked.postgres)
        on_server = ["cabg", "--source", f"{database}={asked.postgres}"]
        runs |= {"postgres_one": on_server, "postgres_three": [*on_server, *THREE_WINDOWS]}
    with tempfile.TemporaryDirectory(dir=asked.folder) as scratch:
        places = ["--out", f"{scratch}/out", "--cache", f"{scratch}/cache"]
        for name, arguments in runs.items():
            timing = timed(*COHORTWISE, "extract", *arguments, *places)
            figures = {"seconds": timing.seconds, "peak_gb": timing.peak_gb}
            if isinstance(load := results.get("load_s"), float):
                figures["times_as_fast"] = round(load / timing.seconds, 1)
            results[name] = figures
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the enlarged demos are kept")
    parser.add_argument("--mimic-iv", type=int, default=60, metavar="COPIES")
    parser.add_argument("--eicu", type=int, default=10, metavar="COPIES")
    parser.add_argument("--postgres", metavar="ADDRESS", help="a database to load them into")
    parser.add_argument("--no-baseline", action="store_true", help="for memory at full size")
    asked = parser.parse_args()
    asked.folder.mkdir(parents=True, exist_ok=True)
    sizes = {"mimic-iv": asked.mimic_iv, "eicu": asked.eicu}
    print(json.dumps({name: measure(name, n, asked) for name, n in sizes.items() if n}, indent=1))
