"""A script that gives a cohort's feature table by itself."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from cohortwise.cohorts.compile.parameters import Parameter
from cohortwise.cohorts.engines.script import DIALECTS, write_script
from cohortwise.common.arguments import as_list
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.output import staged_file
from cohortwise.planning import PathLike, Windows, plan_for


def sql(
    cohort: PathLike,
    database: str,
    dialect: str,
    *,
    windows: Windows | None = None,
    settings: Mapping[str, Parameter] | None = None,
    as_published: bool = False,
    columns: Sequence[str] | None = None,
    definitions: PathLike | None = None,
    schemas: Sequence[str] | None = None,
    out: PathLike | None = None,
) -> str:
    """The script that gives a cohort's feature table.

    Args:
        cohort, windows, settings, as_published, columns, definitions: As for `extract`.
        database: The database's name, such as "eicu".
        dialect: "duckdb" or "postgres".
        schemas: The schemas that hold the tables. By default the usual ones.
        out: A file to write it to as well, in UTF-8.
    """
    dialect = dialect.strip().lower().removesuffix("ql")
    if dialect not in DIALECTS:
        raise CohortwiseError(f"--dialect must be {' or '.join(DIALECTS)}.")
    plan = plan_for(
        cohort,
        database,
        windows=24 if windows is None else windows,
        settings=settings,
        as_published=as_published,
        columns=columns,
        definitions=definitions,
    )
    script = write_script(plan, dialect, as_list(schemas))
    if out is not None:
        with staged_file(Path(out).expanduser(), inputs=[cohort, definitions]) as file:
            file.write_text(script, encoding="utf-8")
    return script
