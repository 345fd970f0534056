"""The validate command: how a saved model does on new patients."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cohortwise.common.arguments import as_list
from cohortwise.modeling.prediction.saving.folder import load_model
from cohortwise.modeling.privacy.limit import counts_from
from cohortwise.modeling.settings.validation import Validation
from cohortwise.models.findings import write_findings
from cohortwise.models.new_site import (
    SiteValidation,
    output_folder,
    validate_on_table,
    with_figures,
    with_limit,
)
from cohortwise.tables import TableSource, read_table


def validate(
    model: str | Path,
    table: TableSource,
    out: str | Path | None = None,
    *,
    outcome: str | None = None,
    event: str | None = None,
    time: str | None = None,
    competing: str | Sequence[str] = (),
    patient: str | None = None,
    site: str | None = None,
    allow: str | Sequence[str] = (),
    min_count: int | None = None,
    figures: str | Path | None = None,
    encoding: str = "utf-8",
) -> SiteValidation:
    """Judge the model as it is, and then as recalibration would leave it. Nothing is refitted.

    Args:
        model: A folder `model/` or `model_to_send/`, or the output folder that holds one.
        table: A CSV, TSV, Excel or parquet file, or a pandas or polars frame.
        out: The folder to write to. Without it, nothing is written.
        outcome: The outcome's column, if its name is not that of the model's own.
        event: The outcome's value that means the event, where that is not plain.
        time: The column of times to the event, if its name is not that of the model's own.
        competing: The outcome's values for a competing event, if not the model's own, or "none".
        patient: The column of patients' ids, or "none" if each row is a different patient.
        site: The column of hospitals, for results by site.
        allow: Inputs to accept though they look wrong, or "timing" or "definitions".
        min_count: A higher limit on small counts than the model's own.
        figures: A .toml file with `[figures]`, in place of the settings of the model's study.
        encoding: The encoding of a text table.
    """
    saved, read = (
        with_limit(with_figures(load_model(model), figures), min_count),
        read_table(table, encoding=encoding),
    )
    with counts_from(saved.origin.min_count):
        found = validate_on_table(
            saved,
            read,
            Validation.usual(is_timed=bool(saved.model.follow_up)),
            outcome=outcome,
            event=event,
            time=time,
            competing=as_list(competing),
            patient=patient,
            site=site,
            allow=allow,
        )
    if out is None:
        return found
    folder = Path(out).expanduser()
    with output_folder(folder, "validate", model, saved, table, found.outcome) as staging:
        report = write_findings(found, saved, read, staging, "validate")
    return replace(found, folder=folder, report=report)
