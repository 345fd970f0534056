import numpy as np
import pytest
from designs import Design
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.validation.sites import Miscalibrated, across_sites

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def pooled(design, seed):
    frame = design.draw(np.random.default_rng(seed)).frame
    return across_sites(Outcome.of(frame.died), expit(frame.log_odds.to_numpy()), frame.site), frame


def test_a_perfect_model_at_small_sites_is_found_to_be_calibrated():
    design = Design(3000, sites=60, intercept=-2.85)  # 9% events
    found = [pooled(design, seed)[0] for seed in range(20)]
    assert all(each.sites_too_small > 20 for each in found)
    assert {each.calibration_in_the_large.k for each in found} == {60}
    means = [each.calibration_in_the_large.mean for each in found]
    assert np.mean([each.estimate for each in means]) == pytest.approx(0, abs=0.05)
    assert sum(each.ci_low < 0 < each.ci_high for each in means) >= 17
    slopes = [
        (f.calibration_slope.mean.estimate, f.overall.calibration_slope.estimate) for f in found
    ]
    assert np.mean(slopes, axis=0)[0] == pytest.approx(np.mean(slopes, axis=0)[1], abs=0.03)
    assert sum(bool(each.miscalibrated) for each in found) <= 2


def test_a_site_with_62_deaths_expected_and_3_seen_is_pooled_and_named():
    frame = Design(3000, sites=6).draw(np.random.default_rng(0)).frame
    y = np.r_[frame.died, np.arange(310) < 3]
    risk, site = np.r_[frame.true_risk, np.full(310, 0.2)], [*frame.site, *["odd"] * 310]
    found = across_sites(Outcome.of(y), risk, site)
    assert found.miscalibrated == [Miscalibrated("odd", "too high")]
    assert (found.calibration_in_the_large.k, found.overall.n) == (7, 3310)
    assert found.calibration_in_the_large.mean.estimate < -0.25
    assert found.calibration_in_the_large.i2_percent > 80


def test_sites_that_are_all_too_small_for_their_own_figures_are_pooled():
    found, _ = pooled(Design(1500, sites=186, intercept=-3.2), 0)
    assert found.sites_too_small == len(found.sites) == found.calibration_slope.k
    slope = found.calibration_slope.mean
    assert slope.ci_low < found.overall.calibration_slope.estimate < slope.ci_high
    assert found.auc.mean.ci_low < found.overall.auc.estimate < found.auc.mean.ci_high


@pytest.mark.parametrize("size", [20, 400])
def test_the_one_stage_fit_agrees_with_maximum_likelihood_by_quadrature(size):
    found, frame = pooled(Design(80 * size, sites=80, spread=0.6, intercept=-2), 1)
    site, grid = frame.site.astype(int).to_numpy(), np.linspace(-3, 3, 121)
    log_odds = frame.log_odds.to_numpy() + grid[:, None]
    terms = frame.died.to_numpy() * log_odds - np.logaddexp(0, log_odds)
    likelihoods = np.transpose([np.bincount(site, row) for row in terms])

    def loss(guess):
        density = -(((grid - guess[0]) / guess[1]) ** 2) / 2
        return -logsumexp(likelihoods + density - logsumexp(density), axis=1).sum()

    mean, sd = minimize(loss, [0, 0.5], method="Nelder-Mead").x
    ours = found.calibration_in_the_large
    assert ours.mean.estimate == pytest.approx(mean, abs=0.02)
    assert ours.tau2**0.5 == pytest.approx(sd, abs=0.05)


def test_sites_that_do_not_clearly_differ_give_no_prediction_interval():
    alike, different = (pooled(Design(4000, sites=10, spread=sd), 0)[0] for sd in (0, 0.6))
    assert np.isnan(alike.calibration_in_the_large.prediction).all()
    low, high = different.calibration_in_the_large.prediction
    assert high - low > 1
