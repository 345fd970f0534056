"""The counts command: occurrence and number of cases, by region and by month or week."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from pathlib import Path
from textwrap import fill

import pandas as pd

from cohortwise.common.arguments import as_list
from cohortwise.common.formats import RESULTS_VERSION
from cohortwise.common.output import known_as, staged_folder
from cohortwise.common.platforms import require_openmp
from cohortwise.common.progress import say, warn
from cohortwise.common.resources import resources
from cohortwise.modeling.counts.analysis import analyse_counts
from cohortwise.modeling.counts.codes import refuse_codes
from cohortwise.modeling.counts.panel import PAPER_THRESHOLDS, Settings
from cohortwise.modeling.counts.results import CountsResults
from cohortwise.modeling.execution.workers import workers
from cohortwise.modeling.settings.outputs import FigureSettings
from cohortwise.reporting.counts import counts_document
from cohortwise.reporting.counts.methods import data_notes
from cohortwise.reporting.counts.summary import findings
from cohortwise.reporting.document import SYNTHETIC_MARK
from cohortwise.reporting.inline import unmarked
from cohortwise.reporting.json_text import as_json
from cohortwise.reporting.rendering import REPORT_FILES, Figures, write_document
from cohortwise.studies.files import figure_settings
from cohortwise.tables import TableSource, read_table, write_table
from cohortwise.tables.panels import first_test_day, read_panel

_RESULTS, _ESTIMATES = "results.json", "estimates.csv"


@dataclass(frozen=True)
class CountsAnalysis:
    """A finished analysis.

    `estimates` has a row for each region and period. Without `out` there are no figures.
    """

    results: CountsResults = field(repr=False)
    estimates: pd.DataFrame = field(repr=False)
    synthetic: bool
    folder: Path | None
    figures: Figures = field(repr=False)

    def __str__(self) -> str:
        lines = [
            fill(f"{found.lead} {unmarked(found.text)}", 100, break_on_hyphens=False)
            for found in findings(self.results)
        ]
        report = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return "\n\n".join([*[f"{SYNTHETIC_MARK}."] * self.synthetic, *lines, *report])


def counts(
    table: TableSource,
    count: str,
    region: str,
    time: str,
    test_from: str | int | date,
    out: str | Path | None = None,
    *,
    group: str | None = None,
    population: str | None = None,
    features: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    allow: str | Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    lag: int | Sequence[int] = 0,
    threshold: int = 3,
    sweep: int | Sequence[int] | None = None,
    max_correlation: float = 0.9,
    effort: str = "full",
    seed: int = 0,
    figures: str | Path | None = None,
    encoding: str = "utf-8",
    jobs: int | None = None,
    memory: str | None = None,
) -> CountsAnalysis:
    """Fit to the periods before `test_from`, and test on the rest.

    Args:
        table: A CSV, TSV, Excel or parquet file, or a pandas or polars frame.
        count: The column of cases.
        region: The column of regions.
        time: The column of months or weeks, or two columns, as in "year,month".
        test_from: The start of the test years, such as "2019-01".
        out: The folder to write to. Without it, nothing is written.
        group: The column of the group that each region belongs to.
        population: The column for the offset of the Poisson baseline.
        features: The columns to use: every numeric one, by default.
        exclude: Columns not to use.
        allow: Columns whose odd values are true, and not codes.
        labels: What the report calls each column.
        lag: Forecast from features so many periods earlier.
        threshold: More cases than this are an occurrence.
        sweep: Other thresholds to show: 1 to 5, by default.
        max_correlation: Of two features correlated beyond this, one is kept.
        effort: "full" for 100 subsamples, or "quick" for 10.
        seed: The seed of the subsamples.
        figures: A .toml file with `[figures]`, for their formats, sizes and titles.
        encoding: The encoding of a text table.
        jobs: The cores to use: all that are allowed, by default.
        memory: The memory to stay within, such as "8GB".
    """
    require_openmp()
    limits, drawing = resources(jobs, memory), figure_settings(figures, FigureSettings())
    first_day = first_test_day(test_from)
    read = read_table(table, encoding=encoding)
    panel, first_day = read_panel(
        read,
        count=count,
        region=region,
        time=time,
        group=group,
        population=population,
        features=as_list(features),
        exclude=as_list(exclude),
        test_from=first_day,
    )
    allowed: list[str] = as_list(allow)
    settings = Settings(
        test_from=first_day,
        threshold=threshold,
        sweep=PAPER_THRESHOLDS if sweep is None else tuple(as_list(sweep)),
        lags=tuple(sorted(set(as_list(lag) or [0]))),
        features_named=bool(features),
        allow=tuple(map(read.column, allowed)),
        max_correlation=max_correlation,
        effort=effort.strip().lower(),
        seed=seed,
        labels={read.column(name): label for name, label in (labels or {}).items()},
    )
    say(read.summary())
    refuse_codes(panel, settings, read.name, read.column(count))
    folder = None if out is None else Path(out).expanduser()
    drawn = Figures()
    output: AbstractContextManager[Path | None] = nullcontext()
    if folder:
        identity = {"table": known_as(table, folder), "count": [read.column(count)]}
        claims = [*REPORT_FILES, _RESULTS, _ESTIMATES]
        output = staged_folder(folder, claims, inputs=[table], identity=identity)
    with output as staging:
        with workers(limits, int(panel.columns.memory_usage().sum()) * len(settings.lags)):
            results, estimates = analyse_counts(panel, settings)
        for note in data_notes(results):
            warn(note)
        if staging:
            _write_results(staging, results, estimates, read.name, read.synthetic)
            document = counts_document(results, read.name, read.synthetic)
            with workers(limits, table_bytes=0):
                drawn = write_document(document, staging, drawing).figures
    return CountsAnalysis(results, estimates, read.synthetic, folder, drawn)


def _write_results(
    folder: Path, results: CountsResults, estimates: pd.DataFrame, source: str, synthetic: bool
) -> None:
    about = {
        "format_version": RESULTS_VERSION,
        "cohortwise": version("cohortwise"),
        "table": source,
        "synthetic": synthetic,
    }
    (folder / _RESULTS).write_text(as_json(about | vars(results)), encoding="utf-8")
    rows = estimates.assign(period=estimates["period"].dt.date).astype({"observed": "Int64"})
    mark = {"data": [SYNTHETIC_MARK] * len(rows)} if synthetic else {}
    write_table(read_table(rows), mark, folder / _ESTIMATES)
