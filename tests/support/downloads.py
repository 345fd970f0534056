"""Tiny downloads, written byte by byte, and what a source reads from them."""

import gzip

from cohortwise.cohorts.storage import open_source
from cohortwise.cohorts.storage.scans import RowFilter, Scan
from cohortwise.common.resources import Resources

LIMITS = Resources(jobs=2, memory_bytes=2**30)
CHART_HEADER = "stay_id,charttime,itemid,value,valuenum"
CHART = Scan("chartevents", frozenset(CHART_HEADER.split(",")))


def write(file, text):
    data = text if isinstance(text, bytes) else text.encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(gzip.compress(data, 1, mtime=0) if file.suffix.lower() == ".gz" else data)
    return file


def chart_row(stay=1, item=220045, value="80", number="80"):
    return f"{stay},2150-01-31 14:05:00,{item},{value},{number}"


def mimic(folder, *rows, header=CHART_HEADER, name="chartevents.csv.gz"):
    """A download with one stay and the given lines of chartevents."""
    write(folder / "icu" / "icustays.csv.gz", "stay_id\n1\n")
    write(folder / "icu" / name, "\n".join([header, *rows, ""]))
    return folder


def items(*ids, columns=("itemid",)):
    return Scan("chartevents", frozenset(columns), RowFilter("itemid", frozenset(ids)))


def rows_of(source, select):
    return source.connection.execute(select.sql("duckdb")).fetchall()


def read(address, need=CHART, **options):
    with open_source(address, resources=LIMITS, **options) as source:
        return rows_of(source, source.relations([need])[need.table])
