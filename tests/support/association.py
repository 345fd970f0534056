"""An association study's results, without the time that its report takes."""

import numpy as np
import pandas as pd
from scipy.special import expit

from cohortwise.modeling.association.pipeline import study_association
from cohortwise.modeling.association.preparation import prepare
from cohortwise.modeling.settings.study import Study
from cohortwise.studies import StudyFile, association
from cohortwise.studies.binding import read_dataset
from cohortwise.tables import read_table


def results_of(table, *others, data=None, **settings):
    tables = [read_table(each) for each in (table, *others)]
    study = Study(
        association=settings,
        data={"outcome": "died", "patient": "none"} | (data or {}),
        description={"imputations": 5},
    )
    study = association.own_settings(study)
    study, _ = association.bound(study, tables[0], (), (), StudyFile(study))
    datasets = [read_dataset(tables[0], "first", study)]
    datasets += [read_dataset(each, "second", study, datasets[0]) for each in tables[1:]]
    return study_association(study, prepare(study, datasets))


def ward(rows=600, seed=0):
    """Age raises the marker, the chance of the drug, and the risk. The drug does nothing."""
    random = np.random.default_rng(seed)
    age = random.normal(size=rows)
    marker = age / 2 + random.normal(size=rows)
    drug = random.random(rows) < expit(age - 0.5)
    days = random.exponential(40 / np.exp(0.6 * marker + 0.6 * age))
    return pd.DataFrame(
        {
            "age": (65 + 10 * age).round(1),
            "sex": random.choice(["Female", "Male"], rows),
            "marker": (10 + 2 * marker).round(2),
            "drug": 1 * drug,
            "days": np.minimum(days, 28).round(3),
            "died": 1 * (days < 28),
        }
    )
