"""The version of each format that users store. A change to one raises it, with a migration."""

from cohortwise.common.errors import CohortwiseError

FEATURE_TABLE_VERSION = 3
STUDY_VERSION = 2
MODEL_VERSION = 4
RESULTS_VERSION = 2


def require_readable(what: str, version: int, newest: int) -> None:
    if version > newest:
        raise CohortwiseError(
            f"{what} comes from a newer cohortwise: it has format version {version}, and this "
            f"release reads up to {newest}. Upgrade cohortwise."
        )
