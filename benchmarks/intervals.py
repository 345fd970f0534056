"""Coverage of intervals and tests for given risks, as `run` and `validate` judge a new set.

python benchmarks/intervals.py [REPEATS] [--design NAME]
"""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
import pandas as pd
from designs import Design, population, true_auc, true_values
from scipy.special import expit, ndtri
from simulation import Tally, main

from cohortwise.modeling.data.dataset import Scored
from cohortwise.modeling.settings.validation import Subgroup, Validation
from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.discrimination import compare_aucs
from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.statistics.reclassification import reclassification
from cohortwise.modeling.statistics.thresholds import net_benefit_difference
from cohortwise.modeling.validation.external import Evaluator
from cohortwise.modeling.validation.groups import ranking_of
from cohortwise.modeling.validation.sites import AcrossSites
from cohortwise.modeling.validation.skipping import SkipLog

THRESHOLD = 0.2
TOO_HIGH = 0.3  # the model's log odds, over those of the average site
DESIGNS = {
    "600 patients": Design(600),
    "150 patients": Design(150),
    "1.5 rows each": Design(500, rows=1.5),
    "4 rows each": Design(300, rows=4),
    "20 sites": Design(2000, rows=1.2, sites=20, spread=0.4, uneven=0.5),
    "6 sites": Design(1200, sites=6, spread=0.4),
    "60 small sites, alike": Design(3000, sites=60, intercept=-2.8),
    "100 tiny sites": Design(1500, rows=1.2, sites=100, spread=0.5, uneven=0.7, intercept=-2.5),
    "10 sites, slopes differ": Design(4000, sites=10, spread=0.4, tilt=0.25),
}
_QUANTILES = ndtri((np.arange(400) + 0.5) / 400)
_SITES_CHECKED = 3


def add(tally: Tally, where: str, found: object, truth: Mapping[str, float]) -> None:
    """Every interval among the fields of `found`. One with no true value is an error."""
    for name, value in (vars(found) | getattr(found, "estimates", {})).items():
        if isinstance(value, Estimate) and np.isfinite(value.ci_low):
            tally.interval(f"{where}{name}", *value.interval, truth[name])
    if isinstance(found, Performance):
        for point in (found.at_threshold, found.youden, *found.thresholds):
            add(tally, where, point, truth)


def add_bins(
    tally: Tally, where: str, found: Performance, risk: np.ndarray, true: np.ndarray
) -> None:
    """`true` is each row's true risk."""
    ordered, start = true[np.argsort(risk, kind="stable")], 0
    for group in found.curves.calibration_bins:
        truth = ordered[start : start + group.n].mean()
        tally.interval(f"{where}calibration_bins", *group.observed.interval, truth)
        start += int(group.n)


@cache
def truths(design: Design) -> tuple[dict[str, float], dict[str, float]]:
    """Of the model, and of a rival that lacks the marker."""
    rows = population(design)
    true = rows.true_risk.to_numpy()
    return true_values(true, _model(rows), THRESHOLD), true_values(true, _rival(rows), THRESHOLD)


@cache
def true_reclassification(design: Design) -> dict[str, float]:
    rows = population(design)
    true, ours, theirs = rows.true_risk.to_numpy(), _model(rows), _rival(rows)
    changes = {
        "nri": 1.0 * (ours >= THRESHOLD) - (theirs >= THRESHOLD),
        "continuous_nri": np.sign(ours - theirs),
        "idi": ours - theirs,
    }
    return {
        name: np.average(change, weights=true) - np.average(change, weights=1 - true)
        for name, change in changes.items()
    }


def at_own_sites(
    design: Design, sampled: pd.DataFrame
) -> tuple[dict[str, float], dict[str, float]]:
    """An AUC describes the set's own sites, which matters where their slopes differ."""
    if not design.tilt:
        return truths(design)
    rows = population(design)
    shift, tilt = (np.resize(sampled[name], len(rows)) for name in ("shift", "tilt"))
    true = design.at_site(rows.log_odds.to_numpy(), shift, tilt)
    model, rival = truths(design)
    return model | {"auc": true_auc(true, _model(rows))}, rival | {
        "auc": true_auc(true, _rival(rows))
    }


