"""The statistics of scored rows, clustered by the patients and sites that their dataset names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cohortwise.modeling.arrays import Ints
from cohortwise.modeling.data.dataset import Dataset, Scored
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.privacy.patients import splits_small
from cohortwise.modeling.statistics.clusters import among, counts_of, numbered
from cohortwise.modeling.statistics.discrimination import Ranking
from cohortwise.modeling.validation.sites import (
    MIN_EVENTS,
    GroupPerformance,
    group_performance,
    rows_by_label,
)


def sites_of(dataset: Dataset) -> Ints | None:
    return None if dataset.site is None else numbered(dataset.frame[dataset.site])


def scored_rows(sets: Mapping[str, Dataset], name: str, risks: pd.DataFrame) -> Scored:
    """The rows of the named set that `risks` has, with its column risk."""
    dataset = sets[DEVELOPMENT if name == INTERNAL else name]
    rows = dataset.frame.index.get_indexer(risks.index)
    return Scored(dataset.only(()).take(rows), risks["risk"].to_numpy())


def ranking_of(scored: Scored) -> Ranking:
    dataset = scored.dataset
    return dataset.observed.ranking(scored.risk, dataset.patients, sites_of(dataset))


def beside_the_rest(
    groups: Sequence[GroupPerformance], rest: Dataset, labels: ArrayLike
) -> list[GroupPerformance]:
    """A test set's groups, given the other rows and their labels. Other tables count them all."""
    rows, events, patients = rows_by_label(labels), rest.observed.events, rest.patients

    def leaves_few(name: str) -> bool:
        if (at := rows.get(name)) is None:
            return False
        n, had = counts_of(events[at], patients[at])
        return splits_small(had, n)

    return [replace(group, leaves_few=leaves_few(group.name)) for group in groups]


def evaluate_group(name: str, scored: Scored, min_events: int = MIN_EVENTS) -> GroupPerformance:
    return evaluate_groups(scored, {name: np.arange(len(scored.risk))}, min_events)[0]


def evaluate_groups(
    scored: Scored, groups: Mapping[str, Ints], min_events: int
) -> list[GroupPerformance]:
    """The performance in each group, given the positions of its rows."""
    dataset = scored.dataset
    y, patients, sites = dataset.observed, dataset.patients, sites_of(dataset)
    return [
        group_performance(name, y[at], scored.risk[at], min_events, patients[at], among(sites, at))
        for name, at in groups.items()
    ]
