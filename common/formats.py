"""The version of each format that users store. A change to one raises it, with a migration."""

from cohortwise.common.errors import CohortwiseError

FEATURE_TABLE_VERSION = 3
STUDY_VERSION = 2
MODEL_VERSION = 4
RESULTS_VERSION = 2

PARQUET = "parquet"
_TABLE_FORMATS = {name: name for name in (PARQUET, "csv", "dta", "sav")}
_TABLE_FORMATS |= {"stata": "dta", "spss": "sav"}


def table_format(given: str) -> str:
    """The ending of the files that `extract` is to write."""
    if (found := _TABLE_FORMATS.get(given.strip().lower().lstrip("."))) is None:
        raise CohortwiseError(f"--format is {given}. Give parquet, csv, dta or sav.")
    return found


def require_readable(what: str, version: int, newest: int) -> None:
    if version > newest:
        raise CohortwiseError(
            f"{what} comes from a newer cohortwise: it has format version {version}, and this "
            f"release reads up to {newest}. Upgrade cohortwise."
        )
