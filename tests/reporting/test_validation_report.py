import json
import re

import pandas as pd
import pytest

import cohortwise
from cohortwise.modeling.prediction.saving.folder import load_model, save_model
from cohortwise.models.new_site import with_figures
from cohortwise.reporting import validation
from cohortwise.reporting.document import Figure, Notice, Paragraph, Table, walk
from cohortwise.reporting.inline import Links
from cohortwise.reporting.rendering import Report
from support.marked_study import patients


def test_three_events_at_a_new_site_are_neither_printed_nor_drawn(study, tmp_path):
    pool = patients(200, seed=5)
    few = pd.concat([pool[pool["died"] == 1].head(3), pool[pool["died"] == 0].head(37)])
    cohortwise.validate(study.model_folder, few, out=tmp_path)
    (report,) = tmp_path.rglob("report.html")
    text = report.read_text("utf-8")
    assert "applied to 40 new patients" in text
    assert "occurred in &lt;5." in text
    assert "No curves are drawn" in text
    assert "7.5% observed" not in text
    assert not list(report.parent.glob("figures/*"))
    assert '"events": 3' not in json.dumps(
        json.loads(report.with_name("results.json").read_text("utf-8"))
    )


@pytest.fixture
def written(monkeypatch):
    """The report of `validate`, without its figures drawn."""
    monkeypatch.setattr(validation, "write_document", lambda document, *_: Report(document, {}, {}))

    def write(model, table, out, **options):
        return cohortwise.validate(model, table, out=out, **options).report.document

    return write


def said(document, kind=Paragraph | Notice):
    blocks = (each for each in walk(document.sections[:1]) if isinstance(each, kind))
    return " ".join(f"{each.lead} {Links(document).plain(each.text)}" for each in blocks)


def test_it_has_the_rows_left_out_the_development_auc_table_1_and_a_date(study, written, tmp_path):
    frame = patients(200, seed=6).astype({"died": float})
    frame.loc[:19, "died"] = None
    report = written(study.model_folder, frame, tmp_path)
    assert f"AUC in internal validation was {study.internal.auc.estimate:.3f} (" in said(report)
    assert re.search(r"\d{4}-\d\d-\d\d$", report.subtitle)
    _, flow, table = report.sections[1].blocks
    assert flow.chart[0].stages[1].excluded[1] == "• Outcome not known (n = 20)"
    assert table.header[1] == "All (n = 180)"
    assert "lactate (mmol/L)" in [row[0] for row in table.rows]
    assert "Another outcome" not in said(report)
    results = json.loads((tmp_path / "share" / "results.json").read_text("utf-8"))
    assert results["excluded"] == [{"reasons": ["Outcome not known"], "rows": 20}]


def test_another_outcome_and_a_departure_are_in_the_summary(study, written, tmp_path):
    frame = patients(200, seed=7).rename(columns={"died": "readmitted"}).drop(columns="marker")
    report = written(study.model_folder, frame, tmp_path, outcome="readmitted", allow="marker")
    assert report.title == "Validation of a model of died, tested on readmitted"
    notices = said(report, Notice)
    assert "Another outcome. The model predicts died, but was tested here against" in notices
    assert "Not the data that the model was made for. marker is absent" in notices


def test_a_recalibrated_model_is_not_said_to_be_as_developed(study, written, tmp_path):
    first = patients(200, seed=8)
    new = cohortwise.recalibrate(study.model_folder, first, tmp_path / "a", method="intercept")
    report = written(new.model_folder, patients(200, seed=9), tmp_path / "b")
    assert "include an earlier intercept-only recalibration" in said(report)
    captions = [each.caption for each in walk(report.parts) if isinstance(each, Table | Figure)]
    assert "Calibration of the recalibrated model." in captions
    assert not [each for each in captions if "as it was developed" in each]


def test_figures_follow_the_models_study_or_a_file(study, monkeypatch, tmp_path):
    def record(document, _, settings):
        used.append((settings.formats, settings.dpi))
        return Report(document, {}, {})

    used, file, saved = [], tmp_path / "figures.toml", load_model(study.model_folder)
    monkeypatch.setattr(validation, "write_document", record)
    file.write_text('[figures]\nformats = ["svg"]\ndpi = 600\n')
    save_model(with_figures(saved, file), tmp_path / "model")
    file.write_text('[figures]\nformats = ["tiff"]\n')
    for out, figures in (("a", None), ("b", file)):
        cohortwise.validate(tmp_path / "model", patients(100, 6), tmp_path / out, figures=figures)
    assert used == [(("svg",), 600), (("tiff",), 300)]
    assert saved.origin.figures.formats == study.results.study.figures.formats
