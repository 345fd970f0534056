"""The equation of a logistic model, and the odds ratios of a separate regression."""

import numpy as np
import pandas as pd

from cohortwise.modeling.association.odds_ratios import FEWEST_IN_CELL
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.development import OddsRatios
from cohortwise.reporting.document import Block, Paragraph, Table
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.wording import amount, decimals_for, fixed, interval, p_value

_DECIMALS_OF_LOG_ODDS = 4
_MOST_WRITTEN_OUT = 16  # terms


def equation_in_words(equation: pd.DataFrame | None, names: Names) -> str:
    if equation is None:
        return "This algorithm has no equation. The saved model gives a patient's risk."
    link = see("Table logistic_model", "Figure nomogram")
    text = f"A patient's risk is 1 / (1 + exp(−LP)){link}, where the linear predictor LP"
    if len(equation) > _MOST_WRITTEN_OUT:
        return f"{text} is the intercept plus each coefficient times its predictor's value."
    (*_, intercept), *terms = _terms(equation, names)
    for predictor, term, coefficient in terms:
        sign, size = ("−", coefficient[1:]) if coefficient[0] == "−" else ("+", coefficient)
        what = f"× {uncapitalised(names.with_unit(predictor))}"
        if names.inputs[predictor].levels:
            what = f"(if {uncapitalised(term.rpartition(' against ')[0] or term)})"
        intercept += f" {sign}\u00a0{size} {what}"
    return f"{text} = {intercept}."


def equation_table(equation: pd.DataFrame | None, names: Names) -> list[Table]:
    if equation is None:
        return []
    table = Table(
        "logistic_model",
        "The equation of the model that was validated.",
        ["Term", "Unit", "Coefficient"],
        [[term, names.unit(name), value] for name, term, value in _terms(equation, names)],
        note="The risk is 1 / (1 + exp(−LP)), where LP is the intercept plus each coefficient "
        "times its value. A yes, or the category named first, counts as 1. Missing values are "
        "first imputed as in the Methods. The coefficients are fitted to predict, and are not "
        "estimates of effects.",
        text_columns=2,
    )
    return [table]


def odds_ratio_blocks(found: OddsRatios, names: Names) -> list[Block]:
    if found.withheld:
        why = "After selection, only the test set can give them. " * found.in_test_set
        return [Paragraph(why + found.withheld, "No odds ratios are given.")]
    return [_odds_ratios(found, names)]


def _terms(equation: pd.DataFrame, names: Names) -> list[tuple[str, str, str]]:
    terms = []
    for predictor, term, coefficient in equation.to_numpy():
        item = names.inputs.get(predictor)
        # A large value, such as a year, multiplies the error of rounding.
        size = max(map(abs, item.usual)) if item and item.kind == "numeric" else 1
        decimals = _DECIMALS_OF_LOG_ODDS + int(np.log10(max(size, 1)))
        terms.append((predictor, term, fixed(coefficient, decimals)))
    return terms


def _odds_ratios(found: OddsRatios, names: Names) -> Table:
    rows = []
    for _, row in found.table.iloc[1:].iterrows():
        item = names.inputs[row["predictor"]]
        per = _step(item)
        step = amount(per, item.unit) if item.kind == "numeric" else ""
        if np.isnan(row["p"]):
            rows.append([row["term"], step, "not estimable", ""])
            continue
        ratio, low, high = row[["odds_ratio", "ci_low", "ci_high"]].to_numpy(dtype=float) ** per
        decimals = max(2, decimals_for(ratio, 2))
        rows.append([row["term"], step, interval(ratio, low, high, decimals), p_value(row["p"])])
    where = " in the test set" * found.in_test_set
    return Table(
        "odds_ratios",
        f"Odds ratios of the model's predictors{where}, each adjusted for the others.",
        ["Term", "Per", "Odds ratio (95% CI)", "p"],
        rows,
        note="They come from a separate, unpenalised logistic regression, which gives none of the "
        "risks in this report. They show association, and not cause."
        + (
            f" A term is not estimable if it repeats others, or if under {FEWEST_IN_CELL} patients "
            "on one side of it had one of the outcomes."
        )
        * bool(found.table["p"].isna().any()),
        text_columns=2,
    )


def _step(item: Input) -> float:
    """A power of ten that is about a tenth of the usual range."""
    if item.kind != "numeric" or item.usual[1] <= item.usual[0]:
        return 1.0
    per = float(10.0 ** np.floor(np.log10((item.usual[1] - item.usual[0]) / 4)))
    is_whole = all(float(each).is_integer() for each in (item.low, item.typical, item.high))
    return max(per, 1.0) if is_whole else per
