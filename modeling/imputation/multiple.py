"""Multiple imputation for inference. It sees the outcome, so nothing that predicts may use it.

Leaving the outcome out would pull the effect of a column with gaps towards none, and hand it to
the columns that correlate with it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.data.splitting import resample_patients
from cohortwise.modeling.imputation.fitted import DONOR_POOL

ROUNDS = 5
_RIDGE = 1e-6  # only to let collinear columns be solved
_FEWEST_REPEATED_DONORS = 50


def impute_with_outcome(
    codes: Floats,
    levels: Ints,
    outcome: Floats,
    patients: Ints,
    random: np.random.Generator,
    draw_first: Callable[[Floats, Floats, Ints], Floats] | None = None,
) -> Floats:
    """One completed copy of the codes, by chained predictive mean matching.

    `outcome` has one or more columns, and patients are numbered from 0. The models and their donors
    come from a bootstrap sample of patients, so that copies differ by as much as is uncertain.
    After the first round, `draw_first` draws the first column, from the others' terms and that
    sample.
    """
    missing = np.isnan(codes)
    gappy = [c for c in np.argsort(missing.sum(axis=0), kind="stable") if missing[:, c].any()]
    completed = np.where(missing, np.nanquantile(codes, 0.5, axis=0, method="lower"), codes)
    design = Design.fit(levels, completed, "standard")
    terms = np.column_stack([design.transform(completed), outcome, np.ones(len(codes))])
    owner = np.pad(design.owner, (0, terms.shape[1] - len(design.owner)), constant_values=-1)
    matching = _Matching(patients, resample_patients(patients, random), random)
    for number in range(ROUNDS if len(gappy) > 1 or draw_first else 1):
        for position, column in enumerate(gappy):
            # The first round uses only what is filled already, which is exact for nested gaps.
            used = ~np.isin(owner, [column] if number else gappy[position:])
            gaps = missing[:, column]
            fill = matching.categories if levels[column] > 2 else matching.numbers
            if draw_first and number and not column:
                completed[:, 0] = draw_first(completed[:, 0], terms[:, owner > 0], matching.sample)
            else:
                completed[:, column] = fill(terms[:, used], codes[:, column], gaps)
            terms[gaps, : len(design.owner)] = design.transform(completed[gaps])
    return completed


@dataclass(frozen=True)
class _Matching:
    """Each method gives the values with the wanted rows filled. `sample` has the donors' rows."""

    patients: Ints
    sample: Ints
    random: np.random.Generator

    def numbers(self, terms: Floats, values: Floats, wanted: Mask) -> Floats:
        """Further gaps follow another row of the same patient, as recorded values would.

        Filled independently, they would count as new information, and narrow the intervals.
        """
        patients, recorded = self.patients, ~np.isnan(values)
        donors = self.sample[recorded[self.sample]]
        donors = donors if donors.size else np.flatnonzero(recorded)
        means, rows = predicted(terms, values, donors), np.bincount(patients)
        if rows.max() > 1:
            # The outcomes and columns of the other rows say something too.
            terms = _with(terms, (np.bincount(patients, means) / rows)[patients])
            means = predicted(terms, values, donors)

        first = wanted & (np.bincount(patients, recorded) == 0)[patients]
        first[first] = ~pd.Index(patients[first]).duplicated()
        filled = values.copy()
        filled[first] = self._nearest(means[donors], values[donors], means[first])
        if (further := wanted & ~first).any():
            # One row, and not a mean of several, so that it tells as much of donor and recipient.
            known, anchor = np.flatnonzero(recorded | first), np.zeros(len(rows), dtype=np.int64)
            anchor[patients[known]] = known
            anchor = anchor[patients]
            if len(repeated := donors[anchor[donors] != donors]) >= _FEWEST_REPEATED_DONORS:
                donors, residual = repeated, np.nan_to_num(filled - means)
                means = predicted(_with(terms, residual[anchor]), values, donors)
            filled[further] = self._nearest(means[donors], values[donors], means[further])
        return filled

    def categories(self, terms: Floats, values: Floats, wanted: Mask) -> Floats:
        """Each category in turn against those after it, since no one line orders them all."""
        *earlier, last = np.unique(values[~wanted])
        filled = np.where(wanted, last, values)
        for code in earlier:
            is_it = self.numbers(terms, np.where(values >= code, values == code, np.nan), wanted)
            filled[wanted & (is_it == 1)] = code
            wanted = wanted & (is_it == 0)
        return filled

    def _nearest(self, donor_means: Floats, donor_values: Floats, means: Floats) -> Floats:
        """For each mean, the value of one of the donors on either side of it."""
        # Without the jitter, all rows that tie would draw on the same few donors.
        jitter = 1e-9 * (donor_values.std() or 1)
        donor_means = self.random.normal(donor_means, jitter)
        order = np.argsort(donor_means)
        places = np.searchsorted(donor_means[order], self.random.normal(means, jitter))
        places += self.random.integers(-DONOR_POOL, DONOR_POOL, size=len(places))
        return np.asarray(donor_values[order[places.clip(0, len(order) - 1)]])


def predicted(terms: Floats, values: Floats, donors: Ints) -> Floats:
    """Every row's mean, by least squares on the donors."""
    x, centre = terms[donors], values[donors].mean()
    gram = x.T @ x + _RIDGE * len(x) * np.eye(x.shape[1])
    return np.asarray(centre + terms @ np.linalg.solve(gram, x.T @ (values[donors] - centre)))


def _with(terms: Floats, term: Floats) -> Floats:
    return np.column_stack([terms, (term - term.mean()) / (term.std() or 1)])
