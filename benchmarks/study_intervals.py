"""Coverage through a whole study, from cleaning and imputation to the last sensitivity analysis.

The truth is how the study's own final model does in the population that its patients came from.

python benchmarks/study_intervals.py [REPEATS] [--design NAME]
"""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass, replace

import numpy as np
from designs import Design, population, true_values
from intervals import THRESHOLD, add, add_bins, add_sites
from simulation import Tally, main

from cohortwise.modeling.algorithms.catalog import PLAIN_LOGISTIC
from cohortwise.modeling.data.dataset import Dataset, Provenance
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.prediction.evidence.gathering import gather_evidence
from cohortwise.modeling.prediction.evidence.other_tables import OtherTables
from cohortwise.modeling.prediction.pipeline import develop
from cohortwise.modeling.prediction.specification import ModelSpec, refit
from cohortwise.modeling.settings.study import Study
from cohortwise.modeling.validation.results import Evidence

_POPULATION = 12_000


@dataclass(frozen=True)
class Plan:
    design: Design
    test_fraction: float = 0
    external: Design | None = None
    algorithm: str = "logistic"
    rule: str = "fixed"
    timing: bool = False


PLANS = {
    "Repeated rows": Plan(Design(500, rows=1.5, missing=0.3), rule="youden", timing=True),
    "Noise": Plan(Design(300, signal=0, missing=0.3, noise_columns=12)),
    "Weak, XGBoost": Plan(
        Design(500, signal=0.7, missing=0.3, noise_columns=8), algorithm="xgboost"
    ),
    "25 small sites": Plan(Design(1000, rows=1.2, sites=25, spread=0.4, uneven=0.5, missing=0.3)),
    "Test and external sets": Plan(
        Design(700, rows=2, missing=0.3),
        test_fraction=0.4,
        external=Design(800, rows=1.5, sites=20, spread=0.4, intercept=-1.9, missing=0.3),
        rule="youden",
        timing=True,
    ),
}


def one_study(plan: Plan, random: np.random.Generator, tally: Tally) -> None:
    study = Study(
        data={"predictors": plan.design.predictors},
        split={"test_fraction": plan.test_fraction},
        comparison={"algorithms": [plan.algorithm]},
        threshold={"rule": plan.rule, "value": THRESHOLD if plan.rule == "fixed" else None},
        validation={
            "optimism_bootstraps": 0,
            "crossing_bootstraps": 0,
            "shap_patients": 30,
            "comparators": [{"name": "Score", "columns": ["score"], "refit_externally": True}],
            "sensitivity": {
                "restrictions": [{"name": "Men", "column": "female", "at_most": 0}],
                "timing": plan.timing,
            },
        },
    )
    externals = [plan.external.draw(random, "external")] if plan.external else []
    with redirect_stderr(io.StringIO()):
        development = develop(study, plan.design.draw(random), externals, "quick")
        other_tables = OtherTables(other_timing={DEVELOPMENT: _as_published(development.dataset)})
        evidence = gather_evidence(development, development.study.validation, other_tables)
    for name, design in {INTERNAL: plan.design, "external": plan.external}.items():
        if design:
            check = _Check(tally, name, design, development, evidence)
            check.internal(random) if name == INTERNAL else check.external()
            check.subgroups()
            check.comparators()
            check.sensitivity()


def _as_published(dataset: Dataset) -> Dataset:
    """One column of noise tells the true risk, as a value from the future would."""
    frame = dataset.frame.assign(noise0=dataset.frame.log_odds + dataset.frame.noise0 / 2)
    return replace(
        dataset, frame=frame, provenance=Provenance(as_published=True, at_risk_only=False)
    )


