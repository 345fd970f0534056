import json

import pandas as pd

import cohortwise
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
