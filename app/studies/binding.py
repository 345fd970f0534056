"""Fitting a study's names to a table's columns, and reading tables as datasets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import pandas as pd

from cohortwise.cohorts.compile.wording import column_wording
from cohortwise.common.errors import CohortwiseError, did_you_mean
from cohortwise.common.progress import say
from cohortwise.modeling.checks.candidates import matching
from cohortwise.modeling.data.dataset import Column, Dataset, Role
from cohortwise.modeling.data.identifiers import named_like_identifier
from cohortwise.modeling.privacy.patients import refuse_too_few_to_hide
from cohortwise.modeling.settings.study import Study
from cohortwise.studies.observed import Observed, outcome_ending, read_observed
from cohortwise.studies.patients import find_patient
from cohortwise.studies.provenance import only_at_risk, provenance_of, with_known_outcome
from cohortwise.studies.restricting import AT_BASELINE, restricted, settled
from cohortwise.studies.shared_stays import ALONE, Separation
from cohortwise.tables import Table

# Known by name too, so that a feature table saved as CSV gives none of them to a model.
_FEATURE_TABLE_ROLES: dict[str, Role] = {
    **dict.fromkeys(("stay_id", "admission_id", "patient_id", "site", "period"), "id"),
    "index_minute": "id",
    **dict.fromkeys(
        ("icu_los_days", "prolonged_stay", "prolonged_stay_or_death", "hospital_death"), "outcome"
    ),
    **dict.fromkeys(("death_28d", "death_90d", "death_365d", "hospital_death_28d"), "outcome"),
    **dict.fromkeys(("survival_days", "died", "hospital_days", "icu_readmission"), "outcome"),
    **dict.fromkeys(("new_aki", "new_aki_at_baseline"), "outcome"),
    **dict.fromkeys(("at_risk", "not_at_risk", "in_cohort", "principal_code"), "flag"),
    **dict.fromkeys(("apache_iv", "apache_iv_prob"), "comparator"),
}
_USUAL_NAMES = {
    "site": ("site", "hospital", "hospital_id", "center", "centre"),
    "period": ("period",),
}
_ICU_OUTCOME = "hospital_death"


def is_feature_table(table: Table) -> bool:
    return table.metadata is not None or bool(table.find("stay_id") and table.find("at_risk"))


@dataclass
class ColumnFinder:
    """Gives each name the table's spelling. One that it lacks is a typo, but in a bundled study."""

    table: Table
    lenient: bool
    absent: list[str] = field(default_factory=list)

    def all(self, patterns: Iterable[str], setting: str) -> list[str]:
        return list(dict.fromkeys(n for each in patterns for n in self.of(each, setting)))

    def of(self, pattern: str, setting: str) -> list[str]:
        exact = self.table.find(pattern)
        if found := [exact] if exact else matching([pattern], self.table.columns):
            return found
        if not self.lenient:
            raise CohortwiseError(
                f"{setting} names {pattern}, but {self.table.name} has no such column."
                + (did_you_mean(pattern, self.table.columns) or " Correct it or take it out.")
            )
        self.absent.append(pattern)
        return []

    def keys(self, values: dict[str, Any], setting: str) -> dict[str, Any]:
        return {name: value for key, value in values.items() for name in self.of(key, setting)}

    def role(self, role: str, given: str | None) -> str | None:
        if given is not None:
            return self.table.column(given) if given else None
        if role == "period" and not is_feature_table(self.table):
            return None
        return next(filter(None, map(self.table.find, _USUAL_NAMES[role])), None)


