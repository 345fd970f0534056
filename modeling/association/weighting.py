"""A yes/no exposure's risks after weighting and matching. All is done within each imputed set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.association.results import Propensity, Ratio, Weighted
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.inference.regression import RIDGE, Sample
from cohortwise.modeling.statistics import propensity
from cohortwise.modeling.statistics.clusters import effective_number, site_totals
from cohortwise.modeling.statistics.estimates import UNKNOWN, Estimate, point
from cohortwise.modeling.statistics.inference import rubin
from cohortwise.modeling.statistics.logistic import fit_logistic
from cohortwise.modeling.statistics.survival.censoring import Censoring
from cohortwise.modeling.statistics.survival.cox import RiskSets, fit_cox

UNWEIGHTED, MATCHED = "unweighted", "matched"
TARGETS: tuple[propensity.Target, ...] = ("overlap", "ate", "att")
_FEWEST_PAIRS = 20
_FINE_BINS, _BINS = 400, 20
_LEAST_SCORE = 1e-12


@dataclass(frozen=True)
class _Contrast:
    """The risk difference and the log ratio, with their variances, in one imputed set."""

    estimates: Floats
    variances: Floats
    risks: Floats
    sizes: Floats
    balance: Floats
    is_sound: bool = True


Draw = tuple[dict[str, _Contrast], Ints]


def weigh(until: float | None, seed: int, sample: Sample) -> Draw:
    """The contrast under each way of weighting, and the histogram of each group's scores."""
    exposed = sample.codes[:, 0] == 1
    z = Design.fit(sample.levels[1:], sample.codes[:, 1:], "standard").transform(
        sample.codes[:, 1:]
    )
    rows = _Rows(sample, exposed, z, _outcomes(sample, exposed, until))
    found = {UNWEIGHTED: rows.contrast(np.ones(len(sample)))}
    if (fit := fit_logistic(exposed, z, ridge=RIDGE)) is None:
        return found, np.zeros((2, _FINE_BINS), dtype=np.int64)
    design = np.column_stack([np.ones(len(z)), z])
    log_odds = design @ fit.coefficients
    score, moves = expit(log_odds).clip(_LEAST_SCORE, 1 - _LEAST_SCORE), fit.influences
    for target in TARGETS:
        weights = propensity.balancing_weights(target, score, exposed)
        is_sound = propensity.is_represented(weights, score)
        estimation = design * weights.slopes[:, None], moves
        found[target] = rows.contrast(weights.values, estimation, is_sound=is_sound)
    order = np.random.default_rng(seed).permutation(len(z))
    if z.size and len(pairs := propensity.matched_pairs(log_odds, exposed, order)) >= _FEWEST_PAIRS:
        pair = np.arange(len(z))
        pair[pairs[:, 1]] = pairs[:, 0]
        found[MATCHED] = rows.contrast(
            np.isin(np.arange(len(z)), pairs).astype(np.float64), pair=pair
        )
    bins = (score * _FINE_BINS).astype(np.int64)
    return found, np.array([np.bincount(bins[g], None, _FINE_BINS) for g in (~exposed, exposed)])


def pooled_weighting(draws: Sequence[Draw], names: Sequence[str], freedom: float) -> Propensity:
    """`names` are the adjustments."""
    weighted, balance = {}, {}
    for way in (way for way in draws[0][0] if all(way in each for each, _ in draws)):
        own = [each[way] for each, _ in draws]
        estimates, variances, risks, sizes, gaps = (
            np.array([getattr(each, name) for each in own])
            for name in ("estimates", "variances", "risks", "sizes", "balance")
        )
        difference, ratio = (
            rubin(values, np.sqrt(spread), freedom) if (spread > 0).all() else None
            for values, spread in zip(estimates.T, variances.T, strict=True)
        )
        found: list[Estimate] = [difference.estimate if difference else UNKNOWN, Ratio.of(ratio)]
        if np.mean([each.is_sound for each in own]) < 0.5:
            found = [point(each.estimate) for each in found]
        (without, had), (few, more) = risks.mean(axis=0).tolist(), sizes.mean(axis=0).tolist()
        weighted[way] = Weighted((without, had), found[0], found[1], (few, more))
        balance[way] = dict(zip(names, gaps.mean(axis=0).tolist(), strict=True))
    fine = np.mean([counts for _, counts in draws], axis=0)
    # A rare exposure's scores would all fall in the first bin.
    width = next(w for w in (1, 2, 4, 10, 20) if fine[:, w * _BINS :].sum() <= 0.002 * fine.sum())
    counts = np.add.reduceat(fine, np.arange(_BINS) * width, axis=1).round()
    edges = np.arange(_BINS + 1) * width / _FINE_BINS
    return Propensity(weighted, balance, edges.tolist(), counts.tolist())


