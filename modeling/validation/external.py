"""Everything that is learnt from one set of new patients, without refitting the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.checks.shift import Shift
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.settings.validation import Subgroup, ThresholdRule, Validation
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.validation.groups import beside_the_rest, sites_of
from cohortwise.modeling.validation.results import External, SampleCurve, Subgroups
from cohortwise.modeling.validation.sites import AcrossSites, across_sites
from cohortwise.modeling.validation.skipping import SkipLog
from cohortwise.modeling.validation.subgroups import by_subgroup, subgroup_labels
from cohortwise.modeling.validation.updating import recalibrated, sample_curve


@dataclass(frozen=True)
class Evaluator:
    """Evaluates sets of patients alike, and records in `skips` what it could not do."""

    settings: Validation
    groups: Sequence[Subgroup]
    threshold: float
    seed: int
    skips: SkipLog
    rule: ThresholdRule = "youden"

    def overall(self, scored: Scored, out_of_fold: bool = False) -> Performance:
        dataset = scored.dataset
        given = scored.risk, self.threshold, dataset.patients, sites_of(dataset)
        try:
            return dataset.observed.performance(
                *given, out_of_fold=out_of_fold, flagged=scored.flagged
            )
        except CohortwiseError as error:
            raise CohortwiseError(f"{dataset.name}: {error}") from None

    def sites(self, scored: Scored, name: str, rest: Dataset | None = None) -> AcrossSites | None:
        """`rest` is the training set, if these are a test set's patients."""
        dataset, analysis = scored.dataset, f"Performance by site ({name})"
        if dataset.site is None or dataset.frame[dataset.site].nunique() < 2:
            cause = "no column of sites" if dataset.site is None else "one site only"
            self.skips.skip(analysis, f"The set has {cause}.")
            return None
        given = dataset.observed, scored.risk, dataset.frame[dataset.site], self.settings.min_events
        found = self.skips.run(analysis, across_sites, *given, dataset.patients)
        if found and rest:
            sites = beside_the_rest(found.sites, rest, rest.frame[dataset.site])
            found = replace(found, sites=sites)
        return found and found.named(dataset.column(dataset.site).value_names)

    def subgroups(
        self,
        scored: Scored,
        name: str,
        explainer: Explainer | None = None,
        rest: Dataset | None = None,
    ) -> list[Subgroups]:
        def evaluated(group: Subgroup) -> Subgroups:
            own = by_subgroup(scored, group, explainer, self.threshold, self.settings, self.seed)
            if rest is None:
                return own
            groups = [level.performance for level in own.levels]
            groups = beside_the_rest(groups, rest, subgroup_labels(rest, group))
            pairs = zip(own.levels, groups, strict=True)
            return replace(own, levels=[replace(level, performance=each) for level, each in pairs])

        found = (
            self.skips.run(f"Subgroups by {group.column} ({name})", evaluated, group)
            for group in self.groups
        )
        return [each for each in found if each]

    def external(
        self, scored: Scored, name: str, shifts: list[Shift]
    ) -> tuple[External, pd.DataFrame]:
        """The results, and the patients' risks as they are and recalibrated out of fold."""
        settings, as_is = self.settings, self.overall(scored)
        risks, recalibrations = predictions(scored), {}
        curves: list[SampleCurve] = []
        for method in settings.recalibration:
            found = self.skips.run(
                f"Recalibration, {method} ({name})",
                recalibrated,
                *(scored, method, settings.recalibration_folds, self.threshold, self.seed),
                self.rule,
            )
            if found is None:
                continue
            recalibrations[str(method)], risks[f"risk_{method}"] = found
            if method != "isotonic" and settings.recalibration_draws:
                analysis = f"Events needed for recalibration, {method} ({name})"
                curves += filter(None, [self.skips.run(analysis, sample_curve, scored, method)])
        result = External(
            as_is=as_is,
            recalibrated=next((each.performance for each in recalibrations.values()), None),
            recalibrations=recalibrations,
            sample_curves=curves,
            shifts=shifts,
            sites=self.sites(scored, name),
            subgroups=self.subgroups(scored, name),
        )
        return result, risks


def predictions(scored: Scored) -> pd.DataFrame:
    columns = scored.dataset.observed.columns | {"risk": scored.risk}
    return pd.DataFrame(columns, index=scored.dataset.frame.index)
