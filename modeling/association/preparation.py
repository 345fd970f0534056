"""The exposure and the adjustments as a regression reads them, and all that can stop a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.labels import label_key
from cohortwise.modeling.arrays import Mask, as_text
from cohortwise.modeling.association import estimates
from cohortwise.modeling.association.results import CRUDE
from cohortwise.modeling.checks.candidates import allowing, matching, refuse_giveaways
from cohortwise.modeling.checks.code_checks import check_codes
from cohortwise.modeling.checks.leakage import known_at_the_end, like_follow_up, refuse_one_sided
from cohortwise.modeling.checks.zeros import has_detached_zeros
from cohortwise.modeling.cleaning import MOST_CATEGORIES, describe_inputs
from cohortwise.modeling.data.dataset import Dataset, Exclusion
from cohortwise.modeling.data.identifiers import is_identifier
from cohortwise.modeling.data.inputs import OTHER, Input
from cohortwise.modeling.data.overlap import other_patients, row_marks, shared_rows
from cohortwise.modeling.inference.regression import Sample
from cohortwise.modeling.privacy.limit import counts_from
from cohortwise.modeling.privacy.patients import count_rows, fewest_to_describe, patients_in
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.statistics.clusters import numbered

MOST_MISSING = 0.5
MOST_LEVELS = 6
MOST_ROWS, MOST_TERMS = 2_000_000, 200
_UNEXPOSED = ("no", "none", "not", "never", "non", "control", "placebo", "untreated", "unexposed")
EXPOSURE_RECORDED, SITE_RECORDS = "Exposure recorded", "Site records the exposure"
_LEAST_IN_A_SITE, _ROWS_TO_JUDGE_A_SITE = 0.1, 20


@dataclass(frozen=True)
class Prepared:
    """The sample has the exposure, and then each of the `adjustments`. `models` list columns."""

    dataset: Dataset
    exposure: Input
    adjustments: tuple[Input, ...]
    sample: Sample
    models: dict[str, list[int]]
    notes: tuple[str, ...]

    @property
    def main(self) -> list[int]:
        return list(self.models.values())[-1]

    def names(self, columns: Sequence[int]) -> tuple[str, ...]:
        return tuple(self.adjustments[at - 1].name for at in columns[1:])


def prepare(study: Study, datasets: Sequence[Dataset]) -> list[Prepared]:
    """Every set reads the exposure as the first does."""
    settings, (first, *others) = study.association, datasets
    assert settings.exposure is not None
    used = [settings.exposure, *settings.adjustments, *(each.column for each in settings.subgroups)]
    for dataset in datasets:
        _refuse_unusable(study, dataset, used)
    exposure = _exposure(study, first)
    own = _prepared(study, first, exposure)
    inputs = [exposure, *own.adjustments]
    _refuse_late(study, first, [*inputs, *_inputs(study, first, used[len(inputs) :])])
    others = [other_patients(each, first) for each in others]
    notes = check_codes(inputs, first, others, matching(study.data.allow, used))
    for other in others:
        if shared := shared_rows(row_marks(inputs, first), row_marks(inputs, other)):
            raise CohortwiseError(
                f"{shared:,} of the {len(other):,} rows of {other.name} are also in {first.name}. "
                "A replication needs other patients."
            )
    rest = [_prepared(study, each, exposure) for each in others]
    return [replace(own, notes=(*notes, *own.notes)), *rest]


def _refuse_unusable(study: Study, dataset: Dataset, names: Sequence[str]) -> None:
    if dataset.column(dataset.outcome).known in ("in_window", "assumed_preexisting"):
        raise CohortwiseError(
            f"{dataset.outcome} is known by the end of the window, so it may have come before the "
            "exposure. Give --outcome something that follows the window, such as hospital_death."
        )
    if not 0 < len(dataset) <= MOST_ROWS:
        raise CohortwiseError(
            f"{dataset.name} has {len(dataset):,} usable rows. A study takes 1 to {MOST_ROWS:,}."
        )
    for name in names:
        if name not in dataset.frame or dataset.frame[name].isna().all():
            raise CohortwiseError(
                f"{dataset.name} has no value of {name}. Leave it out, or add it."
            )
        column, is_place = dataset.column(name), name in (dataset.site, dataset.period)
        if column.role == "outcome" or column.known == "after_window":
            raise CohortwiseError(
                f"{name} is {'an outcome, and ' * (column.role == 'outcome')}known only after "
                "follow-up has begun. As an exposure, an adjustment or a subgroup it would bias "
                "the result. Use what was known by the end of the window."
            )
        is_id = column.role == "id" or is_identifier(dataset.frame[name], dataset.patients)
        if is_id and not (is_place or matching(study.data.allow, [name])):
            raise CohortwiseError(
                f"{name} looks like an identifier. Leave it out, or add {allowing([name])}."
            )


def _refuse_late(study: Study, dataset: Dataset, inputs: Sequence[Input]) -> None:
    """A user's own columns, which do not say when they were known."""
    allow = study.data.allow
    if late := [*known_at_the_end(inputs, allow), *like_follow_up(inputs, dataset, allow)]:
        late = list(dict.fromkeys(late))
        raise CohortwiseError(
            f"{', '.join(late)} seems to be known only when the stay or the follow-up has ended, "
            "which would bias the result. Leave it out. If it was known when follow-up began, add "
            f"{allowing(late)}."
        )
    refuse_giveaways(inputs[1:], dataset, allow)
    refuse_one_sided(inputs[1:], dataset, allow)


