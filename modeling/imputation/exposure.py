"""An exposure's gaps, drawn to suit the regression that will analyse them.

Matching on a line in the outcome dilutes a hazard ratio and straightens a bend. Here a value's
chance is that of the exposure given the other columns, times that of the outcome given both
(substantive-model-compatible imputation; Bartlett and others, 2015).
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.data.time_to_event import TimeToEvent
from cohortwise.modeling.imputation.multiple import predicted
from cohortwise.modeling.statistics.logistic import fit_logistic
from cohortwise.modeling.statistics.splines import spline_terms
from cohortwise.modeling.statistics.survival.cox import RiskSets, fit_cox

_CANDIDATES = 20
_RIDGE = 1e-3  # a bootstrap sample may be separated

Candidate = tuple[Floats, Floats | float]  # a value for each gap, and the log of its chance


@dataclass(frozen=True)
class ExposureDraw:
    """`groups` number the rows that are alike: those of a patient, and those of a site."""

    y: Outcome
    levels: int
    gaps: Mask
    knots: Sequence[float]
    groups: Sequence[Ints]
    random: np.random.Generator

    def __call__(self, values: Floats, others: Floats, fitted: Ints) -> Floats:
        """The completed `values`, with the gaps drawn again. The models see the rows `fitted`."""
        others = np.column_stack([others, np.ones(len(values))])
        for group in self.groups:
            for each in Design.unscaled(np.array([self.levels])).transform(values[:, None]).T:
                shared = self._group_effects(each - predicted(others, each, fitted), group)
                others = np.column_stack([others, shared / (shared.std() or 1)])
        others = others[:, np.ptp(others, axis=0) > 0]
        own = self._terms(values)
        scale = np.where(np.ptp(own, axis=0) > 0, own.std(axis=0), 1)
        terms = np.column_stack([(own - own.mean(axis=0)) / scale, others])
        likelihood = _Likelihood.of(self.y, terms, fitted, self.gaps)
        draw = self._categories if self.levels else self._neighbours
        drawn, best = values[self.gaps], np.full(self.gaps.sum(), -np.inf)
        for candidate, prior in draw(values, others, fitted):
            # The highest, after Gumbel noise, is a draw in proportion to the chances.
            chance = prior + likelihood.at((self._terms(candidate) - own[self.gaps]) / scale)
            chance += self.random.gumbel(size=len(best))
            drawn, best = np.where(chance > best, candidate, drawn), np.fmax(chance, best)
        values = values.copy()
        values[self.gaps] = drawn
        return values

    def _terms(self, values: Floats) -> Floats:
        if self.levels:
            return np.asarray(1.0 * (values[:, None] == np.arange(1, self.levels)))
        return spline_terms(values, self.knots)

    def _group_effects(self, residuals: Floats, group: Ints) -> Floats:
        """A draw of each group's random intercept. Without it, gaps would seem independent."""
        residuals = residuals - residuals.mean()
        sizes, sums, whole = np.bincount(group), np.bincount(group, residuals), residuals.var()
        between = (sums @ sums - residuals @ residuals) / max(sizes @ (sizes - 1), 1)
        if between <= 0:
            return np.zeros(len(group))
        between = min(between, 0.99 * whole)
        trust = between * sizes / (between * sizes + whole - between)
        spread = np.sqrt(between * (1 - trust))
        return np.asarray(self.random.normal(trust * sums / sizes, spread)[group])

    def _neighbours(self, values: Floats, others: Floats, fitted: Ints) -> Iterator[Candidate]:
        """Values of like rows. With the present one among them, a few give an exact draw."""
        yield values[self.gaps], 0.0
        means = predicted(others - others[fitted].mean(axis=0), values, fitted)
        means = self.random.normal(means, 1e-9 * values.std())  # so that ties fall at random
        donors = fitted[np.argsort(means[fitted])]
        places, reach = np.searchsorted(means[donors], means[self.gaps]), math.isqrt(len(donors))
        low, high = np.maximum(places - reach, 0), np.minimum(places + reach, len(donors))
        for _ in range(_CANDIDATES):
            yield values[donors[self.random.integers(low, high)]], 0.0

    def _categories(self, values: Floats, others: Floats, fitted: Ints) -> Iterator[Candidate]:
        """Each category in turn against those after it."""
        count = int(self.gaps.sum())
        is_later = np.zeros(count)
        for code in range(self.levels - 1):
            rows = fitted[values[fitted] >= code]
            fit = fit_logistic(values[rows] == code, others[rows], 0, _RIDGE) if rows.size else None
            line = fit.coefficients if fit else np.zeros(others.shape[1] + 1)
            log_odds = line[0] + others[self.gaps] @ line[1:]
            yield np.full(count, float(code)), is_later + log_expit(log_odds)
            is_later = is_later + log_expit(-log_odds)
        yield np.full(count, self.levels - 1.0), is_later


@dataclass(frozen=True)
class _Likelihood:
    """Of some rows' outcomes. Each cause has its events, its slopes, and each row's log odds or
    log cumulative hazard."""

    causes: Sequence[tuple[Mask, Floats, Floats]]
    is_timed: bool

    @classmethod
    def of(cls, y: Outcome, terms: Floats, fitted: Ints, wanted: Mask) -> "_Likelihood":
        causes = []
        if isinstance(y, TimeToEvent):
            for sets in (each for each in y.causes if each.event[fitted].any()):
                resampled = RiskSets(sets.time[fitted], sets.event[fitted])
                if fit := fit_cox(resampled, terms[fitted], _RIDGE):
                    hazard = np.log(sets.expected(terms @ fit.coefficients).clip(1e-300))
                    causes.append((sets.event[wanted], fit.coefficients, hazard[wanted]))
        elif fit := y[fitted].regression(terms[fitted], _RIDGE):
            intercept, slopes = fit.coefficients[0], fit.coefficients[1:]
            causes.append((y.events[wanted] == 1, slopes, intercept + terms[wanted] @ slopes))
        return cls(causes, isinstance(y, TimeToEvent))

    def at(self, change: Floats) -> Floats:
        """Its log, if the first terms were changed by so much."""
        total = np.zeros(len(change))
        for event, slopes, score in self.causes:
            moved = score + change @ slopes[: change.shape[1]]
            cost = np.exp(moved.clip(max=50)) if self.is_timed else np.logaddexp(0, moved)
            total += event * moved - cost
        return total
