"""Every statistic for one or more columns of risks, whatever made them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Mask
from cohortwise.modeling.data.outcomes import Outcome
from cohortwise.modeling.statistics.discrimination import AucDifference, compare_aucs
from cohortwise.modeling.statistics.performance import Performance
from cohortwise.modeling.validation.sites import AcrossSites, across_sites


@dataclass(frozen=True, kw_only=True)
class RiskEvaluation(Performance):
    """One column's performance. `versus` has its AUC minus each other's, where both are known."""

    left_out: int
    sites: AcrossSites | None
    versus: dict[str, AucDifference]
    synthetic: bool


def evaluate_risks(
    outcome: Outcome,
    known: Mask,
    risks: Mapping[str, Floats],
    *,
    patient: ArrayLike | None = None,
    site: ArrayLike | None = None,
    threshold: float | None = None,
    synthetic: bool = False,
) -> dict[str, RiskEvaluation]:
    """Each column's performance. Rows with no risk, or not `known`, are left out, and counted."""
    usable = {name: known & ~np.isnan(risk) for name, risk in risks.items()}
    found = {}

    def labels(column: ArrayLike | None, rows: Mask) -> ArrayLike | None:
        return None if column is None else np.asarray(column)[rows]

    def compared(rows: Mask, *both: Floats) -> AucDifference:
        y = outcome[rows]
        return compare_aucs(*(y.ranking(each[rows], labels(patient, rows)) for each in both))

    for name, risk in risks.items():
        rows = usable[name]
        y, patients, sites = outcome[rows], labels(patient, rows), labels(site, rows)
        try:
            own = y.performance(risk[rows], threshold, patients, sites)
        except CohortwiseError as error:
            raise CohortwiseError(f"{name}: {error}") from None
        pairs = {other: rows & usable[other] for other in risks if other != name}
        found[name] = RiskEvaluation(
            **vars(own),
            left_out=int((~rows).sum()),
            sites=None if sites is None else across_sites(y, risk[rows], sites, patients=patients),
            versus={
                other: compared(both, risk, risks[other])
                for other, both in pairs.items()
                if outcome[both].fewest
            },
            synthetic=synthetic,
        )
    return found
