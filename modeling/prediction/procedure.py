"""All that development chooses, so that a refit can choose it again without the rows it judges."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from cohortwise.modeling.algorithms.base import Algorithm, Parameters
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.training_rows import TrainingRows
from cohortwise.modeling.prediction.comparison.search import Search, Tuned, leader, of_members
from cohortwise.modeling.prediction.specification import ModelSpec
from cohortwise.modeling.selection import protocol
from cohortwise.modeling.settings.study import Study


@dataclass(frozen=True)
class Procedure:
    """Model development, ready to be repeated on some rows.

    `dataset` and `rows` are the candidates of every development row, as recorded and as imputed.
    `plain` is the plain regression on all of them. Rows are named by their position.
    """

    study: Study
    algorithms: Mapping[str, Algorithm]
    plain: ModelSpec
    dataset: Dataset
    rows: TrainingRows

    def choose(self, fitted: Ints) -> ModelSpec:
        """The predictors, algorithm and settings that these rows alone lead to."""
        study, settings = self.study, self.study.comparison
        columns = np.arange(len(self.plain.predictors))
        if protocol.is_active(study.selection):
            forced = np.isin(self.plain.predictors, study.selection.forced)
            columns = protocol.select_again(
                self.rows, fitted, study.selection, forced, self.algorithms, study.seed
            )
        rows, search = self.rows.part(fitted, columns), Search.inner(study)
        wanted = [
            self.algorithms[name] for name in settings.algorithms if settings.final in (None, name)
        ]
        searched = {each.name: each for whole in wanted for each in whole.members or (whole,)}
        tuned = {name: search.tune(self.algorithms[name], rows) for name in searched}
        tuned |= {a.name: Tuned.average(of_members(a, tuned)) for a in wanted if a.members}
        best = settings.final or leader(tuned)
        return self.spec(columns, best, tuned[best].parameters)

    def spec(self, columns: Ints, algorithm: str, parameters: Parameters) -> ModelSpec:
        return replace(
            self.plain,
            predictors=tuple(self.plain.predictors[column] for column in columns),
            algorithm=self.algorithms[algorithm],
            parameters=parameters,
        )

    def risks(self, fitted: Ints, judged: Ints) -> Floats:
        """From a model that is chosen and fitted on some rows, without imputing again."""
        spec = self.choose(fitted)
        columns = np.flatnonzero(np.isin(self.plain.predictors, spec.predictors))
        sides = self.rows.part(fitted, columns), self.rows.part(judged, columns)
        return Search.inner(self.study).risks(spec.algorithm, spec.parameters, *sides)
