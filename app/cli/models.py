"""Commands for saved models and predictions."""

from pathlib import Path
from typing import Annotated

import typer

from cohortwise.cli.options import (
    Competing,
    Encoding,
    Event,
    Figures,
    Horizon,
    Out,
    Patient,
    Time,
    call,
)

commands = typer.Typer()

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model/ folder.")]
Table = Annotated[str, typer.Argument(metavar="TABLE", help="CSV, TSV, Excel or parquet.")]
Outcome = Annotated[
    str | None, typer.Option("--outcome", metavar="COL", help="Default: the model's own outcome.")
]
Site = Annotated[
    str | None, typer.Option("--site", metavar="COL", help="The hospital, for results by site.")
]
MinCount = Annotated[
    int | None,
    typer.Option(
        "--min-count", metavar="N", help="Hide smaller counts. Default: the model's limit."
    ),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(
        "--allow",
        metavar="COL",
        help="Accept an absent or odd input, `timing` or `definitions`. Repeatable.",
    ),
]


@commands.command()
def validate(
    model: Model,
    table: Table,
    out: Out,
    outcome: Outcome = None,
    event: Event = None,
    time: Time = None,
    competing: Competing = None,
    patient: Patient = None,
    site: Site = None,
    allow: Allow = None,
    min_count: MinCount = None,
    figures: Figures = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Judge a saved model on new patients."""
    print(call("validate", locals()))


@commands.command()
def recalibrate(
    model: Model,
    table: Table,
    out: Out,
    method: Annotated[
        str, typer.Option(metavar="intercept|logistic|isotonic", help="How risks may change.")
    ] = "logistic",
    outcome: Outcome = None,
    event: Event = None,
    time: Time = None,
    competing: Competing = None,
    patient: Patient = None,
    site: Site = None,
    allow: Allow = None,
    min_count: MinCount = None,
    figures: Figures = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Save a new model whose risks suit a new site."""
    print(call("recalibrate", locals()))


@commands.command()
def predict(
    model: Model,
    table: Table,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet file to write.")
    ],
    allow: Allow = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Add a saved model's risk to each row of a table."""
    print(call("predict", locals()))


@commands.command()
def evaluate(
    table: Table,
    outcome: Annotated[str, typer.Option(metavar="COL", help="What happened.")],
    risk: Annotated[
        list[str], typer.Option(metavar="COL", help="Predicted risks, from 0 to 1. Repeatable.")
    ],
    more_risks: Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)] = None,
    patient: Patient = None,
    site: Site = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="RISK", help="The risk at which you would act.")
    ] = None,
    event: Event = None,
    time: Time = None,
    horizon: Horizon = None,
    competing: Competing = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Every statistic, for predictions made by anything."""
    risk += more_risks or ()  # --risk a b, as well as --risk a --risk b
    found = call("evaluate", locals() | {"more_risks": None, "as_json": None})
    from cohortwise.models.summaries import describe_evaluations
    from cohortwise.reporting import json_text

    print(json_text.as_json(found).rstrip() if as_json else describe_evaluations(found))


@commands.command()
def serve(
    model: Model,
    port: Annotated[int, typer.Option("--port", metavar="N", help="The port to use.")] = 8501,
) -> None:
    """Open a calculator for a saved model, which only this computer can reach."""
    call("serve", locals())
