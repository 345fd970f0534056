from datetime import date

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit
from sklearn import metrics
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from cohortwise import CohortwiseError
from cohortwise.modeling.counts.baselines import PoissonBaseline, naive_estimate
from cohortwise.modeling.counts.candidates import candidates
from cohortwise.modeling.counts.learners import CLASSIFIERS, REGRESSORS, fit
from cohortwise.modeling.counts.panel import Panel, Settings
from cohortwise.modeling.counts.scores import (
    Refitted,
    count_scores,
    occurrence_scores,
    over_subsamples,
)
from cohortwise.modeling.counts.selection import select_features
from cohortwise.modeling.counts.split import split_by_time
from support.counts import planted_counts

SETTINGS = Settings(date(2019, 1, 1))


def panel_of(frame, population=None):
    region, regions = pd.factorize(frame["region"])
    period, starts = pd.factorize(frame["date"], sort=True)
    count = frame["cases"].to_numpy(float)
    columns = frame.drop(columns="cases").select_dtypes("number").astype(float)
    return Panel("month", list(regions), region, period, starts, count, columns, population, {})


def test_the_f_tests_and_the_papers_score_equal_scipys():
    frame = planted_counts()
    features, cases = frame[["heat", "rain", "noise"]], frame["cases"].to_numpy(float)
    screened = select_features(features, cases, 3, 0.9, "heat").screened
    assert [item.feature for item in screened] == ["heat", "rain", "noise"]
    anova = stats.f_oneway(features[cases > 3], features[cases <= 3])
    slopes = [stats.linregress(features[name], cases) for name in features]
    assert [item.occurrence.f for item in screened] == pytest.approx(anova.statistic)
    assert [item.count.f for item in screened] == pytest.approx(
        [(s.slope / s.stderr) ** 2 for s in slopes]
    )
    assert [item.significant for item in screened] == [
        min(s.pvalue, p) < 0.05 for s, p in zip(slopes, anova.pvalue, strict=True)
    ]
    scores = np.log10(anova.pvalue) / np.log10(anova.pvalue.min())
    assert [item.occurrence.score for item in screened] == pytest.approx(scores)


def test_scores_still_rank_when_p_is_too_small_for_a_float():
    random = np.random.default_rng(0)
    cases = random.poisson(4, 5000).astype(float)
    features = pd.DataFrame({n: cases + random.normal(0, n, 5000) for n in (1, 2)}).add_prefix("x")
    strong, weaker = (s.count for s in select_features(features, cases, 3, 1, "x1").screened)

    def log_tail(f):
        density = stats.f(1, 4998).logpdf
        return density(f) + np.log(quad(lambda x: np.exp(density(x) - density(f)), f, f + 2000)[0])

    assert stats.f(1, 4998).sf(weaker.f) == 0
    assert weaker.score == pytest.approx(log_tail(weaker.f) / log_tail(strong.f), rel=1e-4)


def test_scores_equal_scikit_learns():
    random = np.random.default_rng(1)
    y, score = random.random(50) < 0.4, random.random(50).round(1)
    assert occurrence_scores(y, score) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, score > 0.5),
            "f1": metrics.f1_score(y, score > 0.5),
            "auc": metrics.roc_auc_score(y, score),
        }
    )
    assert count_scores(np.array([0.0, 2, 4]), np.array([1.0, 2, 2])) == pytest.approx(
        {"mse": 5 / 3, "mae": 1, "r2": 1 - 5 / 8}
    )
    assert over_subsamples([1, np.nan, 2, 6]) == Refitted(3, 1, 6)


def test_the_svm_scores_as_scikit_learns_does():
    frame = planted_counts()
    x, y = scale(frame[["heat", "rain"]]), (frame["cases"] > 3).to_numpy(float)
    expected = expit(SVC().fit(x, y).decision_function(x))
    assert fit(CLASSIFIERS["svm"], x, y, 0).predict(x) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", REGRESSORS)
def test_no_estimate_is_negative(name):
    x = np.arange(60.0)[:, None]
    low, high = fit(REGRESSORS[name], x, x[:, 0], 0).predict(np.array([[-500.0], [50]]))
    assert 0 <= low < 5
    assert high == pytest.approx(50, abs=4)