class _Check:
    """The figures of one set, against the population that it was drawn from."""

    def __init__(
        self, tally: Tally, name: str, design: Design, development: Development, evidence: Evidence
    ) -> None:
        self.tally, self.name, self.design = tally, name, design
        self.development, self.evidence = development, evidence
        self.rows = population(design).head(_POPULATION)
        self.true, self.men = self.rows.true_risk.to_numpy(), (self.rows.female == 0).to_numpy()
        self.risk, self.threshold = development.model.risk(self.rows), development.model.threshold
        self.truth = true_values(self.true, self.risk, self.threshold)

    def internal(self, random: np.random.Generator) -> None:
        tally, evidence, scored = self.tally, self.evidence, self.development.internal
        add(tally, "", evidence.internal, self.truth)
        true = self.design.over_sites(scored.dataset.frame.log_odds.to_numpy())
        add_bins(tally, "", evidence.internal, scored.risk, true)
        for period in evidence.by_period.periods:
            add(tally, "period: ", period, self.truth)
        dataset = self.development.dataset
        early = np.flatnonzero(dataset.frame.year.isin(evidence.by_period.earlier))
        earlier = refit(self.development.procedure.choose(early), dataset.take(early))
        then = true_values(self.true, earlier.risk(self.rows))
        add(tally, "latest period: ", evidence.by_period.latest, then)
        if evidence.held_out_sites:
            across = evidence.held_out_sites.across
            add(tally, "sites left out: ", across.overall, self.truth)

            def at_site(shift: float, tilt: float) -> dict[str, float]:
                return true_values(self.design.at_site(self.rows.log_odds, shift, tilt), self.risk)

            for each in (across, evidence.internal_sites):
                add_sites(tally, self.design, dataset.frame, each, at_site, random)
        if evidence.timing:
            model = refit(self.development.spec, _as_published(self.development.training))
            late = model.risk(_as_published(Dataset("population", self.rows, "died")).frame)
            aucs = {
                "as_published": true_values(self.true, late)["auc"],
                "as_known": self.truth["auc"],
            }
            (found,) = evidence.timing.results
            add(tally, "timing: ", found, aucs)
            gap = aucs["as_published"] - aucs["as_known"]
            add(tally, "timing: ", found.from_the_future, {"difference": gap})

    def external(self) -> None:
        external, truth = self.evidence.external[self.name], self.truth
        add(self.tally, "external: ", external.as_is, truth)
        for method, each in external.recalibrations.items():
            after = true_values(self.true, each.map(self.risk), each.threshold)
            add(self.tally, f"after {method}: ", each.performance, after)
        line = {"intercept": truth["calibration_intercept"], "slope": truth["calibration_slope"]}
        add(self.tally, "recalibration's ", external.recalibrations["logistic"].map, line)

    def subgroups(self) -> None:
        external = self.evidence.external.get(self.name)
        (sex,) = external.subgroups if external else self.evidence.internal_subgroups
        for level, rows in zip(sex.levels, (self.men, ~self.men), strict=True):
            truth = true_values(self.true[rows], self.risk[rows], self.threshold)
            add(self.tally, "subgroup: ", level, truth)
            add(self.tally, "subgroup: ", level.performance, truth)

    def comparators(self) -> None:
        development = self.development
        spec = ModelSpec(("score",), PLAIN_LOGISTIC)
        ours = true_values(self.true, self.risk, THRESHOLD)
        for each in (each for each in self.evidence.comparisons if each.set == self.name):
            is_local = each.fitted.startswith("within")
            training = development.external[self.name].dataset if is_local else development.training
            rival = true_values(self.true, refit(spec, training).risk(self.rows), THRESHOLD)
            add(self.tally, "comparator: ", each, {"model_auc": ours["auc"]})
            add(self.tally, "comparator: ", each.performance, rival)
            gain = next(gain for gain in each.net_benefit if gain.threshold == THRESHOLD)
            for key, found in {"auc": each.auc_difference, "net_benefit": gain}.items():
                add(
                    self.tally, f"comparator: {key} ", found, {"difference": ours[key] - rival[key]}
                )

    def sensitivity(self) -> None:
        training, true = self.development.training, self.true[self.men]
        model = refit(self.development.spec, training.take(training.frame.female.to_numpy() == 0))
        truth = true_values(true, model.risk(self.rows[self.men]))
        reference = true_values(true, self.risk[self.men])["auc"]
        gap = {"difference": truth["auc"] - reference}
        for each in (each for variant in self.evidence.variants for each in variant.results):
            if each.set == self.name:
                add(self.tally, "variant: ", each, {"reference_auc": reference})
                add(self.tally, "variant: ", each.performance, truth)
                add(self.tally, "variant: auc ", each.auc_difference, gap)


if __name__ == "__main__":
    main(one_study, PLANS, repeats=160)
