import numpy as np
import pytest
import statsmodels.api as sm
from designs import Design
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import t as student

from cohortwise.modeling.statistics.calibration import calibration_line
from cohortwise.modeling.statistics.clusters import clusters_of
from cohortwise.modeling.statistics.performance import performance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FIGURES = ("auc", "average_precision", "calibration_in_the_large", "calibration_slope")


def rows(design, seed=0):
    dataset = design.draw(np.random.default_rng(seed))
    return dataset.y, dataset.frame.true_risk.to_numpy(), dataset


def intervals(found):
    rates = found.at_threshold.sensitivity, found.at_threshold.ppv, found.at_threshold.net_benefit
    figures = (*(getattr(found, name) for name in FIGURES), *rates)
    return np.array([found.brier_ci, *(each.interval for each in figures)])


@settings(max_examples=5, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 5))
def test_copies_of_a_patients_row_add_no_precision(seed, copies):
    y, risk, _ = rows(Design(1000), seed)
    once = performance(y, risk, 0.2)
    many = performance(y.repeat(copies), risk.repeat(copies), 0.2, np.arange(1000).repeat(copies))
    assert intervals(many) == pytest.approx(intervals(once), abs=0.001)
    assert many.spiegelhalter.p == pytest.approx(once.spiegelhalter.p, abs=0.002)
    assert many.hosmer_lemeshow.p == pytest.approx(once.hosmer_lemeshow.p, abs=0.1)


def test_ids_that_never_repeat_and_a_few_sites_change_nothing():
    y, risk, dataset = rows(Design(500, sites=4))
    named = performance(y, risk, 0.2, dataset.patient_ids, dataset.frame.site)
    assert intervals(named).tolist() == intervals(performance(y, risk, 0.2)).tolist()
    assert not named.by_site


def test_the_slopes_interval_is_the_sandwich_of_statsmodels():
    y, risk, dataset = rows(Design(4000, rows=3))
    model = sm.Logit(y, sm.add_constant(logit(risk)))
    theirs = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": dataset.patients}).bse[1]
    slope = calibration_line(y, risk, dataset.patients)[1]
    assert (slope.ci_high - slope.estimate) / student.ppf(0.975, 3999) == pytest.approx(
        theirs, 0.03
    )
    assert theirs > 1.3 * model.fit(disp=0).bse[1]


def test_a_patient_who_moves_between_sites_stays_in_one_cluster():
    patients, sites = [*range(60), 0], [*"ABCDEF" * 10, "F"]
    clusters = clusters_of(patients, sites)
    assert clusters[-1] == clusters[0] != clusters[5]


def test_figures_without_a_valid_interval_or_test_have_none():
    y, risk, _ = rows(Design(500))
    found = performance(y, risk, 0.2, out_of_fold=True)
    unbounded = found.e50, found.e90, found.youden.sensitivity, found.thresholds[3].ppv
    assert np.isfinite([each.estimate for each in unbounded]).all()
    assert np.isnan([each.interval for each in unbounded]).all()
    assert np.isnan([found.hosmer_lemeshow.p, found.spiegelhalter.p]).all()


@given(st.lists(st.tuples(st.booleans(), st.floats(0, 1), st.integers(0, 9)), max_size=40))
def test_any_clusters_give_intervals_that_hold_their_estimates(given_rows):
    y, risk, patient = np.array([(0, 0.3, 0), (1, 0.6, 1), *given_rows], dtype=float).T
    found = performance(y, risk, 0.5, patient, patient // 2)
    for each in (getattr(found, name) for name in FIGURES):
        assert not each.ci_low > each.estimate + 1e-9
        assert not each.ci_high < each.estimate - 1e-9
