import numpy as np
import pandas as pd
import pytest

from cohortwise import CohortwiseError
from cohortwise.modeling.cleaning import describe_inputs
from cohortwise.modeling.data.overlap import row_marks, shared_rows
from cohortwise.modeling.prediction.preparation import prepare
from cohortwise.modeling.settings.study import CleaningSettings
from support.studies import dataset, planted, small_study


def numbered(frame):
    return frame.assign(who=np.arange(len(frame)))


def shared(ours, theirs):
    sets = [dataset(each, patient="who" if "who" in each else None) for each in (ours, theirs)]
    names = [name for name in ours if name not in ("died", "who")]
    inputs = describe_inputs(sets[0], names, (), CleaningSettings())
    return shared_rows(*(row_marks(inputs, each) for each in sets))


def test_the_same_ids_with_one_value_changed_are_refused():
    ours = numbered(planted(columns=4))
    again = dataset(ours.assign(x1=ours["x1"] + 0.01), "again", patient="who")
    with pytest.raises(CohortwiseError, match="400 of the 400 rows of again are also in cohort"):
        prepare(small_study(), dataset(ours, patient="who"), [again])


def test_neither_new_ids_nor_new_patients_hide_an_overlap():
    ours = numbered(planted())
    mixed = pd.concat([planted(seed=1), ours[:30].assign(x4=0.5)], ignore_index=True)
    assert shared(ours, mixed.assign(who=mixed.index + 9000)) == 30


def test_a_table_of_few_values_is_known_again_by_its_order():
    ours = (planted(columns=6) > 0).astype(int)
    assert shared(ours, ours) == 400


@pytest.mark.parametrize("seed", range(24))
def test_another_hospital_that_also_numbers_from_one_is_not_refused(seed):
    def table(rows, seed, columns=3 + seed % 5, decimals=seed % 3, sort=seed % 2):
        frame = planted(rows, columns, seed, missing=0.1).round(decimals)
        frame["x2"] = (frame["x0"] + frame["x2"] / 3).round(decimals)
        return numbered(frame.sort_values("x0", ignore_index=True) if sort else frame)

    ours, theirs = table(2000, seed), table([150, 2000][seed % 4 // 2], seed + 100)
    assert shared(ours, theirs) == shared(ours, theirs.assign(x1=np.nan)) == 0
