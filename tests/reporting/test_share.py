"""share/ holds no patient."""

import json
import re

import pytest

from support.marked_study import FORMULA, OLDEST, RARE_WARD, SCRIPT, TINY_SITE
from support.shared_files import entries, pdf_streams, rows_of, text_of


@pytest.fixture(scope="module")
def share(study):
    return study.folder / "share"


@pytest.fixture(scope="module")
def texts(share):
    return {file.relative_to(share).as_posix(): text_of(file) for file in share.rglob("*.*")}


def marks_in(text, tables):
    """Values of `marker`, to the digits that 32 bits keep. Longer numbers are statistics."""
    marks = {f"{value:.8f}"[:7] for each in tables.values() for value in each["marker"].dropna()}
    return marks & {number[:7] for number in re.findall(r"(?<![\d.])\d\.\d{7,8}(?!\d)", text)}


def test_the_search_would_find_a_leak(study, tables, texts):
    assert len(marks_in(text_of(study.folder.parent / "home.csv"), tables)) > 600
    assert "Summary" in texts["report.docx"]
    assert "lactate" in texts["figures/shap_beeswarm.pdf"]


def test_no_mark_of_any_patient_is_found(study, tables, texts):
    for name, text in texts.items():
        for word in ("MRN", RARE_WARD, TINY_SITE, study.folder.parent.name):
            assert word not in text, f"{word} is in {name}"
        assert not marks_in(text, tables), name


def test_the_oldest_patients_age_is_no_limit_of_the_calculator(texts):
    fields = re.search(r'"fields":(.*?),"threshold"', texts["calculator.html"])[1]
    assert not re.search(rf"\b{OLDEST}\b", fields)


def test_layers_of_patients_are_pictures_in_vector_figures(share):
    for name in ("shap_beeswarm", "shap_dependence"):
        file = share / "figures" / f"{name}.pdf"
        assert b"/Subtype /Image" in file.read_bytes()
        # Matplotlib stamps each vector dot with Do. Here that only places the pictures.
        assert sum(len(re.findall(rb"\bDo\b", each)) for each in pdf_streams(file)) < 20


def test_json_has_no_small_count_and_no_curve(share):
    found = list(entries(json.loads((share / "results.json").read_text("utf-8"))))
    counts = [v for key, v in found if key in ("n", "events", "tp", "fp", "fn", "tn", "outside")]
    assert len(counts) > 100
    assert not [count for count in counts if count in (1, 2, 3, 4)]
    assert not {"curves", "roc", "predictions", "inputs", "low", "high"} & {key for key, _ in found}


def test_tables_have_no_small_count(share):
    checked = 0
    for file in (share / "tables").iterdir():
        header, *rows = rows_of(file)
        counted = [
            at for at, name in enumerate(header) if name in ("Patients", "Events", "Out of range")
        ]
        for row in rows:
            assert not any(row[at] in ("1", "2", "3", "4") for at in counted), file.name
            assert not any(re.fullmatch(r"[1-4] \([\d.]+%\)", cell) for cell in row), file.name
            checked += len(counted)
    assert checked > 20


def test_three_patients_at_a_site_cannot_be_found_by_subtraction(share):
    _, *rows = rows_of(share / "tables" / "sites_1.csv")
    sizes = {row[0]: row[1] for row in rows[:4]}
    assert sizes["All others"] == "<5"
    assert list(sizes.values()).count("hidden") == 1


def test_three_rows_without_an_outcome_leave_no_trace(texts):
    for name in ("report.html", "results.json"):
        assert not re.search(r"\b3 (rows|patients|excluded)|n = 703|of (the )?703", texts[name])


def test_real_patients_are_explained_in_private_only(study, texts):
    assert (study.folder / "private" / "explanations" / "shap_waterfall.png").exists()
    assert "Waterfall plots of typical profiles" in texts["report.html"]


def test_column_names_stay_text(share, texts):
    assert SCRIPT not in texts["report.html"] + texts["calculator.html"] + texts["report.docx"]
    assert "&lt;img src=x" in texts["report.html"]
    cells = [cell for file in (share / "tables").iterdir() for row in rows_of(file) for cell in row]
    assert f"'{FORMULA}" in cells
    assert not [cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)]
