"""Rows of one patient, or of one site, are not independent. This is what that costs in precision.

Every variance is the usual one times a design effect: the sandwich variance over clusters, divided
by that over rows. With one row for each patient it is exactly 1.
"""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.privacy.patients import count_all, count_rows, patients_in, rest_of
from cohortwise.modeling.statistics.estimates import INDEPENDENT, Dependence

# Four sites are no sample of sites: intervals then describe those very sites.
_MOST_FIXED_SITES = 4.0
_MOST_LEVERAGE = 0.75


def clusters_of(patients: ArrayLike | None, sites: ArrayLike | None = None) -> Ints | None:
    """Each row's site as a number or, with too few sites, its patient. None if all rows differ."""
    own = None if patients is None else numbered(patients)
    if own is not None and own.max(initial=-1) + 1 == own.size:
        own = None
    if not are_sampled(sites):
        return own
    site = numbered(np.asarray(sites))
    # A patient who moves stays in one cluster.
    return site if own is None else site[np.unique(own, return_index=True)[1]][own]


def are_sampled(sites: ArrayLike | None) -> bool:
    """Whether there are enough sites, of even enough size, to stand for other sites."""
    if sites is None:
        return False
    return effective_number(np.bincount(numbered(sites))) > _MOST_FIXED_SITES + 1e-9


def effective_number(sizes: ArrayLike) -> float:
    """Kish's: how many clusters of equal size are worth as much as these."""
    sizes = np.asarray(sizes, dtype=float)
    return float(sizes.sum() ** 2 / max(sizes @ sizes, 1))


def among(clusters: Ints | None, rows: Ints | Mask) -> Ints | None:
    return None if clusters is None else clusters[rows]


def counts_of(y: Floats | Ints, patients: Ints | None) -> tuple[int, int]:
    """Rows and events, as counts that know their patients."""
    return y.size if patients is None else count_all(patients), count_rows(y == 1, patients)


def rarer(n: int, events: int) -> int:
    """The patients with the event, or those without it if they are fewer."""
    return int(min(patients_in(events), patients_in(rest_of(events, n))))


def dependence(influence: Floats, clusters: Ints | None) -> Dependence:
    """What clustering does to a variance.

    `influence` is each row's part in the error of an estimate, on any scale.
    """
    if clusters is None:
        return INDEPENDENT
    sizes = np.bincount(clusters)
    if sizes.max(initial=0) <= 1:
        return INDEPENDENT
    centred = influence - influence.mean()
    if np.count_nonzero(sizes) < 2 or np.ptp(influence) == 0:
        return Dependence(math.nan, math.nan)
    totals = cluster_totals(centred, clusters)
    return Dependence(float(totals @ totals / (centred @ centred)), degrees_of_freedom(clusters))


def cluster_totals(centred: Floats, clusters: Ints) -> Floats:
    """Enlarged for each cluster's own pull on the mean, as in Bell and McCaffrey's correction."""
    share = np.bincount(clusters) / clusters.size
    return np.asarray(np.bincount(clusters, centred) / np.sqrt(np.maximum(1 - share, 1e-12)))


def site_totals(influences: Floats, sites: Ints) -> Floats:
    """Each column's sum in each site, enlarged for its share of the rows and of that column.

    A regression fits a heavy site closely, which hides part of that site's error.
    """
    sums, squares = (
        np.column_stack([np.bincount(sites, each) for each in values.T])
        for values in (influences, influences**2)
    )
    shares = squares / np.maximum(squares.sum(axis=0), 1e-300)
    others = 1 - np.bincount(sites)[:, None] / len(sites)
    return np.asarray(sums / np.sqrt(others * (1 - np.minimum(shares, _MOST_LEVERAGE))))


def degrees_of_freedom(clusters: Ints) -> float:
    return max(effective_number(np.bincount(clusters)) - 1, 1.0)


def numbered(labels: ArrayLike) -> Ints:
    return pd.factorize(np.asarray(labels), use_na_sentinel=False)[0].astype(np.int64)
