import json
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohortwise.modeling.data.dataset import Cut, Dataset, Scored
from cohortwise.modeling.explanation.results import Importance
from cohortwise.modeling.privacy.limit import counts_from
from cohortwise.modeling.privacy.patients import without_extremes
from cohortwise.modeling.privacy.rounding import rounded_outward
from cohortwise.modeling.settings.validation import Subgroup, Validation
from cohortwise.modeling.statistics.discrimination import Ranking, compare_aucs
from cohortwise.modeling.statistics.performance import performance
from cohortwise.modeling.statistics.table_one import table_one
from cohortwise.modeling.statistics.thresholds import operating_point
from cohortwise.modeling.validation.external import Evaluator
from cohortwise.modeling.validation.groups import evaluate_group
from cohortwise.modeling.validation.results import TimingResult, VariantResult
from cohortwise.modeling.validation.skipping import SkipLog
from cohortwise.modeling.validation.subgroups import by_subgroup
from cohortwise.reporting.disclosure import PRIVATE, is_stored, shareable
from cohortwise.reporting.disclosure.counts import (
    also_withheld,
    bounded_share,
    hidden_cells,
    masked_part,
    masked_parts,
    merged_cuts,
    rough_share,
)
from cohortwise.reporting.disclosure.declared import STORED
from cohortwise.reporting.json_text import as_json
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.table_one import by_outcome
from cohortwise.reporting.wording import count_of, is_masked

SMALL_COUNTS = {1, 2, 3, 4}
COUNTS = st.integers(0, 12)


def flow(steps):
    cuts = [Cut([name], n - left, left) for (_, n), (name, left) in pairwise(steps)]
    return [Cut([steps[0][0]], 0, steps[0][1]), *cuts]


def masked_rates(tp, fp, fn, tn, each=1):
    """What is printed for the rates of a 2 by 2 table of patients with `each` rows."""
    y, flagged = (np.repeat(cells, [tp, fp, fn, tn]) for cells in ([1, 0, 1, 0], [1, 1, 0, 0]))
    patients = np.repeat(np.arange(len(y)), each)
    point = shareable(operating_point(Ranking(y[patients], flagged[patients], patients), 0.5))
    return {key: e.estimate.text for key, e in point.estimates.items() if is_masked(e)}


def common_range(values):
    return rounded_outward(*without_extremes(np.array(values, dtype=float)))


def test_a_result_or_field_is_private_until_it_is_declared(monkeypatch):
    @dataclass(frozen=True)
    class New:
        mean: float
        rows: list

    assert shareable({"new": New(1.5, [1, 2])}) == {"new": PRIVATE}
    monkeypatch.setitem(STORED, New, "mean")
    shared = shareable(New(1.5, [1, 2]))
    assert json.loads(as_json(shared, is_stored)) == {"mean": 1.5}
    with pytest.raises(TypeError, match="private"):
        bool(shared.rows)


def test_a_higher_limit_hides_larger_counts():
    with counts_from(11):
        assert [count_of(masked_part(n, 100), 100) for n in (10, 11, 90)] == [
            "<11",
            "11 (11.0%)",
            "hidden",
        ]
        assert masked_rates(40, 60, 10, 90)["sensitivity"] == ">0.78"


def test_a_count_is_hidden_if_it_or_its_complement_is_small():
    shown = [count_of(masked_part(part, 100), 100) for part in (0, 4, 5, 95, 96, 100)]
    assert shown == ["0 (0.0%)", "<5", "5 (5.0%)", "95 (95.0%)", "hidden", "100 (100.0%)"]
    assert [bounded_share(part, 200).text for part in (2, 198)] == ["<2.5%", ">97.5%"]


def test_a_share_beside_another_tables_count_is_too_rough_to_subtract():
    assert {rough_share(part / 200, 200).text for part in range(96, 105)} == {"50%"}
    assert [rough_share(share, 200).text for share in (0, 0.01, 0.99)] == ["0%", "<5%", ">95%"]


@given(st.lists(st.tuples(COUNTS, COUNTS), min_size=2, max_size=6))
def test_no_row_or_column_gives_a_hidden_cell_back(cells):
    hidden = hidden_cells(cells)
    places = [(row, column) for row in range(len(cells)) for column in (0, 1)]
    assert all(place in hidden for place in places if cells[place[0]][place[1]] in SMALL_COUNTS)
    for axis in (0, 1):
        assert all(sum(each[axis] == place[axis] for each in hidden) > 1 for place in hidden)


def test_a_criterion_that_removes_a_few_is_counted_with_a_neighbour():
    steps = [("All", 100), ("Adult", 98), ("First stay", 80), ("Alive", 60), ("Known", 59)]
    assert merged_cuts(flow(steps)) == [
        Cut(["All"], 0, 100),
        Cut(["Adult", "First stay"], 20, 80),
        Cut(["Alive", "Known"], 21, 59),
    ]
    assert merged_cuts(flow(steps[:2])) == [Cut(["All", "Adult"], 0, 98)]