def bind(
    study: Study,
    table: Table,
    exclude: Sequence[str],
    bundled: bool,
    allow: Sequence[str] = (),
) -> tuple[Study, list[str]]:
    """The study with every column spelled as the table has it and listed in full, and notes."""
    data, names, extracted = study.data, ColumnFinder(table, bundled), is_feature_table(table)
    outcome = data.outcome
    if outcome is None and not extracted:
        raise CohortwiseError(
            f"Which column of {table.name} is the outcome? Name it with --outcome, or as outcome "
            "in the study's [data]."
        )
    if outcome and bundled and not table.find(outcome):
        hint = did_you_mean(outcome, table.columns)
        raise CohortwiseError(
            f"{table.name} has no column {outcome}.{hint} Name the outcome with --outcome."
        )
    excluded = names.all(data.exclude, "[data] exclude")
    excluded += ColumnFinder(table, lenient=False).all(exclude, "--exclude")
    allowed = names.all(data.allow, "[data] allow")
    allowed += ColumnFinder(table, lenient=False).all(allow, "--allow")
    if extracted:
        excluded += matching(study.extraction.leave_out, table.columns)
    notes = []
    if extracted and not table.dictionary:
        notes.append(
            f"{table.name} is taken for a table from extract, but dictionary.csv and manifest.json "
            "are not beside it. Only the bundled outcomes and ids are known for what they are."
        )
    if bundled and not extracted and data.predictors != ("*",):
        notes.append(
            f"The {study.name} study lists candidates from the ICU databases. This table is not "
            "from them, so all of its columns were offered."
        )
        data = data.model_copy(update={"predictors": ("*",)})
    offered = set(names.all(data.predictors, "[data] predictors")) - set(excluded)
    forced = names.all(study.selection.forced, "[selection] forced")
    extra = study.as_published.extra_predictors if extracted else ()
    # A bundled study's units are those of its example table. Another table's may differ.
    units = {} if bundled and not table.synthetic else data.units
    roles = {role: names.role(role, getattr(data, role)) for role in _USUAL_NAMES}
    outcome = table.column(outcome or outcome_ending(data.time) or _ICU_OUTCOME)
    time = data.time and table.column(data.time)
    refuse_unfollowed(table, outcome)
    _refuse_time_as_predictor(study, table, time)
    y = observed_in(table, study.changed(data={"outcome": outcome})).values
    patient = find_patient(table, data.patient, y, ignore=[outcome, time, *roles.values()])
    names.all(study.validation.named_columns(), "[validation]")
    bound = study.changed(
        data={
            "outcome": outcome,
            "time": time,
            "patient": patient or (None if data.patient is None else ""),
            **roles,
            "predictors": [n for n in table.columns if n in offered and table.kind(n) != "date"],
            "exclude": excluded,
            "allow": allowed,
            "categorical": names.all(data.categorical, "[data] categorical"),
            "after_window": names.all(data.after_window, "[data] after_window"),
            "labels": ColumnFinder(table, lenient=True).keys(data.labels, ""),
            "units": ColumnFinder(table, lenient=True).keys(units, ""),
            "values": ColumnFinder(table, lenient=bundled).keys(data.values, "[data] values"),
        },
        description={"characteristics": _characteristics(study, names)},
        as_published={"extra_predictors": names.all(extra, "[as_published] extra_predictors")},
        cleaning={"ranges": names.keys(study.cleaning.ranges, "[cleaning.ranges]")},
        selection={"forced": [name for name in forced if not (bundled and name in excluded)]},
        validation=_respelled(study.validation.model_dump(), table),
    )
    restricting = [table.column(rule.column) for rule in data.restrict]
    rules, doubts = settled(bound, table, described_columns(table, bound, restricting))
    bound, notes = bound.changed(data={"restrict": rules}), notes + doubts
    if names.absent:
        notes.append(
            f"The table has no {', '.join(dict.fromkeys(names.absent))}, so the {study.name} "
            "study's settings for them had no effect."
        )
    return bound, notes


def _characteristics(study: Study, names: ColumnFinder) -> dict[str, list[str]]:
    sections: Mapping[str, Sequence[str]] = study.description.characteristics
    if not sections and is_feature_table(names.table):
        sections, names = column_wording().characteristics, ColumnFinder(names.table, lenient=True)
    setting = "[description] characteristics"
    return {heading: names.all(columns, setting) for heading, columns in sections.items()}


