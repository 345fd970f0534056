"""Feature tables for a cohort."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cohortwise.cohorts.compile.parameters import Parameter, UndecidedError
from cohortwise.cohorts.extraction import count_stays, extract_into
from cohortwise.cohorts.storage import open_source
from cohortwise.cohorts.writing import possible_files
from cohortwise.common.arguments import as_list
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.feature_metadata import KEY
from cohortwise.common.formats import PARQUET, table_format
from cohortwise.common.layouts import layouts
from cohortwise.common.output import known_as, staged_folder
from cohortwise.common.resources import resources
from cohortwise.common.windows import parse_window
from cohortwise.planning import PathLike, Windows, plan_for

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Extraction:
    """What `extract` wrote: the `folder` of its files, and its `manifest.json` as `manifest`."""

    folder: Path
    manifest: dict[str, Any] = field(repr=False)
    _temporary: object = field(default=None, repr=False)

    @property
    def tables(self) -> dict[str, Path]:
        """The feature table of each window, such as "24h" or "stay", from the shortest."""
        return {name: self.folder / f"features_{name}.parquet" for name in self.manifest["windows"]}

    def table(self, name: str) -> Path:
        """The parquet file of a further table. `name` is as in `also`."""
        if name not in self.manifest["tables"]:
            raise CohortwiseError(f'{name} was not extracted. Extract again with also=["{name}"].')
        return self.folder / f"{name}.parquet"

    @property
    def exported(self) -> list[Path]:
        """The tables in the `format` that was asked for."""
        names = reversed(self.manifest.get("exported", {}))
        return [self.folder / f"{name}.{self.manifest['format']}" for name in names]

    @property
    def hourly_fluids(self) -> Path:
        return self.table("hourly_fluids")

    @property
    def attrition(self) -> list[tuple[str, int]]:
        return [(row["step"], row["remaining"]) for row in self.manifest["attrition"]]

    @property
    def at_risk(self) -> dict[str, dict[str, int]]:
        """By window: how many are `at_risk`, and how many are not, for each reason."""
        return dict(self.manifest["at_risk"])

    def frame(self, window: str | float | None = None) -> "pd.DataFrame":
        """The table of `window`, by default the longest. Its `attrs` carry the dictionary."""
        import pandas as pd
        import pyarrow.parquet as pq

        name = self.manifest["windows"][-1] if window is None else parse_window(window).name
        if name not in self.tables:
            raise CohortwiseError(
                f"The window {name} was not extracted. Choose {', '.join(self.tables)}."
            )
        frame = pd.read_parquet(self.tables[name])
        stored = pq.read_schema(self.tables[name]).metadata[KEY.encode()]
        frame.attrs[KEY] = stored.decode()
        return frame


def extract(
    cohort: PathLike,
    source: PathLike,
    out: PathLike | None = None,
    *,
    windows: Windows | None = None,
    settings: Mapping[str, Parameter] | None = None,
    as_published: bool = False,
    columns: Sequence[str] | None = None,
    hourly: bool = False,
    also: Sequence[str] | None = None,
    format: str = PARQUET,
    cache: PathLike | None = None,
    definitions: PathLike | None = None,
    schemas: Sequence[str] | None = None,
    jobs: int | None = None,
    memory: str | None = None,
) -> Extraction:
    """Build a cohort and its features, one table for each window.

    Args:
        cohort: A bundled cohort's name, such as "cabg", or a .sql file.
        source: A PhysioNet folder, a DuckDB file or a postgresql:// address.
        out: The folder to write to. By default a private one, which lasts as long as the result.
        windows: Hours from time zero, or "stay". By default 24.
        settings: Values for the SQL's parameters, by name.
        as_published: Turns on all the papers' conventions, some of which cause data leakage.
        columns: Patterns for the only features to work out, such as "lactate_*". By default all.
        hourly: Whether to write the table "hourly" too, with a row for each stay and hour.
        also: Further tables to write, besides those that the cohort asks for.
        format: "csv", "dta" or "sav" writes each table in that format too.
        cache: Where to keep the parquet cache of a download.
        definitions: A folder of your own features, outcomes, codes and sources.
        schemas: The schemas that hold the tables, if they are not found by themselves.
        jobs: Cores to use. By default all that are allowed.
        memory: Memory to stay within, such as "2GB".
    """
    tables: list[str] = as_list(also)
    tables += ["hourly"] * hourly
    limits, format = resources(jobs, memory), table_format(format)
    temporary = tempfile.TemporaryDirectory(prefix="cohortwise-") if out is None else None
    folder = Path(temporary.name if temporary else out or ".").expanduser()
    opening = partial(
        open_source,
        source,
        cache=Path(cache) if cache else None,
        schemas=schemas,
        among=layouts(definitions),
        resources=limits,
    )
    with opening() as opened:
        planning = partial(
            plan_for,
            cohort,
            opened.database,
            windows=windows,
            as_published=as_published,
            definitions=definitions,
            also=tables,
            columns=columns,
            absent_tables=opened.absent_tables,
        )
        try:
            plan = planning(settings=settings)
        except UndecidedError as error:
            stays = {}
            for choice in error.declared.choices:
                plan = planning(settings={**(settings or {}), error.name: choice})
                with opening() as again, tempfile.TemporaryDirectory() as scratch:
                    stays[choice] = count_stays(plan, again, limits, Path(scratch))
            raise UndecidedError(error.name, error.declared, stays) from None
        identity = {
            "cohort": [plan.catalog.cohort.name],
            "database": [opened.database],
            "source": known_as(source, folder),
        }
        files = possible_files(plan, {format, _earlier_format(folder)})
        with staged_folder(folder, files, identity=identity) as staging:
            extract_into(staging, plan, opened, limits)
            if format != PARQUET:
                from cohortwise.tables.exporting import export  # slow to import

                export(staging, format)
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    return Extraction(folder, manifest, temporary)


def _earlier_format(folder: Path) -> str:
    """That of the folder's last extraction, whose files must not outlive it."""
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, CohortwiseError):
        return table_format(json.loads((folder / "manifest.json").read_bytes())["format"])
    return PARQUET
