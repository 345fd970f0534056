"""The features that selection may choose from. Only training rows decide anything here."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints
from cohortwise.modeling.counts.panel import Panel, Settings
from cohortwise.modeling.counts.split import Split
from cohortwise.modeling.data.identifiers import named_like_identifier

_AREA_CODE = re.compile(r"(?i:(^|[\W_])(code|fips))$|[a-z]Code$")
_MOST_MISSING = 0.5
_GIVEAWAY_CORRELATION = 0.95


@dataclass(frozen=True)
class Candidates:
    values: pd.DataFrame  # for every row of the panel; gaps hold the region's training median
    filled: pd.DataFrame  # where the gaps were
    left_out: dict[str, str]  # columns, and why
    calendar: str  # the name of the month or week of the year


def candidates(panel: Panel, split: Split, settings: Settings) -> Candidates:
    train, season = split.train, panel.season.astype(float)
    features: dict[str, Floats] = {}
    left_out = {}
    calendar = f"{panel.unit} of the year"
    for name in sorted(panel.columns.columns):
        values = panel.columns[name].to_numpy()
        if np.array_equal(values[train], season[train]):
            calendar = name  # known in advance, so never lagged
        elif reason := _why_unfit(panel, name, values, train, settings):
            left_out[name] = reason
        else:
            fixed = _depends_only_on(panel.region[train], values[train])
            for lag in [min(settings.lags)] if fixed else settings.lags:
                if lag == 0 and not settings.features_named:
                    _check_not_the_count(panel, name, values, train)
                label = _lagged(name, lag, panel.unit) if lag and not fixed else name
                features[label] = panel.earlier(values, lag)
    if panel.count_name and (horizon := min(settings.lags)):
        # Two periods show whether cases are rising. Classifiers need the logarithm.
        for lag in sorted({*settings.lags, horizon + 1}):
            earlier = panel.earlier(panel.count, lag)
            features[_lagged(panel.count_name, lag, panel.unit)] = earlier
            features[_lagged(f"log {panel.count_name}", lag, panel.unit)] = np.log1p(earlier)
    frame = pd.DataFrame({**features, calendar: season})
    seen = frame.iloc[train]
    usual = seen.groupby(panel.region[train]).median().reindex(panel.region).fillna(seen.median())
    return Candidates(frame.fillna(usual.set_axis(frame.index)), frame.isna(), left_out, calendar)


def named_like_area_id(name: str) -> bool:
    return named_like_identifier(name) or bool(_AREA_CODE.search(name))


def _lagged(name: str, lag: int, unit: str) -> str:
    return f"{name} ({lag} {unit}{'s' * (lag > 1)} earlier)"


def _why_unfit(
    panel: Panel, name: str, values: Floats, train: Ints, settings: Settings
) -> str | None:
    seen = values[train]
    if np.isnan(seen).mean() > _MOST_MISSING:
        return "missing in more than half of the training rows"
    if np.nanmin(seen) == np.nanmax(seen):
        return "the same in every training row"
    if settings.features_named:
        return None
    if named_like_area_id(name):
        return "named like an identifier"
    periods = panel.period[train]
    in_order = pd.Series(seen[np.argsort(periods)]).dropna()
    if _depends_only_on(periods, seen) and in_order.is_monotonic_increasing:
        return "only tells the time"
    return None


def _depends_only_on(key: Ints, values: Floats) -> bool:
    return bool(pd.Series(values).groupby(key).nunique().max() <= 1)


def _check_not_the_count(panel: Panel, name: str, values: Floats, train: Ints) -> None:
    """An incidence or a subtotal ranks each region's periods just as the count does."""
    rows = train[~np.isnan(values[train])]
    pairs = pd.DataFrame({"value": values[rows], "count": panel.count[rows]})
    ranks = pairs.groupby(panel.region[rows]).rank(pct=True)
    ranks -= ranks.groupby(panel.region[rows]).transform("mean")
    if (ranks.std() < 1e-9).any():
        return
    correlation = ranks["value"].corr(ranks["count"])
    if abs(correlation) > _GIVEAWAY_CORRELATION:
        raise CohortwiseError(
            f"{name} all but gives the count away (rank correlation {correlation:.2f} within "
            f'regions). Leave it out with --exclude "{name}" or, if it is not worked out from the '
            "count, name the features with --feature."
        )
