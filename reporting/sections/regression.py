"""The equation of a regression, and the odds or hazard ratios of a separate one."""

import numpy as np
import pandas as pd

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.inference.regression import FEWEST_IN_CELL
from cohortwise.modeling.prediction.development import Development, OddsRatios
from cohortwise.modeling.statistics.calibration import risk_from_log_hazard
from cohortwise.reporting.document import Block, Paragraph, Table
from cohortwise.reporting.inline import see
from cohortwise.reporting.names import Names, uncapitalised
from cohortwise.reporting.wording import (
    amount,
    capitalised,
    decimals_for,
    fixed,
    interval,
    p_value,
    significant,
)

_DECIMALS_OF_LOG_ODDS = 4
_MOST_WRITTEN_OUT, _MOST_PRINTED = 16, 100  # terms
_STRETCHES = (
    "A term from a to b counts as 0 below a, as the value minus a between them, and as b − a "
    "above b. "
)


def equation_in_words(equation: pd.DataFrame | None, names: Names) -> str:
    if equation is None:
        return "This algorithm has no equation. The saved model gives a patient's risk."
    link = see(f"Table {equation_name(names)}", "Figure nomogram", "Table hazard_shares")
    if "competing" in equation:
        return f"The model has an equation for the event and one for the competing event{link}."
    text = f"A patient's risk is {_risk(names)}{link}, where the linear predictor LP"
    if len(equation) > _MOST_WRITTEN_OUT or "low" in equation:
        text += " is the intercept plus each coefficient times its term's value. "
        return (text + _STRETCHES * ("low" in equation)).strip()
    (*_, intercept), *terms = _terms(equation, names)
    for predictor, term, coefficient in terms:
        sign, size = ("−", coefficient[1:]) if coefficient[0] == "−" else ("+", coefficient)
        what = f"× {uncapitalised(names.with_unit(predictor))}"
        if names.inputs[predictor].levels:
            what = f"(if {uncapitalised(term.rpartition(' against ')[0] or term)})"
        intercept += f" {sign}\u00a0{size} {what}"
    return f"{text} = {intercept}.{_baseline(equation, names)}"


def equation_name(names: Names) -> str:
    return "cox_model" if names.follow_up else "logistic_model"


def equation_tables(development: Development, names: Names) -> list[Table]:
    if (equation := development.equation) is None:
        return []
    shares, columns = development.hazard_shares, ["Coefficient"]
    how = f"The risk is {_risk(names)}, where LP is"
    if shares is not None:
        columns = ["For the event", "For the competing event"]
        how = "Each cause's cumulative hazard is exp(LP), where LP is"
    table = Table(
        equation_name(names),
        "The equation of the model that was validated.",
        ["Term", "Unit", *columns],
        [[term, names.unit(name), *values] for name, term, *values in _terms(equation, names)],
        note=f"{how} the intercept plus each coefficient times its value."
        f"{_baseline(equation, names)} A yes, or the category named first, counts as 1. "
        f"{_STRETCHES * ('low' in equation)}Missing values are first imputed as in the Methods. "
        "The coefficients are fitted to predict, and are not estimates of effects.",
        text_columns=2,
        in_full=len(equation) <= _MOST_PRINTED,
    )
    return [table] if shares is None else [table, _hazard_shares(shares)]


def odds_ratio_blocks(found: OddsRatios, names: Names) -> list[Block]:
    if found.withheld:
        why = "After selection, only the test set can give them. " * found.in_test_set
        return [Paragraph(why + found.withheld, f"No {names.ratio}s are given.")]
    return [_odds_ratios(found, names)]


def _risk(names: Names) -> str:
    return "1 − exp(−exp(LP))" if names.follow_up else "1 / (1 + exp(−LP))"


def _baseline(equation: pd.DataFrame, names: Names) -> str:
    if not names.follow_up or "competing" in equation:
        return ""
    risk = float(risk_from_log_hazard(equation["coefficient"].iloc[0]))
    return (
        " The intercept is the log of the baseline hazard: with every term at 0, the risk by "
        f"{names.follow_up.span} is {significant(100 * risk, 4)}%."
    )


def _hazard_shares(shares: pd.DataFrame) -> Table:
    rows = enumerate(shares.to_numpy(), 1)
    return Table(
        "hazard_shares",
        "Each cause's share of its cumulative hazard, in successive intervals of follow-up.",
        ["Interval", "Event", "Competing event"],
        [[str(number), *(fixed(share, 4) for share in each)] for number, each in rows],
        note="Begin with S = 1. In each interval, let a and b be each cause's exp(LP) times its "
        "share. Add S × (1 − exp(−a − b)) × a / (a + b) to the risk, and multiply S by "
        "exp(−a − b). Each interval holds several events of both causes.",
    )


def _terms(equation: pd.DataFrame, names: Names) -> list[tuple[str, ...]]:
    """Each predictor and term, with its coefficient for each cause."""
    terms = []
    columns = equation.filter(["predictor", "term", "coefficient", "competing"])
    for predictor, term, *coefficients in columns.to_numpy():
        item = names.inputs.get(predictor)
        # A large value, such as a year, multiplies the error of rounding.
        size = max(map(abs, item.usual)) if item and item.kind == "numeric" else 1
        decimals = _DECIMALS_OF_LOG_ODDS + int(np.log10(max(size, 1)))
        terms.append((predictor, term, *(fixed(each, decimals) for each in coefficients)))
    return terms


def _odds_ratios(found: OddsRatios, names: Names) -> Table:
    rows, column = [], names.ratio.replace(" ", "_")
    kind = "cause-specific " * bool(names.follow_up and names.follow_up.competing_label)
    for _, row in found.table[found.table["predictor"] != ""].iterrows():
        item = names.inputs[row["predictor"]]
        per = _step(item)
        step = amount(per, item.unit) if item.kind == "numeric" else ""
        if np.isnan(row["p"]):
            rows.append([row["term"], step, "not estimable", ""])
            continue
        ratio, low, high = row[[column, "ci_low", "ci_high"]].to_numpy(dtype=float) ** per
        decimals = max(2, decimals_for(ratio, 2))
        rows.append([row["term"], step, interval(ratio, low, high, decimals), p_value(row["p"])])
    where = " in the test set" * found.in_test_set
    return Table(
        f"{column}s",
        f"{capitalised(kind + names.ratio)}s of the model's predictors{where}, each adjusted "
        "for the others.",
        ["Term", "Per", f"{capitalised(names.ratio)} (95% CI)", "p"],
        rows,
        note=f"They come from a separate, unpenalised {names.regression}, which gives none of "
        "the risks in this report. They show association, and not cause."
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
