"""Table 1, the sample size that the candidates call for, and overlap among the inputs."""

import numpy as np
import pandas as pd

from cohortwise.modeling.development import Description
from cohortwise.modeling.inputs import Design, as_recorded, levels_of
from cohortwise.modeling.preparation import Prepared
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.selection.redundancy import correlations, inflation_factors
from cohortwise.modeling.statistics.sample_size import minimum_sample_size, r2_from_auc
from cohortwise.modeling.statistics.table_one import table_one

NO_EVENT, EVENT = "No event", "Event"
_LEAST_USEFUL_AUC = 0.55


def describe(prepared: Prepared, model: RiskModel, cv_auc: float) -> Description:
    candidates, study = prepared.cleaning.candidates, prepared.study
    datasets = (prepared.dataset, *prepared.externals)
    frames = {each.name: as_recorded(candidates, each.frame) for each in datasets}
    tests = study.description.tests
    by_outcome = {
        each.name: table_one(
            {NO_EVENT: frames[each.name][each.y == 0], EVENT: frames[each.name][each.y == 1]},
            numeric_test=tests,
        )
        for each in datasets
    }
    terms = len(Design.unscaled(levels_of(candidates)).owner)
    prevalence = float(prepared.training.y.mean())
    expected_r2 = r2_from_auc(cv_auc, prevalence) if cv_auc >= _LEAST_USEFUL_AUC else None
    values, levels = model.completed(prepared.training.frame)[0], levels_of(model.inputs)
    ordered = np.array(model.names)[levels <= 2]
    matrix = correlations(values[:, levels <= 2], study.selection.correlation)
    return Description(
        by_outcome=by_outcome,
        by_database=table_one(frames, numeric_test=tests) if prepared.externals else None,
        sample_size=minimum_sample_size(terms, prevalence, expected_r2),
        correlations=pd.DataFrame(matrix, ordered, ordered),
        vif=pd.Series(inflation_factors(values, levels), model.names),
    )