def read_dataset(
    table: Table,
    name: str,
    study: Study,
    like: Dataset | None = None,
    separation: Separation = ALONE,
) -> Dataset:
    """The rows that a bound study models. Another set's columns are typed `like` the first's."""
    refuse_unfollowed(table, study.data.outcome)
    dataset = read_all_rows(table, name, study, like)
    if like is not None:
        dataset = _with_own_patients(dataset, table, study.data.patient)
        refuse_too_few_to_hide(name, dataset.patients, is_whole_table=True)
    say(table.summary())
    return analysed(dataset, table, study, separation)


def analysed(dataset: Dataset, table: Table, study: Study, separation: Separation) -> Dataset:
    """Of all of a table's rows, those that the study is about."""
    index = dataset.frame.index
    at_risk, dataset = pd.Series(dataset.at_risk, index), separation.applied(dataset, table)
    if is_feature_table(table) and study.data.at_risk_only:
        dataset = only_at_risk(dataset, table, at_risk)
    return with_known_outcome(restricted(dataset, table, index, study))


def observed_in(table: Table, study: Study) -> Observed:
    """A study that needs a horizon has been checked for one."""
    data = study.data
    assert data.outcome is not None
    timing = data.time, data.horizon, data.competing, data.units.get(data.time or "", "")
    return read_observed(table, data.outcome, data.event, *timing, open_ended=True)


def _refuse_time_as_predictor(study: Study, table: Table, time: str | None) -> None:
    data, validation = study.data, study.validation
    named = *data.predictors, *data.allow, *data.after_window, *study.selection.forced
    if time and time in map(
        table.find, (n for n in (*named, *validation.named_columns()) if "*" not in n)
    ):
        raise CohortwiseError(
            f"{time} is the time to the outcome, which is not known when a prediction is made. "
            "Take it out of the study's predictors, scores and subgroups."
        )


def refuse_unfollowed(table: Table, outcome: str | None) -> None:
    """A database that stops following its patients leaves a later outcome empty for all."""
    if not (outcome and is_feature_table(table) and table.find(outcome)):
        return
    if table.kind(outcome) != "empty":
        return
    others = [
        name
        for name, column in described_columns(table, Study(), table.columns).items()
        if column.role == "outcome"
        and not name.endswith(AT_BASELINE)
        and table.kind(name) == "number"
        and table.numbers(name).dropna().isin((0, 1)).all()
    ]
    closest = get_close_matches(outcome, others, len(others) or 1, cutoff=0)
    followed = table.metadata and table.metadata.follow_up
    raise CohortwiseError(
        f"{outcome} is unknown for every stay of {table.name}"
        + (f", whose patients are followed {followed}. " if followed else ". ")
        + f"Choose an outcome that it has{': ' * bool(closest)}{', '.join(closest)}."
        + " For a time to death, give --time hospital_days."
        * (outcome_ending("survival_days") == outcome)
    )


def _with_own_patients(dataset: Dataset, table: Table, given: str | None) -> Dataset:
    """An external table may repeat its patients, under an id that the first table lacks."""
    if dataset.patient:
        given = dataset.patient
    elif given:
        given = None
    y, ignore = dataset.frame[dataset.outcome], [n for n in dataset.roles if n != dataset.patient]
    column = find_patient(table, given, y, ignore=ignore)
    if column is None or dataset.patient:
        return dataset
    ids = table.identifiers(column).set_axis(dataset.frame.index)
    return replace(dataset, frame=dataset.frame.assign(**{column: ids}), patient=column)


