import math

import numpy as np
import pytest
from scipy.special import expit

from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.reclassification import reclassification
from cohortwise.modeling.validation.out_of_fold import widened
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.wording import is_masked

OUTCOME = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
NEW = [0.6, 0.5, 0.4, 0.9, 0.1, 0.3, 0.6, 0.2, 0.3, 0.2]
OLD = [0.4, 0.3, 0.6, 0.7, 0.2, 0.5, 0.4, 0.6, 0.7, 0.2]


def by_hand(copies=1, patients=None):
    y, new, old = (np.tile(each, copies) for each in (OUTCOME, NEW, OLD))
    return reclassification(Ranking(y, new, patients), old, 0.5)


def test_a_case_worked_by_hand():
    found = by_hand()
    # Across 0.5, two events go up and one down. Three others go down and one up.
    assert (found.nri.events, found.nri.non_events) == pytest.approx((1 / 4, 2 / 6))
    assert found.nri.overall.estimate == pytest.approx(7 / 12)
    # Three events rise and one falls. Four others fall, one rises, and one stays.
    assert found.continuous_nri.overall.estimate == pytest.approx(2 / 4 + 3 / 6)
    # Mean risks go from 2.0 / 4 to 2.4 / 4, and from 2.6 / 6 to 1.7 / 6.
    assert found.idi.estimate == pytest.approx(0.1 + 0.15)
    assert np.isnan([found.nri.overall.ci_low, found.idi.ci_low]).all()


def test_an_interval_worked_by_hand():
    # The moves' variances are 3/4 - 1/16 in 40 events and 4/6 - 1/9 in 60 others. t(39) is 2.0227.
    margin = 2.0227 * math.sqrt((3 / 4 - 1 / 16) / 39 + (4 / 6 - 1 / 9) / 59)
    expected = 7 / 12 - margin, 7 / 12 + margin
    assert by_hand(10).nri.overall.interval == pytest.approx(expected, abs=1e-4)


def test_repeating_each_patient_adds_no_precision():
    once, thrice = by_hand(10), by_hand(30, np.tile(np.arange(100), 3))
    assert thrice.idi.interval == pytest.approx(once.idi.interval, abs=0.002)


def test_a_model_gains_nothing_over_itself():
    found = reclassification(Ranking(OUTCOME, NEW), np.add(NEW, 1e-13), 0.45)
    assert found.nri.overall.estimate == found.continuous_nri.overall.estimate == 0


def test_cross_validated_risks_get_no_interval():
    found = widened(by_hand(10), excess=0.5, rows=100)
    gains = found.nri.overall, found.continuous_nri.overall, found.idi
    assert all(each.known and math.isnan(each.ci_low) for each in gains)


def test_a_few_patients_who_moved_are_not_given_away():
    few, many = shareable(by_hand(4)).nri, shareable(by_hand(10)).nri
    assert is_masked(few.events) and is_masked(few.non_events)
    assert (few.overall.estimate, many.events, many.non_events) == (0.58, 0.25, 0.33)


def test_intervals_hold_the_truth():
    random = np.random.default_rng(0)

    def gains(rows):
        a, b = random.normal(size=(2, rows))
        risk = expit(a + b - 1)
        found = reclassification(Ranking(random.random(rows) < risk, risk), expit(a - 0.9), 0.3)
        return found.nri.overall, found.continuous_nri.overall, found.idi

    truths = [each.estimate for each in gains(300_000)]
    held = [
        [each.ci_low < truth < each.ci_high for each, truth in zip(gains(300), truths, strict=True)]
        for _ in range(400)
    ]
    assert np.mean(held, axis=0) == pytest.approx([0.95] * 3, abs=0.03)
