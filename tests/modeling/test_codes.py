import numpy as np
import pytest

from cohortwise.modeling.data.codes import Codes, code_beyond, code_for_missing, once_per_patient

RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(18, 96, 600).astype(float)


def with_code(values, code, rows):
    return np.concatenate([values, np.full(rows, float(code))])


@pytest.mark.parametrize(
    ("values", "code", "rows"),
    [
        (AGES, 999, 12),
        (AGES, 999, 1),
        (AGES, -9, 12),
        (AGES, 300, 12),
        (with_code(AGES, 999, 2), 888, 12),
        (RANDOM.normal(28, 6, 600).round(1), 99, 12),
        (RANDOM.normal(170, 9, 600).round(), -1, 1),
        (RANDOM.normal(0, 4, 600).round(), -99, 12),
        (RANDOM.integers(0, 2, 600), 9, 4),
        (with_code(RANDOM.normal(250, 80, 600).round(), 1400, 1), 999, 12),
    ],
)
def test_a_code_for_missing_is_found(values, code, rows):
    assert code_for_missing(with_code(values, code, rows)) == code


@pytest.mark.parametrize(
    "values",
    [
        with_code(AGES, 99, 5),
        with_code(RANDOM.integers(88, 101, 600), 99, 100),
        RANDOM.integers(-1, 2, 600),
        RANDOM.integers(-5, 5, 600),
        RANDOM.choice([3, 6, 7], 600),
        RANDOM.choice([0, 999], 600),
        RANDOM.choice([0, 4, 9], 600, p=[0.9, 0.07, 0.03]),
    ],
)
def test_a_true_value_is_no_code(values):
    assert code_for_missing(values.astype(float)) is None


def test_ordinary_columns_are_seldom_stopped():
    random = np.random.default_rng(1)
    columns = [
        column
        for rows in [60, 300, 2000] * 200
        for column in (
            random.lognormal(random.uniform(0, 6), random.uniform(0.3, 1.5), rows),
            random.negative_binomial(1, random.uniform(0.2, 0.8), rows) * 1.0,
            random.normal(random.uniform(-3, 100), random.uniform(1, 15), rows),
        )
    ]
    assert sum(code_for_missing(each.round()) is not None for each in columns) <= len(columns) / 500


def test_one_patients_repeated_value_is_no_code():
    values, patients = with_code(AGES, 300, 6), np.minimum(np.arange(606), 600)
    assert code_for_missing(once_per_patient(values, patients)) is None
    assert code_for_missing(once_per_patient(values, np.arange(606))) == 300


def test_one_new_row_is_enough_to_show_a_code():
    found = [code_beyond(np.array([value]), 18, 95) for value in (999.0, -1.0, 99.0, 120.0)]
    assert found == [999, -1, None, None]


def test_a_list_of_codes_is_closed_and_a_count_is_open_at_its_tail():
    pain, grafts = (
        Codes.of(np.repeat([1.0, 2, 4], 50)),
        Codes.of(np.repeat([1.0, 2, 3], [60, 35, 3])),
    )
    assert [bool(pain.fault(np.array([x]))) for x in range(6)] == [1, 0, 0, 1, 0, 1]
    assert [bool(grafts.fault(np.array([x]))) for x in range(6)] == [1, 0, 0, 0, 0, 0]
    assert Codes.of(AGES) == Codes()