def _inputs(study: Study, dataset: Dataset, names: Sequence[str]) -> tuple[Input, ...]:
    """Rare categories stay as they are, since no adjustment's coefficient is shown."""
    with counts_from(1):
        return describe_inputs(dataset, names, study.data.categorical, study.cleaning)


def _exposure(study: Study, dataset: Dataset) -> Input:
    name, reference = str(study.association.exposure), study.association.reference
    if not (found := _inputs(study, dataset, [name])):
        raise _constant(name, dataset)
    item, values = found[0], dataset.frame[name]
    if item.kind == "numeric" and values.nunique() == 2:
        item = replace(
            item,
            kind="categorical",
            categories=tuple(as_text(values.drop_duplicates().dropna().sort_values())),
        )
    elif item.kind == "binary" and reference is not None:
        names = tuple((each, item.name_of(each)) for each in "01")
        item = replace(item, kind="categorical", categories=("0", "1"), value_names=names)
    if item.levels > MOST_LEVELS:
        raise CohortwiseError(
            f"{name} has over {MOST_LEVELS} categories. Join some of them, in a new column."
        )
    if reference is None:
        plain = (
            c for c in item.categories if c.casefold().replace("-", " ").split()[0] in _UNEXPOSED
        )
        first = next(plain, None)
    else:
        spelt = {label_key(t): c for c in item.categories for t in (item.name_of(c), c)}
        if (first := spelt.get(label_key(reference))) is None:
            held = f"holds {', '.join(item.categories)}" if item.categories else "is a number"
            raise CohortwiseError(
                f"The reference is given as {reference}, but {name} {held}. Correct it or leave "
                "it out."
            )
    return replace(item, categories=tuple(sorted(item.categories, key=lambda each: each != first)))


def _constant(name: str, dataset: Dataset) -> CohortwiseError:
    return CohortwiseError(
        f"In {dataset.name}, the exposure {name} has one value only, so there is nothing to "
        "compare. Choose another exposure, or a wider cohort."
    )


def _prepared(study: Study, dataset: Dataset, exposure: Input) -> Prepared:
    settings, name, notes = study.association, exposure.name, []
    if exposure.unseen(dataset.frame[name]).any():
        raise CohortwiseError(
            f"In {dataset.name}, {name} has values other than {', '.join(exposure.categories)}. "
            "Code it alike in every table."
        )
    dataset = _with_exposure(dataset, exposure, settings.measured_only)
    adjustments = _inputs(study, dataset, settings.adjustments)
    place = {item.name: at for at, item in enumerate(adjustments, 1)}
    if constant := [each for each in settings.adjustments if each not in place]:
        notes.append(f"In {dataset.name}, {', '.join(constant)} has one value, and was left out.")
    models = {CRUDE: [0]}
    for model, names in settings.adjust.items():
        models[model] = [0, *(place[each] for each in names if each in place)]
    sample = Sample.of([exposure, *adjustments], dataset)
    if dataset.site and dataset.site != name:
        sample = replace(sample, sites=numbered(dataset.frame[dataset.site]))
        notes += _too_few_sites(dataset, sample) * (dataset.site not in settings.adjustments)
    _refuse_unsupported(sample, dataset, [exposure, *adjustments], models)
    notes += _doubts(study, dataset, [exposure, *adjustments], sample)
    return Prepared(dataset, exposure, adjustments, sample, models, tuple(notes))


def _too_few_sites(dataset: Dataset, sample: Sample) -> list[str]:
    if sample.sites is None or not sample.sites.any() or sample.sampled_sites is not None:
        return []
    return [
        f"In {dataset.name}, there are too few sites for the intervals to allow for differences "
        f"between them. To compare patients within each, add --adjust {dataset.site}."
    ]


