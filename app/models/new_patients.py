"""Whether a table that is to judge a saved model holds new patients."""

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import layouts
from cohortwise.modeling.arrays import Mask
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.overlap import refuse_overlap, row_marks, shared_rows
from cohortwise.modeling.prediction.saving.checksums import checksums, has_same_moments
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.studies.shared_stays import Separation, separation_from
from cohortwise.tables import Table

_SOURCE = "the model's development table"


def separation_for(saved: SavedModel, table: Table) -> Separation:
    recalibrated_in = saved.origin.recalibrated_in if saved.applied else ()
    return separation_from(saved.model.provenance, table, layouts(), recalibrated_in)


def seen_patients(saved: SavedModel, table: Table, dataset: Dataset) -> Mask:
    """Rows of the development set's patients. Ids show that only within one real database."""
    trained, database = saved.model.provenance, table.metadata and table.metadata.database
    is_real = not (trained.synthetic or table.synthetic)
    one_database = is_real and database and database == trained.database
    if saved.marks is None or not (one_database and dataset.patient):
        return np.zeros(len(dataset), dtype=bool)
    seen = np.isin(row_marks(saved.model.inputs, dataset)[:, 0], saved.marks[:, 0])
    if seen.all():
        raise _not_new(dataset)
    return seen


def refuse_development_rows(saved: SavedModel, dataset: Dataset) -> None:
    inputs = saved.model.inputs
    if saved.marks is not None:
        refuse_overlap(saved.marks, inputs, dataset, _SOURCE)
    is_same = set(checksums(inputs, dataset)) & set(saved.origin.checksums)
    if is_same or has_same_moments(inputs, saved.spreads, dataset):
        raise _not_new(dataset)


def refuse_recalibration_rows(saved: SavedModel, dataset: Dataset) -> None:
    """On those, the calibration is right by construction."""
    if not saved.applied:
        return
    inputs, marks = saved.model.inputs, saved.recalibration_marks
    is_same = set(checksums(inputs, dataset)) & set(saved.origin.recalibrated_on)
    if is_same or (marks is not None and shared_rows(marks, row_marks(inputs, dataset))):
        raise CohortwiseError(
            f"{dataset.name} holds patients whom the model was recalibrated on, so its calibration "
            "there is no evidence. Give other patients, or read the out-of-fold figures in the "
            "report that `recalibrate` wrote."
        )


def _not_new(dataset: Dataset) -> CohortwiseError:
    return CohortwiseError(
        f"The patients of {dataset.name} are also in {_SOURCE}. A model cannot be validated on "
        "the patients whom it was developed on: give other patients."
    )
