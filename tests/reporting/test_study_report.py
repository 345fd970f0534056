from dataclasses import replace

import docx
import pytest
from PIL import Image

from cohortwise.modeling.settings.study import Published
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.document import Figure, Notice, Paragraph, Table, numbering, walk
from cohortwise.reporting.study import study_document
from support.browser import watched_page


def document_of(results):
    return study_document(shareable(results))


@pytest.fixture(scope="module")
def document(study):
    return document_of(study.results)


def blocks(document, kind):
    return [block for block in walk(document.sections) if isinstance(block, kind)]


def table(document, name):
    return next(each for each in blocks(document, Table) if each.name == name)


def leads(results):
    return [notice.lead for notice in blocks(document_of(results), Notice)]


def test_html_and_word_say_the_same(study, document, browser):
    word = docx.Document(study.folder / "share" / "report.docx")
    in_word = " ".join("".join(p.xpath(".//w:t/text()")) for p in word.element.xpath("//w:p"))
    with watched_page(browser, "file:") as page:
        page.goto(study.report.as_uri())
        in_html = page.text_content("main")
        drawn = page.evaluate("[...document.images].filter(each => each.naturalWidth).length")
    said = [block.text for block in blocks(document, Paragraph | Notice)]
    numbers = numbering(document.sections)
    for block in blocks(document, Table | Figure):
        said.append(f"{numbers[type(block).__name__, block.name]}. {block.caption}")
    said += [cell for each in blocks(document, Table) for row in each.rows for cell in row]
    for text in (in_word, in_html):
        plain = " ".join(text.split())
        assert not [each for each in said if " ".join(each.split()) not in plain]
    assert drawn == len(word.inline_shapes) == len(blocks(document, Figure))


def test_every_figure_and_table_is_also_a_file(study, document):
    share = study.folder / "share"
    expected = {"flow_1", "lasso_path", "boruta", "overlap", "correlations", "p_values", "roc"}
    expected |= {"calibration", "recalibration_1", "decision_curves", "radar", "sites_1"}
    assert expected <= set(study.figures)
    for figure in blocks(document, Figure):
        with Image.open(share / "figures" / f"{figure.name}.png") as image:
            assert image.width == pytest.approx(300 * figure.width, abs=1)
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert (share / "figures" / f"{figure.name}.pdf").read_bytes().startswith(b"%PDF")
    assert {file.stem for file in (share / "tables").iterdir()} == {
        t.name for t in blocks(document, Table)
    }
    assert study.figures["roc"]._repr_png_()[0].startswith(b"\x89PNG")


def test_table_1_describes_the_patients(tables, document):
    frame = tables["home"].dropna(subset="died")
    first = blocks(document, Table)[0]
    died = frame[frame["died"] == 1]
    assert first.header[3] == f"Event (n = {len(died)})"
    age = next(row for row in first.rows if row[0] == "age")
    assert float(age[3].split()[0]) == died["age"].median()


def test_the_summary_gives_the_external_result_before_recalibration(study, document):
    text = next(
        each.text for each in blocks(document, Paragraph) if each.lead.startswith("External")
    )
    assert text.startswith(
        f"In “away” the AUC was {study.external['away'].as_is.auc.estimate:.3f} "
    )


def test_methods_give_the_counts_that_were_run_and_not_those_asked_for(document):
    text = " ".join(each.text for each in blocks(document, Paragraph))
    assert "predictive mean matching (2 imputed sets" in text
    assert "3 outer folds" in text
    assert "XGBoost, which the study named in advance" in text


@pytest.mark.parametrize(
    ("search_by", "aim"), [("brier", "the least Brier score."), ("auc", "the highest AUC.")]
)
def test_methods_say_what_the_search_aimed_at(study, search_by, aim):
    asked = study.results.study.changed(comparison={"search_by": search_by})
    paragraphs = blocks(document_of(replace(study.results, study=asked)), Paragraph)
    assert any(f"inner folds for {aim}" in each.text for each in paragraphs)


def test_the_reader_is_warned(study):
    results, development = study.results, study.results.development
    assert {"Quick effort.", "Too few events."} <= set(leads(results))
    assert not {"Synthetic data.", "Features from after the window."} & set(leads(results))

    first, *rest = development.model.inputs
    model = replace(development.model, inputs=(replace(first, known="after_window"), *rest))
    origin = replace(development.dataset.provenance, synthetic=True)
    own = replace(development.sets["development"], provenance=origin)
    changed = replace(development, model=model, sets=development.sets | {"development": own})
    opening = document_of(replace(results, development=changed)).sections[0].blocks
    assert [each.lead for each in opening[:2]] == [
        "Synthetic data.",
        "Features from after the window.",
    ]
    assert first.label in opening[1].text

    too_high = {"calibration_in_the_large": Estimate(-0.9, -1.1, -0.7)}
    internal = replace(study.internal, estimates=study.internal.estimates | too_high)
    off = document_of(replace(results, evidence=replace(results.evidence, internal=internal)))
    assert any("test set, risks are too high" in each.text for each in blocks(off, Notice))


def test_the_checklist_points_to_this_reports_own_numbers(document):
    where = {row[0]: row[2] for row in table(document, "tripod_ai").rows if len(row) > 1}
    assert where["24"] == numbering(document.sections)["Table", "recalibration_1"]
    assert where["17"] == "For the authors"
    assert f"Section {len(document.sections)}" in where["18e–f"]
    assert document.sections[-1].title == "Provenance"


def test_a_skipped_analysis_says_why(document):
    assert "period" in dict(table(document, "not_done").rows)["Validation by period"]


def test_published_figures_stand_beside_ours(study):
    paper = Published(
        citation="A paper",
        algorithm="CatBoost",
        predictors=8,
        development={"patients": 6919, "auc": 0.7739},
        external={"patients": 5972, "auc": 0.6452},
    )
    results = replace(
        study.results, study=study.results.study.model_copy(update={"published": paper})
    )
    rows = table(document_of(results), "published").rows
    assert [row[1:] for row in rows if row[0].strip() == "Patients"] == [
        ["6,919", "700"],
        ["5,972", "300"],
    ]
    assert [row[1] for row in rows if row[0].strip() == "AUC"] == ["0.774", "0.645"]
