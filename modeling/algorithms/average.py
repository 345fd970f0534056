"""The average of a study's other algorithms, each with the settings that its own search chose."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cohortwise.modeling.algorithms.adapters.average import Mean
from cohortwise.modeling.algorithms.base import Algorithm, Parameters
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.settings.study import Scaling


@dataclass(frozen=True)
class Averaged(Algorithm):
    """Its settings are its members', named as in xgboost.max_depth."""

    scaling: Scaling = "standard"

    def fit(self, parameters: Parameters, x: Floats, y: Outcome, patients: Ints, seed: int) -> Any:
        fits, plain = [], np.zeros(x.shape[1], dtype=np.int64)
        for member in (replace(each, least_leaf=self.least_leaf) for each in self.members):
            prefix = f"{member.name}."
            own = {k.removeprefix(prefix): v for k, v in parameters.items() if k.startswith(prefix)}
            if member.scaled:
                design = Design.fit(plain, x, self.scaling)
                scaled = member.fit(own, design.transform(x), y, patients, seed)
                fits.append((member.adapter, member.adapter.to_send(scaled, design)))
            else:
                fits.append((member.adapter, member.fit(own, x, y, patients, seed)))
        return Mean(y.link, fits)


def joint_parameters(by_member: Mapping[str, Parameters]) -> Parameters:
    return {f"{name}.{k}": value for name, own in by_member.items() for k, value in own.items()}
