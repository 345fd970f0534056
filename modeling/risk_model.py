"""A fitted model: raw table in, risk out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.modeling.algorithms.adapters import Adapter
from cohortwise.modeling.algorithms.adapters.hazards import CauseSpecific
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.dataset import Provenance
from cohortwise.modeling.data.inputs import Design, Input, encode
from cohortwise.modeling.data.time_to_event import FollowUp
from cohortwise.modeling.imputation.fitted import Imputation
from cohortwise.modeling.statistics.risk_map import RiskMap


@dataclass(frozen=True)
class RiskModel:
    """Table -> codes -> one completed set per imputation -> design -> classifier -> mean risk.

    It needs the columns named by `inputs`, and no other. `classifiers[k]` was fitted on imputed
    set k, and `adapter` knows its kind. With a `follow_up`, the risk is by its horizon.
    """

    inputs: tuple[Input, ...]
    imputation: Imputation
    design: Design
    algorithm: str
    adapter: Adapter
    classifiers: tuple[Any, ...]
    threshold: float
    outcome: str
    outcome_label: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    recalibrations: Mapping[str, RiskMap] = field(default_factory=dict)
    training_rows: int = 0
    training_events: int = 0
    provenance: Provenance = field(default_factory=Provenance)
    follow_up: FollowUp | None = None

    @property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @property
    def equation(self) -> pd.DataFrame | None:
        """A regression's predictor, term and coefficient per unit, with the intercept first."""
        return self.adapter.equation(self.classifiers[0], self.design, self.inputs)

    @property
    def hazard_shares(self) -> pd.DataFrame | None:
        """Where an event competes, what joins the equation's two columns: see `Incidence`."""
        fit = self.classifiers[0]
        competes = isinstance(fit, CauseSpecific) and len(fit.offsets) > 1
        return (
            pd.DataFrame(fit.incidence.shares.T, columns=["event", "competing"])
            if competes
            else None
        )

    def holds_rows(self, least_rows: int) -> bool:
        """Whether its classifiers may give patients away, as neighbours and small leaves do."""
        small = (self.adapter.has_small_leaf(fit, least_rows) for fit in self.classifiers)
        return self.adapter.holds_rows or any(small)

    def completed(self, frame: pd.DataFrame) -> list[Floats]:
        """For each imputed set, the inputs in their own units with the gaps filled."""
        return self.imputation.complete(encode(self.inputs, frame))

    def matrices(self, frame: pd.DataFrame) -> list[Floats]:
        """For each imputed set, what its classifier takes."""
        return [self.design.transform(values) for values in self.completed(frame)]

    def risks_per_imputation(self, frame: pd.DataFrame) -> Floats:
        """One row for each imputed set."""
        return self.risks_of(self.completed(frame))

    def risks_of(self, completed: Sequence[Floats]) -> Floats:
        risks = np.empty((len(self.classifiers), len(completed[0])))
        if risks.size:
            for row, fit, values in zip(risks, self.classifiers, completed, strict=True):
                row[:] = self.adapter.risk(fit, self.design.transform(values))
        return risks

    def risk(self, frame: pd.DataFrame, recalibration: str | None = None) -> Floats:
        risk: Floats = self.risks_per_imputation(frame).mean(axis=0)
        if recalibration is None:
            return risk
        if recalibration not in self.recalibrations:
            raise CohortwiseError(
                f"The model has no recalibration named {recalibration}."
                + did_you_mean(recalibration, self.recalibrations)
            )
        return self.recalibrations[recalibration](risk)
