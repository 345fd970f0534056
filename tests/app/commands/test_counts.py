import json

import numpy as np
import pandas as pd
import pytest

import cohortwise
from cohortwise.modeling.counts import panel
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS
from cohortwise.reporting.counts import counts_document
from cohortwise.reporting.document import Paragraph, walk
from cohortwise.synthetic.examples import write_examples
from support.cli import cohortwise as command
from support.counts import COLUMNS, planted_counts

QUICK = {"test_from": 2019, "effort": "quick", "sweep": [], "jobs": 1}


@pytest.fixture(scope="module", autouse=True)
def _three_subsamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(panel.SUBSAMPLES, "quick", 3)
        yield


def analysed(frame, **options):
    return cohortwise.counts(frame, **COLUMNS | QUICK | options)


def part(analysis, name):
    return analysis.estimates.query("part == @name").reset_index(drop=True)


@pytest.fixture(scope="module")
def planted(_three_subsamples):
    return analysed(planted_counts(), group="area")


def test_planted_drivers_are_selected_and_most_important(planted):
    selection = planted.results.selection
    assert selection.selected[:2] == ["heat", "rain"]
    assert {item.feature: item.pruned_for for item in selection.screened}["heat_twin"] == "heat"
    shares = planted.results.importance["gradient_boosting"]
    assert shares["heat"].estimate + shares["rain"].estimate > 0.9
    assert planted.results.counts[planted.results.chosen.best].test["r2"].estimate > 0.5


def test_the_generators_drivers_are_recovered(tmp_path):
    write_examples(tmp_path, 0)
    truth = json.loads((tmp_path / "truth" / "model.json").read_text())["regional_counts"]
    results = analysed(tmp_path / "regional_counts.csv").results
    ranked = list(results.importance["gradient_boosting"])
    assert set(truth["drivers"]) <= set(ranked)
    assert not {"mean_temperature", "min_temperature"} & set(ranked)
    # With seven regions, one fixed trait can stand in for another. The weather cannot.
    bystanders = {"precipitation", "sunshine", "wind_speed", "month"} & set(ranked)
    assert max(map(ranked.index, truth["drivers"])) < min(map(ranked.index, bystanders))


def test_the_report_says_that_the_true_model_wins(planted):
    assert "A baseline wins. The Poisson baseline estimates the number of cases" in str(planted)
    assert "seasonal-naive baseline estimates" not in str(planted)


def test_areas_add_up_their_regions(planted):
    results, test = planted.results, part(planted, "test")
    coast = next(area for area in results.groups if area.name == "coast")
    sums = test[test["region"].isin(["R1", "R3"])].groupby("period")[["observed", "estimate"]].sum()
    assert coast.observed == sums["observed"].tolist()
    estimated = coast.models[results.chosen.best]
    assert estimated.cumulative.mean == pytest.approx(sums["estimate"].cumsum().tolist())
    assert results.overall.total == planted_counts().query("date >= '2019'")["cases"].sum()


def test_other_test_years_change_nothing_fitted_or_chosen(planted):
    frame = planted_counts()
    other = planted_counts(regions=5, periods=60, seed=9).query("date >= '2019'")
    other = other.assign(noise=other["cases"] * 100.0, rain=other["rain"].where(other["cases"] > 1))
    changed = analysed(pd.concat([frame.query("date < '2019'"), other]))
    for name in ("selection", "chosen", "importance"):
        assert getattr(changed.results, name) == getattr(planted.results, name)
    for name in [*REGRESSORS, "modified_neural_network", "poisson"]:
        assert changed.results.counts[name].training == planted.results.counts[name].training
    pd.testing.assert_frame_equal(part(changed, "training"), part(planted, "training"))


