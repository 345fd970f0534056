"""Seeded simulations: intervals cover the truth about 95% of the time."""

import numpy as np
import pytest
from scipy.special import expit, logit
from statsmodels.nonparametric.smoothers_lowess import lowess

from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.discrimination import Ranking, auc, compare_aucs
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.pooling import pool
from cohortwise.modeling.statistics.sites import across_sites
from cohortwise.modeling.statistics.smoothing import smooth_calibration
from cohortwise.modeling.statistics.thresholds import at_threshold, net_benefit_difference


def patients(random, n, intercept=-0.4, slope=0.7):
    log_odds = random.normal(-0.8, 1.3, n)
    outcome = random.random(n) < expit(intercept + slope * log_odds)
    return outcome, expit(log_odds), expit(log_odds + random.normal(0, 1, n))


def estimates(y, risk, other):
    point = vars(at_threshold(y, risk, 0.3))
    return {
        "auc": auc(y, risk),
        "auc difference": compare_aucs(y, risk, other).difference,
        "average precision": Ranking(y, risk).average_precision(),
        "brier": calibration.brier(y, risk),
        "in the large": calibration.calibration_in_the_large(y, risk),
        **dict(zip(("intercept", "slope"), calibration.calibration_line(y, risk), strict=True)),
        "E/O": calibration.expected_over_observed(y, risk),
        "net benefit difference": net_benefit_difference(y, risk, other, 0.3),
        **{name: value for name, value in point.items() if isinstance(value, Estimate)},
    }


def covered(intervals, truth):
    return np.mean([each.ci_low <= truth <= each.ci_high for each in intervals])


def test_intervals_of_the_metrics():
    random = np.random.default_rng(0)
    truth = estimates(*patients(random, 400_000))
    samples = [estimates(*patients(random, 600)) for _ in range(500)]
    coverage = {name: covered([s[name] for s in samples], truth[name].estimate) for name in truth}
    assert coverage == pytest.approx(dict.fromkeys(truth, 0.95), abs=0.03)


@pytest.mark.parametrize(("intercept", "slope"), [(0, 1), (-0.4, 0.7)])
def test_intervals_of_the_smoothed_indices(intercept, slope):
    random = np.random.default_rng(1)
    # The indices are defined through the smoother, so their truth is its limit.
    risk = np.sort(patients(random, 20_000)[1])
    limit = lowess(expit(intercept + slope * logit(risk)), risk, it=0, delta=0.01)[:, 1]
    gaps = np.abs(limit - risk).round(9)
    samples = [smooth_calibration(*patients(random, 600, intercept, slope)[:2]) for _ in range(200)]
    truth = {"ici": gaps.mean(), "e50": np.median(gaps), "e90": np.quantile(gaps, 0.9)}
    coverage = {name: covered([getattr(s, name) for s in samples], truth[name]) for name in truth}
    assert min(coverage.values()) >= 0.9


def test_pooled_and_prediction_intervals():
    random = np.random.default_rng(2)
    errors = random.uniform(0.1, 0.3, 15)
    pools = [pool(random.normal(0.5, np.hypot(0.4, errors)), errors) for _ in range(1000)]
    new_sites = random.normal(0.5, 0.4, 1000)
    inside = [
        p.prediction[0] < new < p.prediction[1] for p, new in zip(pools, new_sites, strict=True)
    ]
    assert covered([p.mean for p in pools], 0.5) == pytest.approx(0.95, abs=0.02)
    assert np.mean(inside) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("spread", [0, 0.5])
def test_pooling_recovers_planted_differences_between_sites(spread):
    random = np.random.default_rng(3)
    shifts = random.normal(-0.3, spread, 60)
    site = np.repeat(np.arange(60), 500)
    outcome, risk, _ = patients(random, site.size, shifts[site], 1)
    pooled = across_sites(outcome, risk, site).calibration_in_the_large
    assert pooled.mean.estimate == pytest.approx(shifts.mean(), abs=0.04)
    assert pooled.tau2**0.5 == pytest.approx(shifts.std(ddof=1), abs=0.06)
