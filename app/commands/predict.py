"""The predict command: a saved model's risks for new patients."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.output import staged_file
from cohortwise.common.progress import progress, say, warn
from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.data.inputs import encode
from cohortwise.modeling.prediction.saving.folder import load_model
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.models.matching import checked_shifts, far_outside, match, set_aside
from cohortwise.models.new_patients import separation_for
from cohortwise.tables import Table, TableSource, read_table, write_table

_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Prediction:
    """A table's risks.

    `risk` is NaN for a row that has none of the model's inputs. `row_notes` has, for each row, the
    values that were counted as missing or lie far outside the training range, and is empty if there
    are none in any row. `outcome` is what the risks are of.
    """

    risk: Floats = field(repr=False)
    threshold: float
    notes: list[str]
    file: Path | None
    table: Table = field(repr=False)
    row_notes: list[str] = field(default_factory=list, repr=False)
    outcome: str = ""

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The table as it was given, with a `risk` column."""
        return self.table.with_columns(_added(self.risk, self.row_notes))

    def __str__(self) -> str:
        known = self.risk[~np.isnan(self.risk)]
        if known.size == 1:
            side = "at or above" if known[0] >= self.threshold else "below"
            found = f"The risk is {known[0]:.3f}, {side} the threshold of {self.threshold:.3f}."
        else:
            found = (
                f"{known.size:,} risks, with a mean of {known.mean():.3f}; "
                f"{(known >= self.threshold).sum():,} reach the threshold of {self.threshold:.3f}."
            )
        found += f"\nThe outcome is {self.outcome}." if self.outcome else ""
        return found + (f"\nWritten to {self.file}" if self.file else "")


def predict(
    model: str | Path | SavedModel,
    table: TableSource,
    out: str | Path | None = None,
    *,
    allow: str | Sequence[str] = (),
    encoding: str = "utf-8",
) -> Prediction:
    """Add a `risk` column to the table.

    Args:
        model: A model's folder, or the `model` that `recalibrate` returns.
        table: A CSV, TSV, Excel or parquet file, or a pandas or polars frame.
        out: A .csv, .tsv, .xlsx or .parquet file to write.
        allow: Inputs to accept though they look wrong, or "timing" or "definitions".
        encoding: The encoding of a text table.
    """
    saved = model if isinstance(model, SavedModel) else load_model(model)
    read = read_table(table, encoding=encoding)
    file = None if out is None else Path(out).expanduser()
    matched = match(saved, read, allow)
    say(read.summary())
    frame, inputs = matched.frame, saved.model.inputs
    notes = matched.notes + checked_shifts(saved, read, frame, matched.allowed)[1]
    gaps = np.isnan(encode(inputs, frame))
    empty = gaps.all(axis=1)
    if empty.all():
        raise CohortwiseError(f"No row of {read.name} has a value for any of the model's inputs.")
    notes += _gap_notes(saved.model.names, gaps[~empty])
    if empty.any():
        notes.append(
            f"Rows with none of the model's inputs get no risk: {empty.sum():,}, the first being "
            f"{read.where(int(empty.argmax()))}."
        )
    if not matched.at_risk.all():
        notes.append(
            f"Stays that were not at risk when the window ended: {(~matched.at_risk).sum():,}. "
            "The model was not developed for them, so use the rows where at_risk is true."
        )
    others = {f"not known to meet “{n}”": r for n, r in matched.outside.items() if r.any()}
    notes += [f"The model is not for rows that are {n}: {r.sum():,}." for n, r in others.items()]
    shared = separation_for(saved, read).shared(read) if read.find("period") else ()
    seen = {why: rows.to_numpy(bool) for rows, _, why in shared if rows.any()}
    notes += [
        f"{why}: {rows.sum():,} stays. They cannot judge the model; `validate` leaves them out."
        for why, rows in seen.items()
    ]
    for note in notes:
        warn(note)
    doubts = set_aside(inputs, frame) | far_outside(inputs, frame) | others | seen
    row_notes = _row_notes(doubts, len(frame))
    with staged_file(file, inputs=[table]) if file else nullcontext() as staging:
        risk = np.where(empty, np.nan, _risks(saved, frame))
        if staging:
            write_table(read, _added(risk, row_notes), staging)
    notes += read.readings()
    return Prediction(
        risk, saved.threshold, notes, file, read, row_notes, saved.model.outcome_label
    )


def _row_notes(notes: dict[str, Mask], length: int) -> list[str]:
    found = [""] * length if notes else []
    for note, rows in notes.items():
        for row in np.flatnonzero(rows):
            found[row] += f"; {note}" if found[row] else note
    return found


def _added(risk: Floats, row_notes: list[str]) -> dict[str, ArrayLike]:
    return {"risk_note": row_notes, "risk": risk} if row_notes else {"risk": risk}


def _gap_notes(names: list[str], gaps: np.ndarray) -> list[str]:
    if not gaps.any():
        return []
    counts = pd.Series(gaps.sum(axis=0), names).sort_values(ascending=False, kind="stable")
    listed = [f"{name} ({count:,})" for name, count in counts[counts > 0].items()]
    more = f" and {len(listed) - 10} more" if len(listed) > 10 else ""
    return [f"Missing values were imputed: {', '.join(listed[:10])}{more}."]


def _risks(saved: SavedModel, frame: pd.DataFrame) -> Floats:
    if len(frame) <= _ROWS_AT_ONCE:
        return saved.risk(frame)
    parts = []
    with progress("Predicting", len(frame)) as advance:
        for start in range(0, len(frame), _ROWS_AT_ONCE):
            parts.append(saved.risk(frame.iloc[start : start + _ROWS_AT_ONCE]))
            advance(len(parts[-1]))
    return np.concatenate(parts)