def read_all_rows(table: Table, name: str, study: Study, like: Dataset | None = None) -> Dataset:
    data, extracted = study.data, is_feature_table(table)
    assert data.outcome is not None
    roles = {role: getattr(data, role) for role in ("patient", *_USUAL_NAMES)}
    roles = {role: column for role, column in roles.items() if column and table.find(column)}
    if like is None:
        wanted = [*data.predictors, *_late(study), *roles.values()]
        wanted += filter(None, map(table.find, study.validation.columns()))
        wanted += (name for names in study.description.characteristics.values() for name in names)
        wanted += _FEATURE_TABLE_ROLES if extracted else ()
        numeric, categorical = list(study.cleaning.ranges), list(data.categorical)
    else:
        wanted = list(like.frame.columns)
        filled = like.frame.dropna(axis="columns", how="all")
        numeric = list(filled.select_dtypes("number").columns)
        categorical = list(filled.select_dtypes("str").columns)
    text = [n for n in wanted if named_like_identifier(n) and n not in data.allow]
    frame = table.select(
        [n for n in dict.fromkeys(wanted) if table.find(n) and n not in (data.outcome, data.time)],
        text=[*text, *(column for role, column in roles.items() if role != "site")],
        categorical=[*categorical, *([roles["site"]] if "site" in roles else [])],
        numeric=numeric,
    )
    if extracted:
        frame["at_risk"] = table.at_risk
    if patient := roles.get("patient"):
        frame[patient] = table.identifiers(patient)
    outcome = observed_in(table, study)
    frame = pd.concat(
        [frame, pd.DataFrame({data.outcome: outcome.values, **outcome.timing})], axis=1
    )
    columns = described_columns(table, study, frame.columns)
    about = columns[data.outcome]
    columns[data.outcome] = replace(
        about,
        label=outcome.named(about.label, about.value_names),
        value_names=outcome.value_names(about.value_names),
    )
    if (period := roles.get("period")) and table.kind(period) == "date":
        frame[period] = table.dates(period).dt.strftime("%Y")
    if extracted:
        frame.index = _stay_ids(table)
    return Dataset(
        name=name,
        frame=frame,
        outcome=data.outcome,
        **roles,
        columns=columns,
        provenance=provenance_of(table, study),
        follow_up=outcome.follow_up,
    )


def _late(study: Study) -> tuple[str, ...]:
    return (*study.data.after_window, *study.as_published.extra_predictors)


def _stay_ids(table: Table) -> "pd.Index[Any]":
    ids = table.text("stay_id")
    if not ids.is_unique or ids.isna().any():
        raise CohortwiseError(
            f"{table.name} has an empty or repeated stay_id. A feature table has one row per stay: "
            "give each window's and each database's table by itself."
        )
    return pd.Index(ids.astype("int64") if ids.str.fullmatch(r"\d{1,18}").all() else ids, name=None)


def described_columns(table: Table, study: Study, names: Iterable[str]) -> dict[str, Column]:
    reserved = _FEATURE_TABLE_ROLES if is_feature_table(table) else {}
    roles = {table.find(name): role for name, role in reserved.items()}
    columns, wording = {}, column_wording()
    for name in names:
        entry = table.dictionary.get(table.find(name) or name, {})
        late = name in _late(study)
        usual = name.casefold() if is_feature_table(table) else ""
        label = study.data.labels.get(name) or wording.labels.get(usual) or table.label(name)
        columns[name] = Column(
            label=label or name,
            unit=study.data.units.get(name) or entry.get("unit") or "",
            known="after_window" if late else entry.get("known") or "",
            role=entry.get("role") or roles.get(table.find(name), "feature"),
            revision=entry.get("revision") or 1,
            value_names=tuple((wording.values_of(usual) | study.data.values.get(name, {})).items()),
        )
    return columns


def _respelled(setting: Any, table: Table, names_columns: bool = False) -> Any:
    """Validation's settings. A bundled study's absent column stays, and its analysis is skipped."""
    if isinstance(setting, dict):
        naming = ("column", "columns", "without", "scores")
        return {key: _respelled(value, table, key in naming) for key, value in setting.items()}
    if isinstance(setting, tuple):
        return [_respelled(item, table, names_columns) for item in setting]
    return (table.find(setting) or setting) if names_columns else setting
