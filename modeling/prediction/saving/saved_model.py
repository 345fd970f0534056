"""A model as it is kept: ready to predict, explain and check new patients without its study."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from cohortwise.modeling.algorithms.adapters.trees import Scale
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.checks.shift import Spread
from cohortwise.modeling.data.characteristics import Characteristics
from cohortwise.modeling.data.overlap import Marks
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.explanation.results import Example
from cohortwise.modeling.privacy.limit import USUAL_MIN_COUNT
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.settings.outputs import CalculatorSettings, FigureSettings
from cohortwise.modeling.settings.validation import Subgroup, ThresholdRule


@dataclass(frozen=True)
class Origin:
    """Where a model came from. `patient`, `site` and `event` are as in its development table.

    `least_rows` is how many of its rows are sure to hold several patients. `checksums` are those of
    its development table, and `recalibrated_on` those of the table of its applied recalibration.
    """

    study: str
    created: str
    versions: Mapping[str, str]
    effort: str
    event: str | None = None
    patient: str | None = None
    site: str | None = None
    subgroups: tuple[Subgroup, ...] = ()
    threshold_rule: ThresholdRule = "youden"
    outcome_revision: int = 1
    min_count: int = USUAL_MIN_COUNT
    least_rows: int = USUAL_MIN_COUNT
    checksums: tuple[str, ...] = ()
    recalibrated_on: tuple[str, ...] = ()
    title: str = ""
    calculator: CalculatorSettings = field(default_factory=CalculatorSettings)
    figures: FigureSettings = field(default_factory=FigureSettings)
    characteristics: Characteristics = field(default_factory=Characteristics)
    internal_auc: tuple[float, ...] = ()
    """Its AUC in internal validation, and the ends of the interval if there is one."""
    recalibrated_in: tuple[str, ...] = ()
    """The databases of its applied recalibration, whose stays another may hold under other ids."""


@dataclass(frozen=True)
class SavedModel:
    """A model with what it needs to stand alone.

    `applied` names the one of the model's recalibrations that `risk` uses, if any does. `notes` are
    what every user of the model must be told. `thresholds` go by recalibration. `marks` tell the
    development rows from new ones, and are kept only if it `holds_patients`. `recalibration_marks`
    do so for the rows of the applied recalibration, and are never sent.
    """

    model: RiskModel = field(repr=False)
    origin: Origin
    spreads: Mapping[str, Spread] = field(repr=False)
    backgrounds: tuple[Floats, ...] = field(repr=False)
    holds_patients: bool
    applied: str | None = None
    notes: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    marks: Marks | None = field(default=None, repr=False)
    recalibration_marks: Marks | None = field(default=None, repr=False)

    @property
    def knows_its_rows(self) -> bool:
        """Whether it can tell every row that shaped it from a new one."""
        return self.marks is not None and not (self.applied and self.recalibration_marks is None)

    @property
    def can_be_sent(self) -> bool:
        return not self.model.holds_rows(self.origin.least_rows)

    @property
    def threshold(self) -> float:
        return self.threshold_for(self.applied)

    @property
    def explainer(self) -> Explainer:
        return Explainer(self.model, self.backgrounds)

    @property
    def scale(self) -> Scale:
        """What the contributions of `explain` add up on."""
        return self.explainer.contributions(self.made_up_patients()[:1]).scale

    def risk(self, frame: pd.DataFrame) -> Floats:
        return self.model.risk(frame, self.applied)

    def threshold_for(self, recalibration: str | None) -> float:
        """Unless the recalibration has its own, it is the one that flags the same patients."""
        if recalibration is None:
            return self.model.threshold
        if recalibration in self.thresholds:
            return self.thresholds[recalibration]
        return float(self.model.recalibrations[recalibration]([self.model.threshold])[0])

    def explain(self, frame: pd.DataFrame) -> list[Example]:
        """Each row's contributions to the risk before any recalibration."""
        return self.explainer.examples(frame, [str(name) for name in frame.index])

    def made_up_patients(self) -> pd.DataFrame:
        """Typical, low, high and patchy values of every input."""
        columns = {}
        for position, item in enumerate(self.model.inputs):
            values = [item.typical, *item.usual]
            shown = [item.categories[int(code)] for code in values] if item.categories else values
            columns[item.name] = [*shown, shown[2] if position % 2 else None]
        return pd.DataFrame(columns)
