"""Cells and notes that several tables share."""

from collections.abc import Mapping, Sequence

from cohortwise.modeling.statistics.estimates import Estimate
from cohortwise.modeling.statistics.thresholds import RATES
from cohortwise.reporting.disclosure.tables import withheld_at as withheld_at
from cohortwise.reporting.disclosure.tables import withheld_rates
from cohortwise.reporting.wording import fixed, interval

RATE_HEADER = ("Sensitivity", "Specificity", "PPV", "NPV", "F1", "Accuracy")
AUC_NOTE = "AUC, area under the ROC curve; CI, confidence interval."
RATES_NOTE = (
    "PPV and NPV, positive and negative predictive value. A rate that would give away a small "
    "count is hidden or given as a bound."
)


def with_ci(estimate: Estimate, decimals: int = 2) -> str:
    return interval(estimate.estimate, *estimate.interval, decimals)


def rate_cells(
    n: int, events: int, rates: Mapping[str, float], cells: Sequence[int] = ()
) -> list[str]:
    withheld = withheld_rates(n, events, rates["sensitivity"], rates["specificity"], cells)
    return [withheld.get(name) or fixed(rates[name]) for name in RATES]
