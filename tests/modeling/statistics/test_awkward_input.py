import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from cohortwise import CohortwiseError
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.statistics import group_tests
from cohortwise.modeling.statistics.calibration import binned_ici
from cohortwise.modeling.statistics.collinearity import variance_inflation
from cohortwise.modeling.statistics.differences import difference_of_values
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.performance import performance
from cohortwise.modeling.statistics.table_one import table_one
from cohortwise.modeling.statistics.thresholds import net_benefit_difference
from cohortwise.modeling.validation.sites import across_sites

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RISKS = st.sampled_from([0, 0.1, 0.5, 1]) | st.floats(0, 1)


@given(st.lists(st.tuples(st.booleans(), RISKS), max_size=40), RISKS, RISKS)
def test_any_risks_give_the_ranks_of_scikit_learn_and_a_finite_index(rows, first, second):
    y, risk = np.array([(0, first), (1, second), *rows], dtype=float).T
    found = performance(y, risk, 0.5)
    assert found.auc.estimate == pytest.approx(roc_auc_score(y, risk))
    assert found.average_precision.estimate == pytest.approx(average_precision_score(y, risk))
    assert 0 <= found.ici <= found.emax < 2


@pytest.mark.parametrize(
    ("y", "risk", "message"),
    [
        ([0] * 6, [0.1] * 6, "None of the 6 patients had the event"),
        ([1] * 6, [0.1] * 6, "All of the 6 patients had the event"),
        ([0, math.nan], [0.1, 0.2], "Leave out patients with no outcome"),
        ([0, 1], [10, 20], "from 0 to 1"),
        ([0, 1], [0.1], "2 outcomes and 1 predictions"),
    ],
)
def test_what_cannot_be_judged_is_refused(y, risk, message):
    with pytest.raises(CohortwiseError, match=message):
        performance(y, risk)


def test_a_wrong_certainty_does_not_decide_the_slope():
    random = np.random.default_rng(0)
    risk = random.uniform(0.05, 0.95, 3000)
    y = random.random(3000) < risk
    risk[:2], y[:2] = (0, 1), (1, 0)
    found = performance(y, risk)
    assert found.calibration_slope.estimate == pytest.approx(1, abs=0.1)
    assert "exactly 0 or 1" in found.notes[0]


def test_one_risk_for_everyone():
    found = performance([1] * 30 + [0] * 70, [0.5] * 100)
    assert (found.auc.estimate, found.brier) == (0.5, 0.25)
    assert [found.ici, found.ici_binned] == pytest.approx([0.2, 0.2])
    assert found.calibration_in_the_large.estimate == pytest.approx(math.log(30 / 70))
    assert not found.calibration_slope.known
    assert "all alike" in found.notes[-1]


def test_separated_outcomes_have_no_slope():
    found = performance([0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.6, 0.7, 0.8])
    assert (found.auc.estimate, found.calibration_slope.known) == (1, False)


def test_the_binned_index_by_hand():
    risk = np.repeat(np.arange(1, 21) / 40, 10)
    y = np.tile([1] + [0] * 9, 20)
    assert binned_ici(y, risk) == pytest.approx((3 + 2 + 1 + sum(range(17))) / 40 / 20)


def test_a_tiny_site_and_a_perfect_one_are_pooled():
    risk = [*np.tile(np.linspace(0.1, 0.9, 20), 2).tolist(), 0.2, 0.4, 0.5]
    y = [0] * 10 + [1] * 10 + [0, 1] * 10 + [0, 1, 1]
    found = across_sites(
        Outcome.of(y), np.asarray(risk), ["10"] * 20 + ["9"] * 20 + ["tiny", "tiny", None]
    )
    assert [(site.name, site.n, site.too_few) for site in found.sites] == [
        ("(not recorded)", 1, True),
        ("9", 20, False),
        ("10", 20, False),
        ("tiny", 2, True),
    ]
    assert found.auc.k == found.calibration_in_the_large.k == 3
    assert 0.55 < found.auc.mean.estimate < 1
    assert (found.overall.n, found.overall.events) == (43, 22)


def test_collinear_and_constant_columns_mark_only_themselves():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    found = {each.column: each.vif for each in variance_inflation(frame.assign(d=frame.a, e=1))}
    assert [found["a"], found["d"]] == [math.inf, math.inf]
    assert found["b"] == pytest.approx(1, abs=0.1)
    assert math.isnan(found["e"])


def test_table_one_chooses_tests_and_standardises_differences():
    random = np.random.default_rng(0)

    def group(shift, women):
        return pd.DataFrame(
            {
                "normal": random.normal(shift, 1, 100),
                "skewed": random.lognormal(size=100),
                "female": [1] * women + [0] * (100 - women),
                "unit": ["a"] * women + ["b"] * (100 - women),
                "empty": np.nan,
            }
        )

    normal, skewed, female, unit, empty = table_one({"x": group(0, 20), "y": group(1, 50)}).rows
    assert [row.test.name for row in (normal, skewed, female)] == [
        "Welch's t-test",
        "Mann-Whitney U",
        "Chi-square",
    ]
    assert female.smd == pytest.approx([0.3 / math.sqrt((0.16 + 0.25) / 2)])
    assert unit.smd == pytest.approx([-female.smd[0]])
    assert difference_of_values(np.array([0, 2, 4]), np.array([3, 5, 7])) == 1.5
    assert (empty.test, empty.overall.missing) == (None, 200)


def test_simulated_fisher_agrees_with_the_exact_test(monkeypatch):
    counts = [[11, 10], [7, 1], [8, 1], [0, 2]]
    exact = group_tests.fisher(counts)
    monkeypatch.setattr(group_tests, "_MOST_TABLES", 0)
    assert group_tests.fisher(counts).p == pytest.approx(exact.p, abs=0.004)


def test_a_risk_at_the_threshold_is_treated_in_a_difference_of_net_benefit():
    # The first treats one event and one other, worth (1 - 1/4) / 4; the second treats nobody.
    difference = net_benefit_difference(Ranking([1, 0, 1, 0], [0.2, 0.2, 0.1, 0.1]), [0.1] * 4, 0.2)
    assert difference.estimate == pytest.approx(0.1875)