def _outcomes(sample: Sample, exposed: Mask, until: float | None) -> Floats:
    """Each row's 0 or 1 or, with a time, its pseudo-value. NaN where follow-up stops short."""
    if not isinstance(y := sample.y, TimeToEvent) or until is None:
        return sample.y.values
    values = np.full(len(y), np.nan)
    for group in (exposed, ~exposed):
        if (cut := Censoring(y.time[group], y.status[group], until)).is_reached:
            values[group] = cut.pseudo_values()
    return values


@dataclass(frozen=True)
class _Rows:
    sample: Sample
    exposed: Mask
    z: Floats
    outcomes: Floats

    def contrast(
        self,
        weights: Floats,
        estimation: tuple[Floats, Floats] | None = None,
        pair: Ints | None = None,
        is_sound: bool = True,
    ) -> _Contrast:
        """`estimation` has how each log weight moves with the score's coefficients, and each
        row's influence on those."""
        groups = np.array([~self.exposed, self.exposed])
        shares = groups * weights / (groups @ weights)[:, None]
        risks = shares @ self.outcomes
        influence = shares * (self.outcomes - risks[:, None])
        # As in a jackknife, since a heavy row pulls the mean towards itself.
        pull = influence * shares / np.maximum(1 - shares, 1e-6)
        if estimation:
            influence = influence + influence @ estimation[0] @ estimation[1].T
        influence += pull
        ratio, on_ratio = math.nan, np.full(len(weights), np.nan)
        if isinstance(y := self.sample.y, TimeToEvent):
            cut, used = y.censoring, weights > 0
            sets = RiskSets(cut.time[used], cut.event[used], weights[used] / weights[used].mean())
            if sets.rows.size and (fit := fit_cox(sets, self.sample.codes[used, :1])):
                ratio, on_ratio = fit.coefficients[0], np.zeros(len(weights))
                on_ratio[used] = fit.influences[:, 0]
        elif ((risks > 0) & (risks < 1)).all():
            ratio = np.diff(logit(risks))[0]
            on_ratio = np.diff(influence / (risks * (1 - risks))[:, None], axis=0)[0]
        variances = [self._variance(each, pair) for each in (influence[1] - influence[0], on_ratio)]
        return _Contrast(
            np.array([risks[1] - risks[0], ratio]),
            np.array(variances),
            risks,
            np.array([effective_number(weights[each] / weights[each].max()) for each in groups]),
            self._balance(shares[1] - shares[0]),
            is_sound,
        )

    def _variance(self, influence: Floats, pair: Ints | None) -> float:
        """Clustered by site or patient, and by pair as well."""

        def over(clusters: Ints) -> float:
            return float(np.sum(np.bincount(clusters, influence) ** 2))

        clusters, sites = self.sample.clusters, self.sample.sampled_sites
        alone = over(clusters)
        if sites is not None:
            alone = float(np.sum(site_totals(influence[:, None], sites) ** 2))
        if pair is None:
            return alone
        both = np.unique(pair * len(pair) + clusters, return_inverse=True)[1]
        variance = alone + over(pair) - over(both)
        return variance if variance > 0 else alone  # with few sites, the difference is unsteady

    def _balance(self, signed_shares: Floats) -> Floats:
        """In the unweighted groups' SD. A column of categories has that of its worst category."""
        spread = np.sqrt((self.z[self.exposed].var(0) + self.z[~self.exposed].var(0)) / 2)
        gaps = np.abs(signed_shares @ self.z) / np.maximum(spread, 1e-9)
        owner = Design.unscaled(self.sample.levels[1:]).owner
        return np.array([gaps[owner == each].max() for each in np.unique(owner)])
