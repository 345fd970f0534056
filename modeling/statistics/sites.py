"""Performance in each hospital, and pooled over hospitals."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.statistics import calibration
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.statistics.estimates import (
    UNKNOWN,
    Estimate,
    outcomes_and_risks,
    standard_error,
)
from cohortwise.modeling.statistics.pooling import Pooled, pool

MIN_EVENTS = 5
MOST_SITES = 10_000
NOT_RECORDED = "(not recorded)"


@dataclass(frozen=True)
class GroupPerformance:
    """A site, period or subgroup. With `too_few` of either outcome, it has counts alone."""

    name: str
    n: int
    events: int
    too_few: bool
    auc: Estimate = UNKNOWN
    calibration_in_the_large: Estimate = UNKNOWN
    calibration_slope: Estimate = UNKNOWN
    expected_over_observed: Estimate = UNKNOWN
    brier: Estimate = UNKNOWN


@dataclass(frozen=True)
class AcrossSites:
    """A pooled figure is None unless two sites or more have it. AUC is pooled as its logit."""

    sites: list[GroupPerformance]
    min_events: int
    sites_too_small: int
    auc: Pooled | None
    calibration_in_the_large: Pooled | None
    calibration_slope: Pooled | None


def group_performance(
    name: str, y: Floats, risk: Floats, min_events: int = MIN_EVENTS
) -> GroupPerformance:
    events = int(y.sum())
    if min(events, y.size - events) < max(min_events, 2):
        return GroupPerformance(name, y.size, events, too_few=True)
    return GroupPerformance(
        name,
        y.size,
        events,
        too_few=False,
        auc=Ranking(y, risk).auc(),
        calibration_in_the_large=calibration.calibration_in_the_large(y, risk),
        calibration_slope=calibration.calibration_line(y, risk)[1],
        expected_over_observed=calibration.expected_over_observed(y, risk),
        brier=calibration.brier(y, risk),
    )


def rows_by_label(labels: ArrayLike) -> dict[str, np.ndarray]:
    """The positions of each label's rows. Rows without a label are a group of their own."""
    names = pd.Series(np.asarray(labels, dtype=object)).fillna(NOT_RECORDED).astype(str)
    found = {str(name): np.asarray(rows) for name, rows in names.groupby(names).indices.items()}
    numbers_in_order = sorted(found, key=lambda name: name.zfill(20) if name.isdigit() else name)
    return {name: found[name] for name in numbers_in_order}


def across_sites(
    outcome: ArrayLike, risk: ArrayLike, site: ArrayLike, min_events: int = MIN_EVENTS
) -> AcrossSites:
    y, risk = outcomes_and_risks(outcome, risk)
    rows = rows_by_label(site)
    if len(rows) > MOST_SITES:
        raise CohortwiseError(
            f"The column of sites has {len(rows):,} values, and at most {MOST_SITES:,} sites can "
            "be compared. Name the column that holds the hospital."
        )
    sites = [group_performance(name, y[at], risk[at], min_events) for name, at in rows.items()]
    usable = [site for site in sites if not site.too_few and site.name != NOT_RECORDED]
    aucs = [_logit_auc(Ranking(y[rows[site.name]], risk[rows[site.name]])) for site in usable]
    return AcrossSites(
        sites=sites,
        min_events=min_events,
        sites_too_small=sum(site.too_few for site in sites),
        auc=_pool(aucs, expit),
        calibration_in_the_large=_pool_known([site.calibration_in_the_large for site in usable]),
        calibration_slope=_pool_known([site.calibration_slope for site in usable]),
    )


def _pool_known(estimates: list[Estimate]) -> Pooled | None:
    return _pool([(each.estimate, standard_error(each)) for each in estimates if each.known])


def _pool(
    pairs: list[tuple[float, float]], back: Callable[[float], float] = float
) -> Pooled | None:
    if len(pairs) < 2:
        return None
    estimates, standard_errors = np.transpose(pairs)
    return pool(estimates, standard_errors, back=back)


def _logit_auc(ranking: Ranking) -> tuple[float, float]:
    auc, se = ranking.auc_and_se()
    if se < 1e-12:
        # Leaving out a site for being perfect would bias the pool. It gets half a discordant
        # pair, and Hanley and McNeil's variance in place of DeLong's zero.
        pairs = ranking.events * ranking.others
        auc = (auc * pairs + 0.5) / (pairs + 1)
        among_events = (ranking.events - 1) * (auc / (2 - auc) - auc**2)
        among_others = (ranking.others - 1) * (2 * auc**2 / (1 + auc) - auc**2)
        se = math.sqrt((auc * (1 - auc) + among_events + among_others) / pairs)
    return float(logit(auc)), se / (auc * (1 - auc))
