"""The counts command."""

from typing import Annotated

import typer

from cohortwise.cli.options import Allow, Encoding, Figures, Jobs, Memory, Out, call
from cohortwise.common.errors import CohortwiseError

commands = typer.Typer()


@commands.command()
def counts(
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="One row for each region and month or week.")
    ],
    count: Annotated[str, typer.Option(metavar="COL", help="The number of cases.")],
    region: Annotated[str, typer.Option(metavar="COL", help="The region.")],
    time: Annotated[
        str, typer.Option(metavar="COL", help="The month or week, or two columns: year,month.")
    ],
    test_from: Annotated[
        str, typer.Option(metavar="DATE", help="The start of the test years, such as 2019-01.")
    ],
    out: Out,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="The group that each region belongs to.")
    ] = None,
    population: Annotated[
        str | None, typer.Option(metavar="COL", help="The offset of the Poisson baseline.")
    ] = None,
    features: Annotated[
        list[str] | None,
        typer.Option("--feature", metavar="COL", help="Repeatable. Default: the numeric columns."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Not a feature. Repeatable.")
    ] = None,
    allow: Allow = None,
    labels: Annotated[
        list[str] | None,
        typer.Option(
            "--label", metavar="COL=TEXT", help="A column's name in the report. Repeatable."
        ),
    ] = None,
    lag: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Forecast from features N periods earlier. Repeatable."),
    ] = None,
    threshold: Annotated[
        int, typer.Option(metavar="N", help="More cases than this are an occurrence.")
    ] = 3,
    sweep: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Another threshold to show. Repeatable. Default: 1 to 5."),
    ] = None,
    max_correlation: Annotated[
        float, typer.Option(metavar="R", help="Keep one of two features correlated beyond this.")
    ] = 0.9,
    effort: Annotated[
        str, typer.Option(metavar="quick|full", help="10 subsamples, or 100.")
    ] = "full",
    seed: Annotated[int, typer.Option(metavar="S", help="Seed of the subsamples.")] = 0,
    figures: Figures = None,
    encoding: Encoding = "utf-8",
    jobs: Jobs = None,
    memory: Memory = None,
) -> None:
    """Estimate or forecast cases by region and by month or week."""
    print(call("counts", locals() | {"labels": dict(map(_label, labels or ()))}))


def _label(given: str) -> tuple[str, str]:
    column, _, text = (part.strip() for part in given.partition("="))
    if not (column and text):
        raise CohortwiseError(
            f'--label is {given}. Write it as in --label tmax="Highest temperature".'
        )
    return column, text
