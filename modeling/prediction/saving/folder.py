"""Writing and reading a model's folder. `model.json` describes the model and its other files."""

import hashlib
import io
import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.formats import MODEL_VERSION, require_readable
from cohortwise.modeling.algorithms.adapters import Adapter, adapter_named
from cohortwise.modeling.checks.shift import Spread
from cohortwise.modeling.data.dataset import Provenance
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.data.time_to_event import FollowUp
from cohortwise.modeling.prediction.saving import preprocessing
from cohortwise.modeling.prediction.saving.migration import migrated
from cohortwise.modeling.prediction.saving.saved_model import Origin, SavedModel
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.statistics.risk_map import RiskMap

_MANIFEST, _PREPROCESSING = "model.json", "preprocessing.json"
_MARKS = {"marks": "development_rows.npy", "recalibration_marks": "recalibration_rows.npy"}
_AGAIN = "Copy the whole folder again from where it was made."


class _Manifest(BaseModel):
    """The contents of model.json.

    `check_risks` are those of `SavedModel.made_up_patients` when the model was saved.
    """

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format_version: int
    holds_patients: bool
    notes: tuple[str, ...]
    origin: Origin
    provenance: Provenance
    outcome: str
    outcome_label: str
    follow_up: FollowUp | None = None
    training_rows: int
    training_events: int
    algorithm: str
    parameters: Mapping[str, Any]
    threshold: float
    applied: str | None
    recalibrations: Mapping[str, RiskMap]
    thresholds: Mapping[str, float]
    inputs: tuple[Input, ...]
    spreads: Mapping[str, Spread]
    classifier_format: str
    classifier_count: int
    sha256: Mapping[str, str]
    check_risks: tuple[float, ...]


_OF_MODEL = (
    *("provenance", "outcome", "outcome_label", "training_rows", "training_events", "algorithm"),
    *("parameters", "threshold", "recalibrations", "inputs", "follow_up"),
)
_OF_SAVED = ("holds_patients", "notes", "origin", "applied", "spreads", "thresholds")


def save_model(saved: SavedModel, folder: Path) -> None:
    """Write into a new folder. Callers stage it, so that it appears whole."""
    model = saved.model
    adapter = model.adapter
    files = {
        _classifier_file(number, adapter): adapter.save(classifier)
        for number, classifier in enumerate(model.classifiers)
    }
    files[_PREPROCESSING] = preprocessing.to_bytes(
        model.imputation, model.design, saved.backgrounds
    )
    for kind, name in _MARKS.items():
        if (marks := getattr(saved, kind)) is not None:
            np.save(stored := io.BytesIO(), marks, allow_pickle=False)
            files[name] = stored.getvalue()
    manifest = _Manifest(
        format_version=MODEL_VERSION,
        **{name: getattr(model, name) for name in _OF_MODEL},
        **{name: getattr(saved, name) for name in _OF_SAVED},
        classifier_format=adapter.name,
        classifier_count=len(model.classifiers),
        sha256={name: _digest(content) for name, content in files.items()},
        check_risks=tuple(saved.risk(saved.made_up_patients()).tolist()),
    )
    files[_MANIFEST] = manifest.model_dump_json(indent=1, fallback=repr).encode()
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def model_folder(path: str | PathLike[str]) -> Path:
    """The folder itself, given it, its `model.json`, or the output folder that holds it."""
    given = Path(path).expanduser()
    start = given.parent if given.name == _MANIFEST else given
    for folder in (start, start / "model", start / "private" / "model"):
        if (folder / _MANIFEST).is_file():
            return folder
    cause = f"holds no {_MANIFEST}" if given.is_dir() else "is not a model's folder"
    raise CohortwiseError(
        f"{given} {cause if given.exists() else 'does not exist'}. Give the folder private/model "
        "that `cohortwise run` or `cohortwise recalibrate` wrote."
    )


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Runs no code from the files, and checks that the model still gives the risks that it gave."""
    try:
        folder = model_folder(path)
        manifest = _read_manifest(folder)
        saved = _assemble(folder, manifest)
        risks = saved.risk(saved.made_up_patients())
        unchanged = np.allclose(risks, manifest.check_risks, rtol=0, atol=1e-6)
    except OSError as error:
        raise CohortwiseError(f"{error.filename}: {error.strerror}. {_AGAIN}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise CohortwiseError(f"The model in {path} is damaged. {_AGAIN}") from error
    if not unchanged:
        versions = ", ".join(f"{name} {number}" for name, number in saved.origin.versions.items())
        raise CohortwiseError(
            f"The model in {folder} no longer gives the risks that it gave when it was saved. "
            f"Undo any edit of {_MANIFEST}, or install the versions that made it: {versions}."
        )
    return saved


def _read_manifest(folder: Path) -> _Manifest:
    content = json.loads((folder / _MANIFEST).read_bytes())
    require_readable(f"The model in {folder}", content["format_version"], MODEL_VERSION)
    return _Manifest.model_validate(migrated(content))


def _assemble(folder: Path, manifest: _Manifest) -> SavedModel:
    def read(name: str) -> bytes:
        content = (folder / name).read_bytes()
        if _digest(content) != manifest.sha256[name]:
            raise CohortwiseError(f"{folder / name} has changed since it was saved. {_AGAIN}")
        return content

    adapter = adapter_named(manifest.classifier_format)
    imputation, design, backgrounds = preprocessing.from_bytes(read(_PREPROCESSING))
    model = RiskModel(
        imputation=imputation,
        design=design,
        adapter=adapter,
        classifiers=tuple(
            adapter.load(read(_classifier_file(number, adapter)))
            for number in range(manifest.classifier_count)
        ),
        **{name: getattr(manifest, name) for name in _OF_MODEL},
    )
    about = {name: getattr(manifest, name) for name in _OF_SAVED}
    for kind, name in _MARKS.items():
        if name in manifest.sha256:
            about[kind] = np.load(io.BytesIO(read(name)), allow_pickle=False)
    return SavedModel(model=model, backgrounds=backgrounds, **about)


def _classifier_file(number: int, adapter: Adapter) -> str:
    return f"classifier_{number + 1}.{adapter.suffix}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