def _with_exposure(dataset: Dataset, exposure: Input, measured_only: bool) -> Dataset:
    """The rows whose exposure is recorded, or can be imputed.

    Leaving out the rest would bias risks and hazard ratios, as tests are done more in the sickest.
    """
    gaps: Mask = np.isnan(exposure.codes(dataset.frame[exposure.name]))
    if gaps.mean() > MOST_MISSING and not measured_only:
        raise CohortwiseError(
            f"In {dataset.name}, the exposure {exposure.name} is missing in {gaps.mean():.0%} of "
            f"the {len(gaps):,} rows, so no result would describe these patients. To study only "
            "those who have a value, add --measured-only."
        )
    if dataset.site and not measured_only:
        # What such a site does record is no sample of its patients: it may be only the exposed.
        site = numbered(dataset.frame[dataset.site])
        rows, recorded = np.bincount(site), np.bincount(site, ~gaps)
        kept = ((rows < _ROWS_TO_JUDGE_A_SITE) | (recorded >= _LEAST_IN_A_SITE * rows))[site]
        why = Exclusion("At a site that hardly records the exposure")
        dataset, gaps = dataset.narrowed(kept, SITE_RECORDS, why), gaps[kept]
    if measured_only or patients_in(count_rows(gaps, dataset.patients)) < fewest_to_describe():
        return dataset.narrowed(~gaps, EXPOSURE_RECORDED, Exclusion("Exposure not recorded"))
    return dataset


def _refuse_unsupported(
    sample: Sample, dataset: Dataset, inputs: Sequence[Input], models: Mapping[str, list[int]]
) -> None:
    name, where = inputs[0].name, f"In {dataset.name},"
    whom = "the event" if dataset.follow_up else "each outcome"
    crude = estimates.measured(sample.only([0]))
    if np.unique(crude.codes).size < 2:
        raise _constant(name, dataset)
    if sample.terms > MOST_TERMS:
        raise CohortwiseError(
            f"The adjustments make {sample.terms:,} terms, and up to {MOST_TERMS} can be fitted. "
            "Adjust for fewer columns."
        )
    for model, columns in models.items():
        needed = estimates.EVENTS_PER_TERM * max(sample.only(columns).terms, 2)
        if crude.informative() < needed:
            remedy = "Use a wider cohort" + ", or adjust for fewer columns" * (model != CRUDE)
            raise CohortwiseError(
                f"{where} the model “{model}” needs {needed:,} patients with {whom}, which is "
                f"{estimates.EVENTS_PER_TERM} for each term, and has {crude.informative():,}. "
                f"{remedy}."
            )
    if not estimates.has_contrast(sample):
        raise CohortwiseError(
            f"{where} {name} separates the outcomes, or nearly so: at one of its values, fewer "
            f"than {estimates.fewest_in_cell()} patients had {whom.replace('each', 'an')}. "
            "Check that it was known before the outcome, and join rare values or widen the cohort."
        )
    if not estimates.ratios_of([crude.fit()], crude)[0].known:
        raise CohortwiseError(
            f"{where} {name} separates the outcomes completely, so its ratio is infinite. Check "
            "that it was not made from the outcome, or recorded after it."
        )
    for item, rows in zip(inputs, sample.recorded.T, strict=True):
        if (
            sample.informative(rows) < 2 * estimates.EVENTS_PER_TERM
            or rows.sum() < 2 * sample.terms
        ):
            raise CohortwiseError(
                f"{where} {item.name} is recorded for too few patients to be imputed. Leave it "
                "out, or use a wider cohort."
            )


def _doubts(study: Study, dataset: Dataset, inputs: Sequence[Input], sample: Sample) -> list[str]:
    settled = {*study.cleaning.ranges, *matching(study.data.allow, dataset.frame.columns)}
    zeros = [
        item.name
        for item, values in zip(inputs, sample.codes.T, strict=True)
        if not (item.levels or item.known or item.name in settled)
        and has_detached_zeros(values[pd.notna(values)])
    ]
    pooled = [item.name for item in inputs if OTHER in item.categories]
    notes = [
        f"In {dataset.name}, {', '.join(zeros)} has zeros far from its other values, which were "
        "used as numbers. If they stand for missing values, leave those cells empty, or give "
        "ranges in the study's [cleaning]." * bool(zeros),
        f"In {dataset.name}, all but the {MOST_CATEGORIES} commonest categories of "
        f"{', '.join(pooled)} were taken as one." * bool(pooled),
    ]
    return list(filter(None, notes))
