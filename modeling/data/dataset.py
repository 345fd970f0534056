"""A table of patients, with the part that each column plays and where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from cohortwise.common.conventions import UnderConventions
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.outcomes import Outcome, YesOrNo
from cohortwise.modeling.data.time_to_event import STATUS, FollowUp, TimeToEvent
from cohortwise.modeling.data.value_names import ValueNames
from cohortwise.modeling.privacy.patients import count_all, count_rows, rest_of
from cohortwise.modeling.settings.validation import Restriction

Role = Literal["id", "outcome", "flag", "feature", "comparator"]
OUTCOME_KNOWN = "Outcome known"


@dataclass(frozen=True)
class Column:
    """What is known of a column, beside its values.

    `known` is in_window, assumed_time, assumed_preexisting, after_window, or empty for a user's.
    `revision` rises when an extracted column's definition changes its meaning. An outcome's
    `value_names` are those of 0 and 1, whatever the table wrote.
    """

    label: str
    unit: str = ""
    known: str = ""
    role: Role = "feature"
    revision: int = 1
    value_names: ValueNames = ()


@dataclass(frozen=True)
class Exclusion:
    """Why a step leaves rows out, as a flow chart says it, and at which stage.

    A criterion that is switched off has no reason.
    """

    reason: str
    stage: Literal["cohort", "landmark", "analysis"] = "analysis"


def not_met(criterion: str) -> str:
    """The reason for exclusion by a criterion that gives none of its own."""
    return f"Criterion not met: “{criterion}”"


@dataclass(frozen=True)
class Provenance(UnderConventions):
    """Where rows came from. `attrition` is (step, rows remaining), to the last cut."""

    synthetic: bool = False
    database: str | None = None
    cohort: str | None = None
    window: str | None = None
    as_published: bool = False
    at_risk_only: bool = True
    conventions: tuple[str, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    attrition: tuple[tuple[str, int], ...] = ()
    time_zero: str | None = None
    """What the window counts from, unless that is ICU admission for every row."""
    exclusions: Mapping[str, Exclusion] = field(default_factory=dict)
    """By step."""
    follow_up: str | None = None
    population: str | None = None
    """Who the cohort is, as in "adults in intensive care with sepsis"."""
    methods: tuple[Mapping[str, str], ...] = ()
    """What the definitions say of themselves: a `topic`, a `text`, and perhaps a `reference`."""
    caveats: tuple[str, ...] = ()
    """Where a definition stands in for another, or rests on a choice."""
    restrictions: tuple[Restriction, ...] = ()
    column_caveats: tuple[str, ...] = ()
    """Those of the `caveats` that bear on some columns, and not on who is in the cohort."""
    databases: tuple[str, ...] = ()
    """Those that its stays are from, also in a table that was saved again or pooled."""

    @property
    def held(self) -> tuple[str, ...]:
        """An earlier release's model records only `database`."""
        return self.databases or tuple(filter(None, [self.database]))

    def exclusion(self, step: str) -> Exclusion:
        return self.exclusions.get(step) or Exclusion(not_met(step))


@dataclass(frozen=True)
class Cut:
    """Criteria applied together, with how many rows they removed and left."""

    criteria: list[str]
    removed: int
    remaining: int


@dataclass(frozen=True)
class SetSummary:
    """A set of patients without its rows. `unknown_outcomes` were left out `among` so many.

    `lost_events` are those of the rows that were not at risk at the landmark, out of the
    `cohort_events` that there were before any later exclusion.
    """

    name: str
    n: int
    events: int
    provenance: Provenance
    has_ids: bool
    flow: list[Cut]
    unknown_outcomes: Any
    among: int
    lost_events: Any = 0
    cohort_events: int = 0
    follow_up: FollowUp | None = None
    other_ends: Mapping[str, float] = field(default_factory=dict)
    """The shares of rows whose follow-up ended before the horizon in some other way."""


