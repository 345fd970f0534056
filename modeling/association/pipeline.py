"""An association study: the same analyses in each set, and their pooled result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from cohortwise.common.errors import CohortwiseError
from cohortwise.common.progress import progress, say
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.association import estimates, over_time, weighting
from cohortwise.modeling.association.imputing import Imputing
from cohortwise.modeling.association.preparation import Prepared
from cohortwise.modeling.association.results import (
    Analysis,
    AssociationResults,
    Exposure,
    Model,
    PooledModel,
    Propensity,
    Ratio,
    Subgroups,
)
from cohortwise.modeling.data.characteristics import Characteristics
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.execution.stages import RunRecord
from cohortwise.modeling.inference.regression import Fit, Sample
from cohortwise.modeling.privacy.rounding import rounded_within
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.settings.validation import Subgroup, Validation
from cohortwise.modeling.statistics.inference import adjust_p, rubin
from cohortwise.modeling.statistics.pooling import pool
from cohortwise.modeling.statistics.propensity import e_value
from cohortwise.modeling.statistics.table_one import TableOne, table_one
from cohortwise.modeling.validation.sites import NOT_RECORDED
from cohortwise.modeling.validation.skipping import SkipLog
from cohortwise.modeling.validation.subgroups import subgroup_labels, subgroups_for

_IMPUTED_ROWS, _FEWEST_SETS = 500_000, 5
_NO_EXPOSURE = "(no exposure)"  # a category may itself be called "not recorded"
WEIGHTING = "Weighting and matching"


def study_association(
    study: Study,
    prepared: Sequence[Prepared],
    in_window: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> AssociationResults:
    """`in_window` are the adjustments that may have been measured after the exposure."""
    first, settings = prepared[0], study.association
    subgroups = subgroups_for(Validation(subgroups=settings.subgroups), first.dataset)
    study = study.changed(association={"subgroups": subgroups})
    exposure, characteristics = _exposure(first), _characteristics(study, first.dataset)
    until = min(filter(None, (over_time.until(each.sample) for each in prepared)), default=None)
    analyses = [_analysis(study, each, exposure, characteristics, until) for each in prepared]
    return AssociationResults(
        study=study,
        exposure=exposure,
        outcome=first.dataset.outcome,
        characteristics=characteristics,
        analyses=analyses,
        pooled=_pooled(analyses) if len(analyses) > 1 else [],
        in_window=tuple(in_window),
        run=RunRecord.now(),
        notes=tuple(dict.fromkeys(notes)),
    )


def _characteristics(study: Study, dataset: Dataset) -> Characteristics:
    """Table 1 has every adjustment too, and not the exposure."""
    usual, settings = (
        Characteristics.of(dataset, study.description.characteristics),
        study.association,
    )
    sections = {
        heading: [name for name in names if name != settings.exposure]
        for heading, names in usual.sections.items()
    }
    others = [n for n in settings.adjustments if n not in (*usual.names, dataset.site)]
    sections.setdefault("Other adjustments" if any(sections) else "", []).extend(others)
    return Characteristics.of(dataset, sections)


def _exposure(prepared: Prepared) -> Exposure:
    item = prepared.exposure
    if not item.levels:
        return Exposure(item.name, [], float(np.nanstd(prepared.sample.codes[:, 0], ddof=1)))
    return Exposure(item.name, [item.name_of(each) for each in item.categories or (0, 1)])


def _analysis(
    study: Study,
    prepared: Prepared,
    exposure: Exposure,
    characteristics: Characteristics,
    until: float | None,
) -> Analysis:
    dataset, sample, log = prepared.dataset, prepared.sample, SkipLog()
    say(dataset.in_words())
    # What a further set adds is small beside its cost in a large table. The intervals allow for it.
    sets = min(study.description.imputations, max(_IMPUTED_ROWS // len(sample), _FEWEST_SETS))
    cuts, names, knots = np.arange(len(exposure.levels) - 1.0), exposure.levels, []
    if not names:
        cuts, knots = estimates.quantile_cuts(sample), estimates.knots_of(sample)
        names = _bands(cuts, estimates.measured(sample))
    of_row = np.where(sample.recorded[:, 0], np.searchsorted(cuts, sample.codes[:, 0]), -1)

    with progress(f"Estimating in {dataset.name}", 3 + len(study.association.subgroups)) as advance:
        imputing = Imputing(study.seed, sets).of(sample, knots)
        models, propensity = _models(prepared, exposure, imputing, until, log)
        advance(1)
        spline = None
        if not exposure.levels:
            given = sample, cuts, list(prepared.models.values()), imputing
            for at, found in enumerate(
                log.run("Ratios by quartile", estimates.by_group, *given) or []
            ):
                models[at] = replace(models[at], by_group=found[0], trend_p=found[1])
            spline = log.run("A spline", estimates.spline, sample.only(prepared.main), imputing)
        advance(2)
        subgroups = []
        for each in study.association.subgroups:
            title = f"Subgroups by {dataset.column(each.column).label}"
            subgroups.append(log.run(title, _subgroups, each, prepared, exposure, imputing))
            advance(1)

    curves, log_rank, proportional = [], None, math.nan
    if until:
        completed = [np.searchsorted(cuts, each.codes[:, 0]) for each in imputing.exposed(sample)]
        for at, name in enumerate(names):
            members = [each == at for each in completed]
            curves.append(over_time.curve(name, sample, until, of_row == at, members))
        log_rank = over_time.log_rank(sample, completed)
        proportional = over_time.proportional_hazards(sample.only(prepared.main))
    gaps, sites = of_row < 0, sample.sampled_sites
    return Analysis(
        summary=dataset.summary(),
        groups=[estimates.group_of(name, sample, of_row == at) for at, name in enumerate(names)],
        unrecorded=estimates.group_of(NOT_RECORDED, sample, gaps) if gaps.any() else None,
        sites=0 if sites is None else np.unique(sites).size,
        table_one=_table_one(study, characteristics, dataset, names, of_row),
        imputations=0 if sample.recorded.all() else sets,
        models=models,
        spline=spline,
        subgroups=_with_adjusted_p([each for each in subgroups if each]),
        until=until,
        curves=curves,
        log_rank=log_rank,
        proportional_hazards_p=proportional,
        propensity=propensity,
        e_value=_e_values(models[-1].ratios[0], sample) if len(exposure.levels) == 2 else None,
        skipped=log.skipped,
    )


def _table_one(
    study: Study, about: Characteristics, dataset: Dataset, names: Sequence[str], of_row: Ints
) -> TableOne:
    """Those with no exposure have a column, but no part in a test or a difference."""
    values, patients = about.values(dataset, ranges=study.cleaning.ranges), dataset.patients

    def of(groups: Mapping[str, int]) -> TableOne:
        return table_one(
            {name: values[of_row == at] for name, at in groups.items()},
            patients=[patients[of_row == at] for at in groups.values()],
            numeric_test=study.description.tests,
        )

    groups = {name: at for at, name in enumerate(names)}
    if of_row.min() >= 0:
        return of(groups)
    compared, whole = of(groups), of(groups | {_NO_EXPOSURE: -1})
    rows = []
    for row, own in zip(whole.rows, compared.rows, strict=True):
        kind = row.kind if row.levels or own.levels else own.kind
        rows.append(replace(row, kind=kind, test=own.test, smd=row.smd[:-1]))
    return replace(whole, rows=rows)


def _pooled(analyses: Sequence[Analysis]) -> list[PooledModel]:
    """Two or three databases are no sample of databases, so the mean is that of these alone."""

    def mean(ratios: Sequence[Ratio]) -> Ratio:
        weights = np.array([each.se for each in ratios]) ** -2.0
        centre = np.average([each.coefficient for each in ratios], weights=weights)
        # Satterthwaite's degrees of freedom, as an error that is clustered by site has few.
        inverse = (weights / weights.sum()) ** 2 @ [1 / each.df for each in ratios]
        freedom = 1 / inverse if inverse else math.inf
        return Ratio.of(rubin([centre], [weights.sum() ** -0.5], freedom))

    found = []
    for models in zip(*(each.models for each in analyses), strict=True):
        alike = list(zip(*(each.ratios for each in models), strict=True))
        per_sd = [each.per_sd for each in models if each.per_sd]
        tests = [pool([r.coefficient for r in own], [r.se for r in own]).q_p for own in alike]
        means = list(map(mean, alike))
        found.append(PooledModel(models[0].name, means, mean(per_sd) if per_sd else None, tests))
    return found


def _models(
    prepared: Prepared, exposure: Exposure, imputing: Imputing, until: float | None, log: SkipLog
) -> tuple[list[Model], Propensity | None]:
    sample, main = prepared.sample, prepared.sample.only(prepared.main)
    weighs = len(exposure.levels) == 2
    if weighs and _smaller_group(main) < estimates.EVENTS_PER_TERM * (main.terms - 1):
        log.skip(WEIGHTING, "Too few patients had each exposure for so many adjustments.")
        weighs = False
    analysis = partial(_fit_and_weigh, list(prepared.models.values()), weighs, until, imputing.seed)
    draws, models = list(imputing.each(analysis, sample)), []
    for at, (name, columns) in enumerate(prepared.models.items()):
        own, fits = sample.only(columns), [each[at] for each, _ in draws]
        if not all(each.known for each in estimates.ratios_of(fits, own)):
            raise CohortwiseError(
                f"In {prepared.dataset.name}, the adjustments of “{name}” all but determine "
                f"{exposure.name}, or separate the outcomes together with it. Leave out the column "
                "that repeats it."
            )
        per_sd = None if exposure.levels else estimates.ratios_of(fits, own, exposure.sd)[0]
        complete = ([], len(own)) if own.recorded.all() else estimates.complete_cases(own)
        ratios, names = estimates.ratios_of(fits, own), prepared.names(columns)
        models.append(Model(name, names, ratios, per_sd, *complete, [], math.nan))
    if not (weighed := [each for _, each in draws if each]):
        return models, None
    return models, weighting.pooled_weighting(weighed, prepared.names(prepared.main), main.freedom)


def _fit_and_weigh(
    models: Sequence[Sequence[int]], weighs: bool, until: float | None, seed: int, sample: Sample
) -> tuple[list[Fit], weighting.Draw | None]:
    draw = weighting.weigh(until, seed, sample.only(models[-1])) if weighs else None
    return estimates.fit_models(models, sample), draw


def _smaller_group(sample: Sample) -> int:
    return min(np.unique(sample.patients[sample.codes[:, 0] == each]).size for each in (0, 1))


def _subgroups(
    subgroup: Subgroup, prepared: Prepared, exposure: Exposure, imputing: Imputing
) -> Subgroups:
    labels = subgroup_labels(prepared.dataset, subgroup)
    # Its levels are in the model already, unless they are bands of a number.
    columns = [
        at
        for at, name in zip(prepared.main, ("", *prepared.names(prepared.main)), strict=True)
        if name != subgroup.column or subgroup.cuts
    ]
    per, sample = 1.0 if exposure.levels else exposure.sd, prepared.sample.only(columns)
    if subgroup.column == prepared.dataset.site:  # the test is then about these very sites
        sample = replace(sample, sites=None)
    return estimates.within_subgroups(subgroup.column, labels, sample, per, imputing)


def _with_adjusted_p(found: Sequence[Subgroups]) -> list[Subgroups]:
    adjusted = adjust_p([each.p for each in found], "bonferroni").tolist()
    return [replace(each, adjusted_p=p) for each, p in zip(found, adjusted, strict=True)]


def _bands(cuts: Floats, sample: Sample) -> list[str]:
    """Rounded, as a cut may be a patient's value."""
    spread = float(np.diff(cuts).min() if len(cuts) > 1 else sample.codes[:, 0].std() / 2)
    ends = [f"{rounded_within(each, spread):z,.10g}" for each in cuts.tolist()]
    between = [f">{low} to {high}" for low, high in pairwise(ends)]
    return [each.replace("-", "−") for each in (f"≤{ends[0]}", *between, f">{ends[-1]}")]


def _e_values(ratio: Ratio, sample: Sample) -> tuple[float, float]:
    """Of the estimate, and of the end of its interval that is nearer to no association."""
    nearer = float(np.clip(1.0, *ratio.interval))
    kind = isinstance(sample.y, TimeToEvent), float(sample.y.events.mean())
    return e_value(ratio.estimate, *kind), e_value(nearer, *kind)