def test_a_few_are_counted_within_their_own_stage_and_a_zero_stays_apart():
    steps = [("All", 200), ("Adult", 190), ("First", 190), ("alive", 188), ("in ICU", 100)]
    assert merged_cuts(flow(steps), stage=lambda step: str(step[0].isupper()))[1:] == [
        Cut(["Adult"], 10, 190),
        Cut(["First"], 0, 190),
        Cut(["alive", "in ICU"], 90, 100),
    ]


def test_many_predictors_keep_their_importance_to_a_hundredth():
    assert shareable(Importance("age", 0.0437, share=0.01)).mean_abs == 0.04


@given(st.lists(COUNTS, max_size=8))
def test_no_two_boxes_of_a_flow_chart_differ_by_a_few(losses):
    steps = [(f"step {at}", 500 - sum(losses[:at])) for at in range(len(losses) + 1)]
    cuts = merged_cuts(flow(steps))
    assert [name for cut in cuts for name in cut.criteria] == [name for name, _ in steps]
    assert cuts[-1].remaining == steps[-1][1]
    assert not {a.remaining - b.remaining for a in cuts for b in cuts} & SMALL_COUNTS


@pytest.mark.parametrize("each", [1, 6])
def test_calibration_groups_hold_no_small_count(each):
    random = np.random.default_rng(each)
    risks = random.beta(1, 4, 150)
    y, patients = random.random(150) < risks, np.repeat(np.arange(150), each)
    bins = performance(y[patients], risks[patients], patients=patients).curves.calibration_bins
    assert len(bins) > 1
    assert min(min(group.events, group.n - group.events) for group in bins) >= 5 * each
    assert sum(group.events for group in bins) == each * y.sum()


def test_a_cut_or_a_cell_of_one_patients_rows_is_small():
    frame = pd.DataFrame({"who": np.repeat(np.arange(50), 6), "died": 0})
    whole = Dataset("d", frame, "died", "who")
    cut = whole.narrowed(frame["who"].to_numpy() > 0, "Known")
    assert shareable(cut.summary()).flow == [Cut(["Rows in the table", "Known"], 0, 294)]
    withheld = masked_rates(20, 10, 1, 30, each=6)
    assert set(withheld) == {"sensitivity", "ppv", "npv", "f1", "accuracy", "net_benefit"}


def test_no_two_thresholds_differ_by_a_few_patients():
    random = np.random.default_rng(0)
    risks = random.beta(2, 3, 200)
    found = performance(random.random(200) < risks, risks, 0.33)
    kept = [found.at_threshold, *shareable(found).thresholds]
    assert 3 < len(kept) < len(found.thresholds)
    gaps = {gap for a in kept for b in kept for gap in (a.tp - b.tp, a.fp - b.fp)}
    assert not gaps & SMALL_COUNTS


def test_a_sensitivity_that_misses_two_patients_is_given_as_a_bound():
    assert masked_rates(40, 60, 10, 90) == {}
    withheld = masked_rates(48, 60, 2, 90)
    assert withheld == dict.fromkeys(["ppv", "npv", "f1", "accuracy", "net_benefit"], "hidden") | {
        "sensitivity": ">0.90"
    }


def test_json_hides_three_events_and_what_follows_from_them():
    risks = [number / 50 for number in range(1, 41)]
    shared = shareable(performance([int(at in (9, 30, 35)) for at in range(40)], risks, 0.5))
    found = json.loads(as_json(shared, is_stored))
    assert found["n"] == 40
    assert found["auc"]["estimate"] == pytest.approx((9 + 29 + 33) / (3 * 37))
    assert [found[key] for key in ("events", "brier", "mean_risk", "thresholds")] == [None] * 4


def test_table_1_hides_a_small_cell_its_complement_and_its_test():
    def group(dialysed, wards):
        names = [name for name, number in wards.items() for _ in range(number)]
        return pd.DataFrame({"dialysis": [1] * dialysed + [0] * (50 - dialysed), "ward": names})

    groups = {"no": group(20, {"A": 30, "B": 20}), "yes": group(2, {"A": 29, "B": 20, "Rare": 1})}
    rows = by_outcome("t", shareable(table_one(groups)), "here", Names("Death", {}, {})).rows
    assert rows[0] == ["dialysis", "22 (22.0%)", "hidden", "hidden", "0", "–", "–"]
    assert [row[:2] for row in rows[2:]] == [
        ["  A", "59 (59.0%)"],
        ["  B", "hidden"],
        ["  Rarer categories", "<5"],
    ]


def test_a_range_leaves_out_the_extremes():
    assert common_range([*range(40, 90), 3, 107, 250]) == (43, 87)  # the fifth from each end
    assert common_range([0.1, 0.2, 0.3, 0.4, 1.234, 8.765, 9.1, 9.2, 9.3, 40]) == (1, 9)


