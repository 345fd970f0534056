"""Table 1, the sample size that the candidates call for, overlap, and odds ratios."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.data.characteristics import Characteristics, by_outcome
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Design, Input, encode, levels_of
from cohortwise.modeling.execution.stages import Stages
from cohortwise.modeling.inference.odds_ratios import odds_ratios, refuse_too_few
from cohortwise.modeling.prediction.development import Description, OddsRatios
from cohortwise.modeling.prediction.preparation import Prepared
from cohortwise.modeling.privacy.patients import one_row_each
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.selection.protocol import is_active
from cohortwise.modeling.selection.redundancy import correlations, inflation_factors
from cohortwise.modeling.statistics.sample_size import minimum_sample_size, r2_from_auc
from cohortwise.modeling.statistics.table_one import table_one

ESTIMATING = "Estimating each predictor's effect"
_MOST_TERMS_IMPUTED = 50  # the work grows with the cube of their number


def describe(prepared: Prepared, model: RiskModel) -> Description:
    candidates, study = prepared.cleaning.candidates, prepared.study
    datasets = (prepared.dataset, *prepared.externals)
    characteristics = Characteristics.of(prepared.dataset, study.description.characteristics)
    ranges, tests = study.cleaning.ranges, study.description.tests
    frames = {each.name: characteristics.values(each, candidates, ranges) for each in datasets}
    by_database = None
    if prepared.externals:
        patients = [each.patients for each in datasets]
        by_database = table_one(frames, patients=patients, separate=True, numeric_test=tests)
    terms = len(Design.unscaled(levels_of(candidates)).owner)
    prevalence = float(prepared.training.y.mean())
    expected_auc = study.description.expected_auc
    expected_r2 = r2_from_auc(expected_auc, prevalence) if expected_auc else None
    values, levels = model.completed(prepared.training.frame)[0], levels_of(model.inputs)
    ordered = np.array(model.names)[levels <= 2]
    matrix = correlations(values[:, levels <= 2], study.selection.correlation)
    design = Design.fit(levels, values, "standard")
    rows = one_row_each(prepared.training.patients)
    observed, z = prepared.training.observed[rows], design.transform(values[rows])
    tested = observed.proportional_hazards(z, design.owner)
    return Description(
        characteristics=characteristics,
        by_outcome={each.name: by_outcome(each, frames[each.name], tests) for each in datasets},
        by_database=by_database,
        sample_size=minimum_sample_size(terms, prevalence, expected_r2),
        correlations=pd.DataFrame(matrix, ordered, ordered),
        vif=pd.Series(inflation_factors(values, levels), model.names),
        proportional_hazards=tested and (pd.Series(tested[0], model.names), tested[1]),
    )


def describe_effects(prepared: Prepared, inputs: Sequence[Input], stages: Stages) -> OddsRatios:
    """Odds ratios of the model's predictors, from rows that had no say in choosing them."""
    selected = is_active(prepared.study.selection)
    dataset = prepared.test if selected else prepared.dataset
    if dataset is None:
        reason = (
            "The predictors were selected on these patients, which would make effects too "
            "large and their intervals too narrow. Hold out a test set, or name the predictors "
            "in advance."
        )
        return OddsRatios(pd.DataFrame(), withheld=reason)
    narrow = dataset.only([item.name for item in inputs])
    seed, sets = prepared.study.seed, prepared.study.description.imputations
    table = stages.run(ESTIMATING, _odds_ratios, inputs, narrow, seed, sets)
    if isinstance(table, str):
        return OddsRatios(pd.DataFrame(), selected, withheld=table)
    return OddsRatios(table, selected)


def _odds_ratios(
    inputs: Sequence[Input], dataset: Dataset, seed: int, sets: int
) -> pd.DataFrame | str:
    """The table, or the reason why there is none."""
    terms = len(Design.unscaled(levels_of(inputs)).owner)
    try:
        refuse_too_few(inputs, dataset)
        if terms > _MOST_TERMS_IMPUTED and np.isnan(encode(inputs, dataset.frame)).any():
            return (
                f"With missing values they are estimated for up to {_MOST_TERMS_IMPUTED} terms, "
                f"and the model has {terms:,}. Use fewer predictors."
            )
        return odds_ratios(inputs, dataset, seed, sets)
    except CohortwiseError as error:
        return str(error)
