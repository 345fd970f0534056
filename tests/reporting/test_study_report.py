import re
from dataclasses import replace

import docx
import pytest
from PIL import Image
from playwright.sync_api import expect

from cohortwise.modeling.settings.study import Published
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.document import Figure, Notice, Paragraph, Table, walk
from cohortwise.reporting.inline import Links
from cohortwise.reporting.study import study_document
from support.browser import watched_page


def document_of(results):
    return study_document(shareable(results))


@pytest.fixture(scope="module")
def document(study):
    return document_of(study.results)


def blocks(document, kind):
    return [block for block in walk(document.parts) if isinstance(block, kind)]


def table(document, name):
    return next(each for each in blocks(document, Table) if each.name == name)


def leads(results):
    return [notice.lead for notice in blocks(document_of(results), Notice)]


def said(document):
    links = Links(document)
    return " ".join(links.plain(each.text) for each in blocks(document, Paragraph | Notice))


def test_html_and_word_say_the_same(study, document, browser):
    word = docx.Document(study.folder / "share" / "report.docx")
    in_word = " ".join("".join(p.xpath(".//w:t/text()")) for p in word.element.xpath("//w:p"))
    with watched_page(browser, "file:") as page:
        page.goto(study.report.as_uri())
        in_html = page.text_content("main")
        drawn = page.evaluate("[...document.images].filter(each => each.naturalWidth).length")
    texts = [block.text for block in blocks(document, Paragraph | Notice)]
    for block in blocks(document, Table | Figure):
        texts.append(f"{document.numbers[type(block).__name__, block.name]}. {block.caption}")
    printed = [each for each in blocks(document, Table) if each.is_printed]
    texts += [cell for each in printed for row in each.rows for cell in row]
    texts = [" ".join(each.split()) for each in map(Links(document).plain, texts)]
    for text in (in_word, in_html):
        plain = " ".join(text.split())
        assert not [each for each in texts if each not in plain]
    assert drawn == len(blocks(document, Figure))
    assert len(word.inline_shapes) == drawn - 1  # the flow chart is a table


def test_every_link_leads_somewhere_and_there_is_a_way_back(study, browser):
    with watched_page(browser, "file:", viewport={"width": 375, "height": 700}) as page:
        page.goto(study.report.as_uri())
        targets = page.evaluate("[...document.querySelectorAll('a')].map(a => a.hash.slice(1))")
        places = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
        assert set(filter(None, targets)) <= set(places)
        page.locator("main a", has_text=re.compile("^Table 1$")).first.click()
        expect(page.locator("#table_table_1 figcaption")).to_be_in_viewport()
        page.get_by_role("link", name="↑ Contents").click()
        expect(page.locator("nav")).to_be_in_viewport()
    body = docx.Document(study.folder / "share" / "report.docx").element
    anchors = set(body.xpath("//w:hyperlink/@w:anchor"))
    assert {"table_table_1", "figure_roc", "contents", "reference_1"} <= anchors
    assert anchors <= set(body.xpath("//w:bookmarkStart/@w:name"))


def test_on_a_phone_a_table_keeps_its_row_names_and_says_that_it_scrolls(study, browser):
    with watched_page(browser, "file:", viewport={"width": 375, "height": 700}) as page:
        page.goto(study.report.as_uri())
        first = page.locator("#table_table_1")
        expect(first.get_by_text("swipe the table sideways")).to_be_visible()
        before = first.locator("td").first.bounding_box()["x"]
        assert first.locator(".scroll").evaluate("e => (e.scrollLeft = 999, e.scrollLeft)") > 50
        assert first.locator("td").first.bounding_box()["x"] == pytest.approx(before, abs=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_body_can_be_read_in_ten_minutes(document):
    body = replace(document, appendix=())
    assert len(said(body).split()) < 2_000
    assert len(blocks(body, Table | Figure)) <= 12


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
    assert first.header[3] == f"died: yes (n = {len(died)})"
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
    text = said(document)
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
    assert not {"Synthetic data.", "Data leakage."} & set(leads(results))

    first, *rest = development.model.inputs
    model = replace(development.model, inputs=(replace(first, known="after_window"), *rest))
    origin = replace(development.dataset.provenance, synthetic=True)
    own = replace(development.sets["development"], provenance=origin)
    changed = replace(development, model=model, sets=development.sets | {"development": own})
    opening = document_of(replace(results, development=changed)).sections[0].blocks
    assert [each.lead for each in opening[:2]] == [
        "Synthetic data.",
        "Data leakage.",
    ]
    assert first.label in opening[1].text

    too_high = {"calibration_in_the_large": Estimate(-0.9, -1.1, -0.7)}
    internal = replace(study.internal, estimates=study.internal.estimates | too_high)
    off = document_of(replace(results, evidence=replace(results.evidence, internal=internal)))
    assert any("test set, risks are too high" in each.text for each in blocks(off, Notice))


def test_the_checklist_claims_only_what_the_report_answers(study, document):
    def answers(document):
        rows = table(document, "tripod_ai").rows
        return {row[0]: Links(document).plain(row[2]) for row in rows if len(row) > 1}

    where = answers(document)
    assert where["24"] == document.numbers["Table", "recalibration_1"]
    assert where["18e–f"].startswith(document.numbers["Section", "Provenance"])
    # Nothing is known of how a user's table was made, and boosted trees have no equation.
    for item in ("6b", "8a", "9b", "17", "22"):
        assert where[item].startswith("For the authors")
    assert all("For the authors" in where[item] for item in ("7", "10"))
    assert where["12g"] == document.numbers["Section", "Methods"]
    assert "risks were calculated by the fitted model, with nothing refitted" in said(document)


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
