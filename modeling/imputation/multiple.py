"""Multiple imputation for inference. It sees the outcome, so nothing that predicts may use it.

Leaving the outcome out would pull the effect of a column with gaps towards none, and hand it to
the columns that correlate with it.
"""

import numpy as np

from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.imputation.fitted import DONOR_POOL
from cohortwise.modeling.inputs import Design
from cohortwise.modeling.splitting import resample_patients

ROUNDS = 5
_RIDGE = 1e-6  # only to let collinear columns be solved


def impute_with_outcome(
    codes: Floats, levels: Ints, outcome: Floats, patients: Ints, random: np.random.Generator
) -> Floats:
    """One completed copy of the codes, by chained predictive mean matching.

    `outcome` has one or more columns. The models and their donors come from a bootstrap sample of
    patients, so that copies differ by as much as the patients leave uncertain.
    """
    missing = np.isnan(codes)
    gappy = [c for c in np.argsort(missing.sum(axis=0), kind="stable") if missing[:, c].any()]
    completed = np.where(missing, np.nanmedian(codes, axis=0).round(), codes)
    design = Design.fit(levels, completed, "standard")
    terms = np.column_stack([design.transform(completed), outcome, np.ones(len(codes))])
    owner = np.pad(design.owner, (0, terms.shape[1] - len(design.owner)), constant_values=-1)
    sample = resample_patients(patients, random)
    for number in range(ROUNDS if len(gappy) > 1 else 1):
        for position, column in enumerate(gappy):
            # The first round uses only what is filled already, which is exact for nested gaps.
            used = ~np.isin(owner, [column] if number else gappy[position:])
            gaps = missing[:, column]
            donors = sample[~gaps[sample]]
            donors = donors if donors.size else np.flatnonzero(~gaps)
            known, wanted = terms[donors][:, used], terms[gaps][:, used]
            draw = _categories if levels[column] > 2 else _matched
            completed[gaps, column] = draw(known, codes[donors, column], wanted, random)
            terms[gaps, : len(design.owner)] = design.transform(completed[gaps])
    return completed


def _matched(known: Floats, values: Floats, wanted: Floats, random: np.random.Generator) -> Floats:
    """For each wanted row, the value of one of the donors nearest to it in predicted mean."""
    gram = known.T @ known + _RIDGE * len(known) * np.eye(known.shape[1])
    slopes = np.linalg.solve(gram, known.T @ (values - values.mean()))
    means = np.concatenate([known @ slopes, wanted @ slopes])
    # Without the jitter, all rows that tie would draw on the same few donors.
    means += random.normal(scale=1e-9 * (values.std() or 1), size=len(means))
    order = np.argsort(means[: len(known)])
    places = np.searchsorted(means[order], means[len(known) :])
    places += random.integers(-DONOR_POOL, DONOR_POOL, size=len(places))
    return np.asarray(values[order[places.clip(0, len(known) - 1)]])


def _categories(
    known: Floats, values: Floats, wanted: Floats, random: np.random.Generator
) -> Floats:
    """Each category in turn against those after it, since no one line orders them all."""
    present = np.unique(values)
    drawn = np.full(len(wanted), present[-1])
    left: Mask = np.ones(len(wanted), dtype=bool)
    for code in present[:-1]:
        later = values >= code
        taken = _matched(known[later], 1.0 * (values[later] == code), wanted[left], random) == 1
        rows = np.flatnonzero(left)[taken]
        drawn[rows], left[rows] = code, False
    return drawn
