"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

import cohortwise
from cohortwise.common.errors import CohortwiseError

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write to.")]
Source = Annotated[
    str,
    typer.Option(
        "--source", metavar="SOURCE", help="A download, a DuckDB file or postgresql://..."
    ),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Cores to use. Default: all allowed.")
]
Memory = Annotated[
    str | None,
    typer.Option("--memory", metavar="SIZE", help="Memory to stay within. Default: up to 4GB."),
]
Encoding = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="Encoding of text tables, such as cp1252.")
]
Event = Annotated[
    str | None,
    typer.Option("--event", metavar="VALUE", help="The outcome's value that means the event."),
]
Time = Annotated[
    str | None,
    typer.Option("--time", metavar="COL", help="The time to the event or to the end of follow-up."),
]
Horizon = Annotated[
    float | None,
    typer.Option("--horizon", metavar="N", help="The risk is by this time, in the unit of --time."),
]
Competing = Annotated[
    list[str] | None,
    typer.Option(
        "--competing",
        metavar="VALUE",
        help="The outcome's value for a competing event, or none. Repeatable.",
    ),
]
Patient = Annotated[
    str | None,
    typer.Option(
        "--patient",
        metavar="COL",
        help="The column of patients' ids, or none if each row is a different patient.",
    ),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        "--allow", metavar="COL", help="Use it as it is, though it looks wrong. Repeatable."
    ),
]
Windows = Annotated[
    list[str] | None,
    typer.Option(
        "--window", metavar="H", help="Hours from time zero, or stay. Repeatable. Default: 24."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the SQL. Repeatable."),
]
AsPublished = Annotated[
    bool,
    typer.Option(
        "--as-published", help="Time features as the papers did, with their data leakage."
    ),
]
Cache = Annotated[
    Path | None,
    typer.Option("--cache", metavar="DIR", help="Where to keep the parquet cache of a download."),
]
Definitions = Annotated[
    Path | None,
    typer.Option(
        "--definitions", metavar="DIR", help="Your own features, outcomes, measures and codes."
    ),
]
Schemas = Annotated[
    list[str] | None,
    typer.Option("--schema", metavar="NAME", help="A schema that holds the tables. Repeatable."),
]
Figures = Annotated[
    Path | None,
    typer.Option("--figures", metavar="FILE", help="A .toml file of settings for the figures."),
]


def parse_settings(settings: list[str] | None) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise CohortwiseError(f"--set {setting} has no value. Write it as NAME=VALUE.")
        name, value = name.strip(), value.strip()
        if parsed.setdefault(name, value) != value:
            raise CohortwiseError(
                f"--set gives {name} twice, as {parsed[name]} and as {value}. Give it once. "
                "Several codes go in one value, with commas between them."
            )
    return parsed


def call(command: str, options: dict[str, Any]) -> Any:
    """The API's function, with the options that were given. They have its parameters' names."""
    given = {name: value for name, value in options.items() if value not in (None, [])}
    if "settings" in given:
        given["settings"] = parse_settings(given["settings"])
    return getattr(cohortwise, command)(**given)