def _model(rows: pd.DataFrame) -> np.ndarray:
    return expit(rows.log_odds.to_numpy() + TOO_HIGH)


def _rival(rows: pd.DataFrame) -> np.ndarray:
    return expit(rows.score.to_numpy() - 1.3)


def overall(design: Design, random: np.random.Generator, tally: Tally) -> Scored:
    dataset = design.draw(random)
    rows, (truth, rival) = dataset.frame, at_own_sites(design, dataset.frame)
    scored, true = Scored(dataset, _model(rows)), design.over_sites(rows.log_odds.to_numpy())
    found, ranking = _evaluator().overall(scored), ranking_of(scored)
    add(tally, "", found, truth)
    add_bins(tally, "", found, scored.risk, true)
    tally.test("hosmer_lemeshow", calibration.hosmer_lemeshow(dataset.y, true, ranking.by_site).p)
    tally.test("spiegelhalter", calibration.spiegelhalter(dataset.y, true, ranking.by_site).p)

    gap = compare_aucs(ranking, dataset.observed.ranking(_rival(rows))).difference
    tally.interval("auc_difference", *gap.interval, truth["auc"] - rival["auc"])
    twins = (
        dataset.observed.ranking(rows.score + rows[n], dataset.patients)
        for n in ("noise0", "noise1")
    )
    tally.test("auc_difference p", compare_aucs(*twins).p)
    gain = net_benefit_difference(ranking, _rival(rows), THRESHOLD)
    tally.interval("net_benefit gain", *gain.interval, truth["net_benefit"] - rival["net_benefit"])
    moved = reclassification(ranking, _rival(rows), THRESHOLD)
    gains = moved.nri.overall, moved.continuous_nri.overall, moved.idi
    for (name, value), gain in zip(true_reclassification(design).items(), gains, strict=True):
        tally.interval(name, *gain.interval, value)
    return scored


def add_sites(
    tally: Tally,
    design: Design,
    sampled: pd.DataFrame,
    across: AcrossSites,
    at_site: Callable[[float, float], Mapping[str, float]],
    random: np.random.Generator,
) -> None:
    """`at_site` gives the true values at a site with that shift and tilt."""
    shifts = sampled.groupby("site")[["shift", "tilt"]].first()
    for site in [site for site in across.sites if not site.too_few][:_SITES_CHECKED]:
        add(tally, "site: ", site, at_site(*shifts.loc[site.name]))
    average, new = at_site(0, 0), at_site(*random.normal(0, [design.spread, design.tilt]))
    for name in ("auc", "calibration_in_the_large", "calibration_slope"):
        if pooled := getattr(across, name):
            tally.interval(f"pooled: {name}", *pooled.mean.interval, average[name])
            tally.interval(f"new site: {name}", *pooled.prediction, new[name])
            if not design.tilt and (name != "calibration_in_the_large" or not design.spread):
                tally.test(f"pooled: {name} q_p", pooled.q_p)


def one_set(design: Design, random: np.random.Generator, tally: Tally) -> None:
    scored, evaluator = overall(design, random, tally), _evaluator()
    (sex,) = evaluator.subgroups(scored, "set")
    truth = at_own_sites(design, scored.dataset.frame)[0]
    for level in sex.levels:
        add(tally, "subgroup: ", level, truth)
        add(tally, "subgroup: ", level.performance, truth)
    if across := evaluator.sites(scored, "set"):
        log_odds = design.intercept + design.signal * _QUANTILES

        def at_site(shift: float, tilt: float) -> dict[str, float]:
            return true_values(design.at_site(log_odds, shift, tilt), expit(log_odds + TOO_HIGH))

        add_sites(tally, design, scored.dataset.frame, across, at_site, random)


def _evaluator() -> Evaluator:
    return Evaluator(Validation(), [Subgroup(column="female")], THRESHOLD, 0, SkipLog())


if __name__ == "__main__":
    main(one_set, DESIGNS, repeats=400)
