"""SHAP values of any model, from sampled orders of its columns."""

from collections.abc import Callable

import numpy as np

from cohortwise.modeling.arrays import Floats

Risk = Callable[[Floats], Floats]

BACKGROUND_ROWS = 32
_CELLS_AT_ONCE = 2_000_000


def shap_values(risk: Risk, rows: Floats, background: Floats) -> tuple[Floats, float]:
    """Turn each background row into the patient a column at a time, and credit each step.

    Every patient gets the same orders, so gets the same answer alone or in a batch.
    """

    starts = spread_over(background, risk)
    n, width = rows.shape
    random = np.random.default_rng(0)
    forward = [random.permutation(width) for _ in range((len(starts) + 1) // 2)]
    orders = [order for each in forward for order in (each, each[::-1])]
    values, start_risks, end_risks = np.zeros(rows.shape), risk(starts), risk(rows)
    for start, start_risk, order in zip(starts, start_risks, orders, strict=False):
        switched = np.argsort(order) <= np.arange(width - 1)[:, None]
        for part in np.array_split(np.arange(n), min(n, 1 + n * width**2 // _CELLS_AT_ONCE)):
            path = np.where(switched, rows[part, None, :], start).reshape(-1, width)
            between = risk(path).reshape(part.size, -1) if width > 1 else np.empty((part.size, 0))
            steps = np.diff(between, prepend=start_risk, append=end_risks[part, None], axis=1)
            values[part[:, None], order] += steps
    return values / len(starts), float(start_risks.mean())


def spread_over(rows: Floats, risk: Risk) -> Floats:
    """`BACKGROUND_ROWS` rows at even steps of risk, which stand for all better than a draw."""
    if len(rows) <= BACKGROUND_ROWS:
        return rows
    rows = rows[:: 1 + len(rows) // 2000]
    middles = (np.arange(BACKGROUND_ROWS) + 0.5) * len(rows) / BACKGROUND_ROWS
    order = np.argsort(risk(rows), kind="stable")
    return np.asarray(rows[order[middles.astype(int)]])