def test_test_counts_change_no_estimate_whatever_the_workers_and_the_order(planted):
    frame = planted_counts()
    frame.loc[frame["date"] >= "2019", "cases"] = 0
    changed = analysed(frame.iloc[::-1, ::-1], jobs=2)
    pd.testing.assert_frame_equal(
        changed.estimates.drop(columns="observed"),
        planted.estimates.drop(columns="observed"),
        check_exact=True,
    )
    blocks = walk(counts_document(changed.results, "t.csv", synthetic=False).sections)
    assert any(isinstance(block, Paragraph) and "no AUC" in block.text for block in blocks)


def test_noise_and_a_misspelt_region_are_both_told():
    frame = planted_counts()
    frame["cases"] = np.random.default_rng(3).poisson(3.6, len(frame))
    frame.loc[0, "region"] = "RO"
    analysis = analysed(frame, features=["heat", "rain"])
    assert analysis.results.data.brief_regions == ["RO"]
    assert "No feature was significant" in str(analysis)
    for name in CLASSIFIERS:
        assert analysis.results.occurrence[name].cross_validated["auc"] < 0.6


def test_a_lag_forecasts_weeks_to_come_from_earlier_weather_alone():
    frame = planted_counts(regions=2, periods=110, frequency="W-MON", delay=2)
    future = frame["date"] > frame["date"][106]
    frame = frame.astype({"cases": float})
    frame.loc[future, ["cases", "heat", "heat_twin", "rain", "noise"]] = np.nan
    analysis = analysed(frame, lag=2, test_from="2017-07")
    assert analysis.results.selection.selected[0] == "heat (2 weeks earlier)"
    assert analysis.results.counts["poisson"].test["r2"].estimate > 0.3
    forecasts = analysis.estimates[analysis.estimates["observed"].isna()]
    assert forecasts["period"].tolist() == frame["date"][107:109].tolist() * 2
    assert (forecasts["estimate"] >= 0).all()


def test_the_dengue_table_with_its_missing_first_year(shared):
    file = shared / "data" / "tables" / "dengue_mato_grosso_do_sul.csv"
    options = {"count": "dengue_cases", "region": "micro_name", "population": "population"}
    results = analysed(file, lag=2, test_from=2018, **options).results
    assert (results.data.rows_without_count, results.data.rows_too_early) == (132, 0)
    assert (results.data.training.rows, results.data.test.rows) == (11 * 12 * 17, 11 * 12 * 2)
    assert results.overall.total == pd.read_csv(file).query("year >= 2018")["dengue_cases"].sum()
    assert "tmin (2 months earlier)" in results.selection.selected
    assert results.occurrence["gradient_boosting"].test["auc"].estimate > 0.65


def test_the_command_writes_a_report_in_which_names_stay_text(tmp_path):
    frame = planted_counts(regions=2).replace({"R0": "=<b>$x$", "R1": "서울"})
    frame.to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False, date_format="%d.%m.%Y")
    (tmp_path / "SYNTHETIC.txt").touch()
    options = "--count Cases --region region --time date --test-from 2019-01 --effort quick"
    done = command("counts", "t.csv", *options.split(), "--jobs=1", "--out=out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Synthetic data")
    out = tmp_path / "out"
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "=&lt;b&gt;$x$" in page
    assert (out / "report.docx").exists()
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    assert (results["synthetic"], results["subsamples"]) == (True, 10)
    assert [at["threshold"] for at in results["sweep"]] == [1, 2, 3, 4, 5]
    estimates = pd.read_csv(out / "estimates.csv")
    assert set(estimates["region"]) == {"'=<b>$x$", "서울"}
    assert estimates["observed"].tolist() == frame["cases"].tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": -1}, "--lag is -1"),
        ({"effort": "fast"}, "quick or full"),
        ({"features": "cases"}, "cannot be a --feature"),
        ({"exclude": "raim"}, "Did you mean rain"),
        ({"region": "cases"}, "different columns"),
    ],
)
def test_a_bad_option_is_refused_and_nothing_is_written(tmp_path, options, message):
    with pytest.raises(cohortwise.CohortwiseError, match=message):
        analysed(planted_counts(), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
