"""Fitting an association study to a table, and its rules about time."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cohortwise.cohorts.compile.wording import column_wording
from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.association.preparation import Prepared
from cohortwise.modeling.checks.candidates import matching
from cohortwise.modeling.settings.study import Study
from cohortwise.studies import StudyFile
from cohortwise.studies.binding import ColumnFinder, bind, is_feature_table
from cohortwise.tables import Table
from cohortwise.tables.dictionary import feature_metadata

ON_ARRIVAL = "Known on arrival only"

_READ = {"name", "title", "seed", "extraction", "data", "cleaning", "description"}
_READ |= {"association", "privacy", "figures"}
_IMMORTAL_TIME = (
    "follow-up would begin before the exposure is known. Patients who lived long enough to be "
    "exposed would then seem protected (immortal time)."
)


def own_settings(study: Study) -> Study:
    """Without those that only a prediction model has."""
    if not study.association.exposure:
        raise CohortwiseError(
            "Which column is the exposure? Name it with --exposure, or as exposure in the "
            "study's [association]."
        )
    extraction = study.extraction
    if extraction.window == "stay" or extraction.as_published or not study.data.at_risk_only:
        raise CohortwiseError(
            f"With the window stay, as_published, or at_risk_only = false, {_IMMORTAL_TIME} Give "
            "a window in hours, and leave the other two out."
        )
    kept = Study.model_validate(study.model_dump(include=_READ))
    return kept.changed(
        extraction={"leave_out": ()}, data={"predictors": ("*",)}, validation={"subgroups": ()}
    )


def refuse_hindsight(tables: Sequence[Table]) -> None:
    for table in tables:
        if (about := feature_metadata(table)) and (about.holds_future or about.window == "stay"):
            raise CohortwiseError(
                f"{table.name} holds what happened after the window, so {_IMMORTAL_TIME} Extract "
                "it with a window in hours, and without --as-published or its conventions."
            )


def bound(
    study: Study, table: Table, exclude: Sequence[str], allow: Sequence[str], file: StudyFile
) -> tuple[Study, list[str]]:
    """The study with its columns spelled as the table has them and listed in full, and notes."""
    study, notes = bind(study, table, exclude, file.bundled, allow)
    settings, data = study.association, study.data
    exposure = table.column(str(settings.exposure))
    taken = {
        data.outcome: "outcome",
        data.time: "time to the outcome",
        data.patient: "patient's id",
    }

    def usable(name: str, part: str) -> str:
        if name in taken:
            raise CohortwiseError(f"{name} is the {taken[name]}, so it cannot be {part} too.")
        if table.kind(name) == "date":
            raise CohortwiseError(f"{name} holds dates, so it cannot be {part}. Give a number.")
        return name

    def adjustments(patterns: Sequence[str]) -> list[str]:
        """A wildcard passes over the columns that have another part."""
        names = ColumnFinder(table, lenient=False).all(patterns, "--adjust")
        named = set(map(table.find, patterns))
        kept = (n for n in names if n not in data.exclude and (n in named or n not in taken))
        return [usable(name, "an adjustment") for name in kept]

    taken[usable(exposure, "the exposure")] = "exposure"
    sets = {name: adjustments(patterns) for name, patterns in settings.adjust.items()}
    cuts = {
        usable(table.column(each.column), "a subgroup"): each.cuts for each in settings.subgroups
    }
    if sets and is_feature_table(table):
        *earlier, main = sets.items()
        before = matching(column_wording().on_arrival, main[1])
        if set(before) not in map(set, sets.values()):
            sets = dict([*earlier, (ON_ARRIVAL, before), main])
    subgroups = [{"column": name, "cuts": each} for name, each in cuts.items()]
    used = dict.fromkeys([exposure, *(name for names in sets.values() for name in names), *cuts])
    changes = {"exposure": exposure, "adjust": sets, "subgroups": subgroups}
    study = study.changed(data={"predictors": list(used)}, association=changes)
    return study.model_copy(update={"title": "" if file.bundled else study.title}), notes


def measured_in_window(study: Study, table: Table) -> list[str]:
    """The adjustments that may have been measured after the exposure."""
    names = study.association.adjustments if is_feature_table(table) else []
    return [name for name in names if not matching(column_wording().on_arrival, [name])]


def write_rows(prepared: Sequence[Prepared], private: Path) -> None:
    """The rows that were analysed, for checking the result in another program."""
    for number, each in enumerate(prepared, 1):
        dataset = each.dataset
        used = [item.name for item in (each.exposure, *each.adjustments)]
        used += [name for name in ("stay_id", *dataset.roles) if name in dataset.frame]
        frame: pd.DataFrame = dataset.frame[list(dict.fromkeys(used))]
        frame.to_parquet(private / f"analysed_{number}.parquet", index=False)
