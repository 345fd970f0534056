"""Other tables of the same cohort, which sensitivity analyses need."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from cohortwise.modeling.data.dataset import Dataset

NEEDS_DATABASE = "It needs a database to extract from, and the study was given a table."


@dataclass(frozen=True)
class OtherTables:
    """Each mapping of sets is keyed by `DEVELOPMENT` and the names of the external sets.

    Tables need no cleaning or filtering, and keep `at_risk`. Their rows are matched to the study's
    by index, and only predictors are taken from them. `other_timing` is as known at the time if the
    study's values look ahead, and otherwise as published. `published_predictors` are added to the
    model as published alone.

    `all_stays` are the study's own tables before any cut. `hourly` has, by the label of each of the
    study's courses, tables of stay_id, hour and value. `other_cohorts` has, by the name of the
    analysis, the study's sets as another definition of its cohort gives them, ready to be modelled.
    """

    windows: Mapping[int, Mapping[str, Dataset]] = field(default_factory=dict)
    all_stays: Mapping[str, Dataset] = field(default_factory=dict)
    other_timing: Mapping[str, Dataset] = field(default_factory=dict)
    other_cohorts: Mapping[str, Mapping[str, Dataset]] = field(default_factory=dict)
    published_predictors: tuple[str, ...] = ()
    hourly: Mapping[str, Mapping[str, pd.DataFrame]] = field(default_factory=dict)