def shared_levels(**cells):
    """The sensitivity and specificity of each level, given its tp, fp, fn and tn."""
    counts = np.ravel(list(cells.values()))
    y, risk = (
        np.repeat(each * len(cells), counts) for each in ([1, 0, 1, 0], [0.7, 0.7, 0.2, 0.2])
    )
    frame = pd.DataFrame({"died": y, "level": np.repeat(np.repeat(list(cells), 4), counts)})
    scored = Scored(Dataset("d", frame, "died"), risk + np.linspace(0, 0.1, len(y)))
    with counts_from(11):
        found = shareable(by_subgroup(scored, Subgroup(column="level"), None, 0.5, Validation(), 0))
    return {
        each.performance.name: [
            rate.estimate.text if is_masked(rate) else round(rate.estimate, 2)
            for rate in (each.sensitivity, each.specificity)
        ]
        for each in found.levels
        if not each.performance.too_few
    }


def test_the_other_levels_do_not_give_a_bounded_rate_back():
    assert shared_levels(a=(47, 20, 3, 60), b=(20, 20, 20, 60), c=(60, 50, 40, 50)) == {
        "a": [">0.78", 0.75],
        "b": ["hidden", 0.75],
        "c": [0.6, 0.5],
    }


def test_levels_with_a_small_count_of_events_have_no_figures_and_their_cells_are_covered():
    few = {"a": (3, 20, 2, 30), "b": (4, 20, 2, 30)}
    assert shared_levels(**few, c=(20, 20, 20, 60), d=(60, 50, 40, 50)) == {
        "c": ["hidden", 0.75],
        "d": [0.6, 0.5],
    }


@given(st.lists(st.tuples(COUNTS, COUNTS), min_size=1, max_size=6))
def test_what_the_shown_rates_leave_of_the_whole_is_not_small(pairs):
    small = {row for row, pair in enumerate(pairs) if SMALL_COUNTS & set(pair)}
    withheld = also_withheld(pairs, small)
    left = {sum(pairs[row][column] for row in withheld) for column in (0, 1)}
    assert small <= withheld
    assert len(withheld) == len(pairs) or not left & SMALL_COUNTS


@pytest.mark.parametrize(("n", "sizes", "decimals"), [(83, [90, 30], 2), (803, [810, 270], 3)])
def test_rounded_sizes_come_with_rounded_figures(n, sizes, decimals):
    y, risks = (np.arange(n) % 3 == 0).astype(int), np.random.default_rng(0).random((2, n))
    one, other = (Ranking(y, risk) for risk in risks)
    own = evaluate_group("v", Scored(Dataset("d", pd.DataFrame({"died": y}), "died"), risks[0]))
    gap = compare_aucs(one, other)
    found = VariantResult("s", own, other.auc(), gap)
    with counts_from(11):
        shared = shareable([found, TimingResult("s", n, y.sum(), one.auc(), other.auc(), gap)])
    variant, timing = shared
    assert [timing.n, timing.events] == [variant.performance.n, variant.performance.events] == sizes
    assert variant.performance.auc.estimate == round(own.auc.estimate, decimals)
    assert not re.search(r"\.\d{4}", as_json(shared, is_stored))


def test_a_group_with_just_enough_events_is_no_cover_for_a_small_count():
    """Of 12 hidden events, a group with figures has 11 or more, which leaves one."""
    with counts_from(11):
        shown = masked_parts([(223, 42), (100, 50), (60, 11), (19, 1)])
    assert [is_masked(events) for _, events in shown] == [False, True, True, True]
    assert shared_levels(a=(1, 20, 0, 30), b=(6, 20, 5, 30)) == {}


@pytest.mark.parametrize(("others_in_training", "is_hidden"), [(3, True), (9, False)])
def test_a_test_sets_groups_do_not_give_away_the_training_sets(others_in_training, is_hidden):
    def patients(*counts):
        y, site = np.repeat([1, 0] * 3, counts), np.repeat(list("aabbcc"), counts)
        return Dataset("own", pd.DataFrame({"y": y, "site": site}), "y", site="site")

    test, rest = patients(31, 8, 20, 20, 40, 40), patients(84, others_in_training, 50, 50, 90, 90)
    scored = Scored(test, np.random.default_rng(0).uniform(0.1, 0.9, len(test)))
    evaluator = Evaluator(Validation(), [Subgroup(column="site")], 0.5, 0, SkipLog())
    (subgroups,) = shareable(evaluator.subgroups(scored, "test", rest=rest))
    sites = shareable(evaluator.sites(scored, "test", rest)).sites
    for groups in (sites, [level.performance for level in subgroups.levels]):
        assert [is_masked(each.events) for each in groups] == [is_hidden, is_hidden, False]
