"""The calculator's page with a saved model behind it. It keeps and logs nothing of a patient."""

import math
from collections.abc import Sequence
from threading import Lock
from typing import Any

import pandas as pd
from flask import Flask, Response, abort, request

from cohortwise.modeling.data.dataset import Provenance
from cohortwise.modeling.prediction.saving.saved_model import SavedModel
from cohortwise.reporting.calculator.fields import Field, fields_of
from cohortwise.reporting.calculator.form import recalibration, render_page
from cohortwise.reporting.document import Notice
from cohortwise.reporting.names import Names, database_of

LOOPBACK = "127.0.0.1"
MOST_BYTES = 2**18
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def calculator_app(saved: SavedModel) -> Flask:
    fields = fields_of(saved.model, saved.spreads)
    page, one_at_a_time = _page(saved, fields), Lock()
    app = Flask(__name__, static_folder=None)
    # A page from elsewhere can point its own name at this address, and so is known by its host.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)

    @app.before_request
    def refuse_other_origins() -> None:
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def calculator() -> str:
        return page

    @app.post("/risk")
    def risk() -> dict[str, Any]:
        codes = request.get_json()
        if not _are_answers(codes, fields):
            abort(400, "Give a list with a value, or null, for each of the form's fields.")
        with one_at_a_time:
            (found,) = saved.explain(_patient(saved, codes))
        contributions = list(found.contributions.values())
        return {"risk": found.risk, "base": found.base, "contributions": contributions}

    return app


def _are_answers(codes: Any, fields: Sequence[Field]) -> bool:
    def is_answer(code: Any, field: Field) -> bool:
        if type(code) not in (int, float):
            return code is None
        if field.choices:
            return code in dict(field.choices)
        low, high = field.limits
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        return bool(abs(code) < 1e30 and low <= code <= high)

    is_list = isinstance(codes, list) and len(codes) == len(fields)
    return is_list and all(map(is_answer, codes, fields)) and set(codes) != {None}


def _patient(saved: SavedModel, codes: Sequence[float | None]) -> pd.DataFrame:
    values = (
        code if code is None else item.categories[int(code)] if item.categories else float(code)
        for item, code in zip(saved.model.inputs, codes, strict=True)
    )
    return pd.DataFrame([dict(zip(saved.model.names, values, strict=True))])


def _page(saved: SavedModel, fields: Sequence[Field]) -> str:
    model, origin = saved.model, saved.origin
    recalibrations = [
        recalibration(_setting(name), each, saved.threshold_for(name))
        | {"applied": name == saved.applied}
        for name, each in model.recalibrations.items()
    ]
    about = (
        f"The model is {Names.of_model(model).in_sentence([model.algorithm])}, fitted to "
        f"{model.training_rows:,} rows on {origin.created[:10]}."
    )
    return render_page(
        model,
        fields,
        {"scale": saved.scale, "recalibrations": recalibrations},
        title=origin.title,
        settings=origin.calculator,
        notices=[Notice(note, "About this model:") for note in saved.notes],
        about=about + " It was fitted at quick effort, as a trial." * (origin.effort == "quick"),
    )


def _setting(recalibration_name: str) -> str:
    """A recalibration is saved as "SET, METHOD"."""
    name = recalibration_name.rpartition(", ")[0]
    return database_of(Provenance(database=name)) or name