def test_the_seasonal_naive_estimate_is_the_latest_year_known():
    frame = planted_counts(regions=1).assign(cases=np.arange(48.0))
    frame.loc[25, "cases"] = np.nan
    panel, train = panel_of(frame), np.arange(24)
    assert naive_estimate(panel, train, 0, 12)[[0, 36, 37]].tolist() == [11.5, 24, 13]
    assert naive_estimate(panel, train, 13, 12)[36] == 12


def test_the_latest_count_is_from_the_same_region_and_never_too_recent():
    cases = [1, 2, 3, np.nan, 5, 10, 20, 30, 40, 50]
    panel = panel_of(planted_counts(regions=2, periods=5).assign(cases=cases))
    train = np.array([0, 1, 5, 6])
    for horizon in (0, 1):
        latest = naive_estimate(panel, train, horizon, 1)
        assert latest.tolist() == [1.5, 1, 2, 3, 3, 15, 10, 20, 30, 40]
    assert naive_estimate(panel, train, 2, 1).tolist() == [1.5, 1.5, 1, 2, 3, 15, 15, 10, 20, 30]


def test_the_poisson_baseline_equals_statsmodels():
    frame = planted_counts()
    people = np.random.default_rng(0).uniform(1e5, 2e5, len(frame))
    panel, rows, x = panel_of(frame, people), np.arange(len(frame)), frame[["heat"]].to_numpy()
    angle = frame["date"].dt.month * np.pi / 6
    waves = [wave(k * angle) for wave in (np.sin, np.cos) for k in (1, 2)]
    design = np.column_stack([pd.get_dummies(frame["region"], dtype=float), x, *waves])
    expected = sm.GLM(panel.count, design, sm.families.Poisson(), exposure=people).fit().mu
    estimate = PoissonBaseline.of(panel, x, rows).estimate(panel.count, rows, rows)
    assert estimate == pytest.approx(expected, rel=0.005)


def test_the_poisson_baseline_gives_a_new_region_the_average_level():
    frame = planted_counts(regions=3)
    panel = panel_of(frame.assign(cases=np.repeat([0, 8, 99], 48)))
    old, new = np.arange(96), np.arange(96, 144)
    baseline = PoissonBaseline.of(panel, np.empty((144, 0)), old)
    assert baseline.estimate(panel.count, old, new) == pytest.approx(4, rel=0.01)


def test_codes_clocks_and_constants_are_not_features():
    frame = planted_counts()
    extra = {"zip_code": frame.index // 48, "year": frame["date"].dt.year, "state": 5}
    panel = panel_of(frame.assign(month=frame["date"].dt.month, **extra))
    settings = Settings(date(2019, 1, 1), lags=(2,))
    found = candidates(panel, split_by_time(panel, settings), settings)
    assert found.left_out.keys() == extra.keys()
    assert found.values["month"].tolist() == frame["date"].dt.month.tolist()
    assert found.values["rain (2 months earlier)"][50] == frame["rain"][48]


def test_a_gap_takes_its_regions_training_median():
    frame = planted_counts()
    frame.loc[[50, 90], "rain"] = np.nan
    panel = panel_of(frame)
    rain = candidates(panel, split_by_time(panel, SETTINGS), SETTINGS).values["rain"]
    assert rain[50] == rain[90] == frame["rain"][48:84].median()


def test_a_column_worked_out_from_the_count_stops_the_run():
    frame = planted_counts()
    panel = panel_of(frame.assign(incidence=frame["cases"] / 10 ** (frame.index // 48)))
    with pytest.raises(CohortwiseError, match="incidence all but gives the count away"):
        candidates(panel, split_by_time(panel, SETTINGS), SETTINGS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(date(2016, 6, 1)), "later --test-from"),
        (Settings(date(2020, 1, 1)), "earlier --test-from"),
        (Settings(date(2019, 1, 1), lags=(30,)), "shorter --lag"),
        (Settings(date(2019, 1, 1), threshold=500), "Try --threshold 3"),
    ],
)
def test_a_split_that_cannot_work_says_what_would(settings, message):
    with pytest.raises(CohortwiseError, match=message):
        split_by_time(panel_of(planted_counts()), settings)