@dataclass(frozen=True)
class Dataset:
    """Rows with a known outcome. `frame` keeps every column, predictor or not.

    The index identifies a row across tables of one cohort: it is the stay's id in an extracted
    table, and otherwise the row's position. `patient`, `site` and `period` name columns. With a
    `follow_up`, the outcome's column is 1 for an event by the horizon.
    """

    name: str
    frame: pd.DataFrame
    outcome: str
    patient: str | None = None
    site: str | None = None
    period: str | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=Provenance)
    lost_events: int = 0
    cohort_events: int = 0
    follow_up: FollowUp | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def observed(self) -> Outcome:
        if not (timed := self.follow_up):
            return YesOrNo(self.y)
        return TimeToEvent.at(timed.horizon, self.frame[timed.time], self.frame[STATUS])

    @property
    def roles(self) -> list[str]:
        """The columns that are the outcome or say whose it is, and so are never predictors."""
        timed = (self.follow_up.time, STATUS) if self.follow_up else ()
        return [*filter(None, (self.outcome, self.patient, self.site, self.period, *timed))]

    @property
    def y(self) -> Ints:
        return self.frame[self.outcome].to_numpy(dtype=np.int64)

    @property
    def patient_ids(self) -> "pd.Series[str]":
        """Each row's patient. A row with no id is a patient of its own."""
        own = pd.Series("row " + self.frame.index.astype(str), index=self.frame.index)
        if self.patient is None:
            return own
        ids = self.frame[self.patient]
        return ids.astype(str).where(ids.notna(), own)

    @property
    def patients(self) -> Ints:
        """Each row's patient as a number, for splitting."""
        return pd.factorize(self.patient_ids)[0].astype(np.int64)

    @property
    def size(self) -> int:
        """The rows, as a count that disclosure control judges by patient. So is `events`."""
        return count_all(self.patients)

    @property
    def events(self) -> int:
        return count_rows(self.y == 1, self.patients)

    @property
    def at_risk(self) -> Mask:
        """The stays that a model used at the end of the window is meant for."""
        return self.frame.get("at_risk", pd.Series(True, self.frame.index)).to_numpy(bool)

    def summary(self) -> SetSummary:
        steps = self.provenance.attrition or (("Patients", self.size),)
        flow = [Cut([steps[0][0]], 0, steps[0][1])]
        flow += [Cut([step], rest_of(left, n), left) for (_, n), (step, left) in pairwise(steps)]
        cut = next((each for each in flow if each.criteria == [OUTCOME_KNOWN]), None)
        unknown, known = (cut.removed, cut.remaining) if cut else (0, len(self))
        about = self.provenance, bool(self.patient), flow, unknown, int(unknown) + int(known)
        timed = self.follow_up, self.observed.other_ends
        lost = self.lost_events, self.cohort_events
        return SetSummary(self.name, self.size, self.events, *about, *lost, *timed)

    def in_words(self) -> str:
        """For the terminal: the rows that are analysed, and those that the table had besides."""
        patients = self.patient_ids.nunique()
        whose = f" of {patients:,} patients" * (patients < len(self))
        lines = [
            f"{self.name}: {len(self):,} rows{whose} analysed",
            f"Outcome: {self.column(self.outcome).label}, in {self.observed.in_words()}",
        ]
        for cut in self.summary().flow[1:]:
            if (why := self.provenance.exclusion(cut.criteria[0])).stage != "cohort":
                when = " at the landmark" * (why.stage == "landmark")
                lines.append(f"Excluded{when} ({cut.removed:,}): {why.reason}")
        return "\n  ".join(lines)

    def column(self, name: str) -> Column:
        return self.columns.get(name) or Column(label=name)

    def take(self, rows: Ints | Mask) -> Self:
        """Some rows, by position or by mask."""
        return replace(self, frame=self.frame.iloc[rows])

    def only(self, predictors: Sequence[str]) -> Self:
        """What a fit needs and no more, which is cheaper to hash and to send to a worker."""
        names = [n for n in dict.fromkeys((*predictors, *self.roles)) if n in self.frame]
        return replace(self, frame=self.frame[names], columns={n: self.column(n) for n in names})

    def narrowed(self, keep: Mask, step: str, exclusion: Exclusion | None = None) -> Self:
        """Some rows, with the cut recorded in the attrition if it removes any."""
        if keep.all():
            return self
        steps = self.provenance.attrition or (("Rows in the table", len(self)),)
        # Numbered by a hash of the id, so that the patients of successive cuts can be added up.
        patients = pd.util.hash_array(self.patient_ids.to_numpy(object)).astype(np.int64)
        attrition = (*steps, (step, count_rows(keep, patients)))
        exclusions = {**self.provenance.exclusions, **({step: exclusion} if exclusion else {})}
        provenance = replace(self.provenance, attrition=attrition, exclusions=exclusions)
        return replace(self.take(keep), provenance=provenance)


@dataclass(frozen=True)
class Scored:
    """Patients and their risks, in the same order.

    `flagged` marks the rows at or above their own fold's threshold, where folds chose thresholds.
    """

    dataset: Dataset
    risk: Floats
    flagged: Mask | None = None
