"""A user's columns that are known only when a stay or its follow-up has ended.

They make a model look better without giving the whole outcome away.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats, Ints, Mask
from cohortwise.modeling.checks.candidates import allowing, excluding, matching
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.identifiers import words_of
from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.privacy.patients import one_row_each
from cohortwise.modeling.statistics.discrimination import Ranking

_TELLING_SHARE, _TELLING_RATIO, _BY_CHANCE = 0.1, 50, 1e-6
_SAME_ORDER, _FEWEST_TIMES = 0.95, 10
_LENGTH_OF_STAY = re.compile(r"\b(los|length ?of ?(\w+ )?stay)\b")
_OF_A_STAY = re.compile(
    r"\b(in ?)?(hosp(ital)?|icu|inpatient) ?(death|dead|died|mort\w*|expire\w*|days?|hours?|stay)\b"
    r"|\b(death|dead|died|mortality|days?|hours?) in (hosp(ital)?|icu)\b"
)
_EARLIER = re.compile(r"\b(pre(op\w*|icu|admission|v|vious)?|prior|before)\b")
_DISCHARGE = re.compile(r"\b(pre)?discharged?\b")
_EARLIER_DISCHARGE = re.compile(r"\b(prev|previous|prior|since( last)?) (?!to )(\w+ )?discharge")
_BODILY = re.compile(
    r"\b(nipple|breast|vaginal?|cervical|urethral|penile|genital|rectal|anal|nasal|nose|ears?|eyes?"
    r"|ocular|conjunctival|wound|umbilical|purulent|bloody|watery|mucous|serous|abnormal"
    r"|epileptiform|epileptic|periodic)\b"
)
_UNIT = r"(time|days?|weeks?|months?|mos?|years?|yrs?)"
_END = r"(event|death|relapse|recurrence|progression|failure|outcome|censor\w*|last \w+)"
_FOLLOW_UP = re.compile(
    rf"((length|duration|{_UNIT}) (of )?)?follow ?up( ?({_UNIT}|length|duration))*|len ?fol"
    rf"|(fu|surv|survival|os|pfs|dfs|rfs|efs|{_END})( ?{_UNIT})+|{_UNIT} ?(to|until) ?{_END}.*"
)
_DURATION = re.compile(rf"[a-z]?{_UNIT}( {_UNIT})?|t|tte|os|pfs|dfs|rfs|survival|duration")


def known_at_the_end(candidates: Sequence[Input], allow: Sequence[str]) -> list[str]:
    """Those named for the stay's length, or for discharge from it."""
    return [item.name for item in _doubted(candidates, allow) if _is_late(words_of(item.name))]


def like_follow_up(
    candidates: Sequence[Input], training: Dataset, allow: Sequence[str]
) -> list[str]:
    return [
        item.name
        for item in _doubted(candidates, allow)
        if item.kind == "numeric"
        and _is_follow_up(words_of(item.name), item.codes(training.frame[item.name]), training)
    ]


def refuse_follow_up(candidates: Sequence[Input], training: Dataset, allow: Sequence[str]) -> None:
    if names := like_follow_up(candidates, training, allow):
        raise CohortwiseError(
            f"In {training.name}, {', '.join(names)} looks like the time until {training.outcome} "
            "or the end of follow-up, which is not known when a prediction is made. Add "
            f"{excluding(names)}. If it is truly known in time, add {allowing(names)}."
        )


def named_as_late(name: str) -> bool:
    words = words_of(name)
    return _is_late(words) or bool(_FOLLOW_UP.fullmatch(words))


def refuse_one_sided(candidates: Sequence[Input], training: Dataset, allow: Sequence[str]) -> None:
    """Stop at a column that is filled, or empty, for one outcome alone, as a cause of death is."""
    sample = training.take(one_row_each(training.patients))
    found = {
        item.name: sign
        for item in _doubted(candidates, allow)
        if (sign := _one_sided(np.isnan(item.codes(sample.frame[item.name])), sample.y))
    }
    if found:
        signs = "; ".join(f"{name} is {sign}" for name, sign in found.items())
        raise CohortwiseError(
            f"In {training.name}, whether a column has a value gives {training.outcome} away: "
            f"{signs}. If it was recorded after the outcome or because of it, add "
            f"{excluding(found)}. If it is truly known in time, add {allowing(found)}."
        )


def _one_sided(gaps: Mask, y: Ints) -> str | None:
    for state, rows in (("filled", ~gaps), ("empty", gaps)):
        for side, group in (("with", y == 1), ("without", y == 0)):
            here, there = int(rows[group].sum()), int(rows[~group].sum())
            size, rest = int(group.sum()), int((~group).sum())
            if here < _TELLING_SHARE * size or there * size * _TELLING_RATIO > here * rest:
                continue
            if hypergeom.sf(here - 1, len(y), size, here + there) < _BY_CHANCE:
                return (
                    f"{state} for {here:,} of {size:,} patients {side} the event and {there:,} of "
                    f"the other {rest:,}"
                )
    return None


def _doubted(candidates: Sequence[Input], allow: Sequence[str]) -> list[Input]:
    allowed = matching(allow, [item.name for item in candidates])
    return [item for item in candidates if not item.known and item.name not in allowed]


def is_about_a_stay(name: str) -> bool:
    """Whether an outcome or a time is named as if follow-up ends at discharge."""
    return bool(_OF_A_STAY.search(words := words_of(name)) or _is_late(words))


def _is_late(words: str) -> bool:
    if _LENGTH_OF_STAY.search(words):
        return not _EARLIER.search(words)
    is_exempt = _BODILY.search(words) or _EARLIER_DISCHARGE.search(words)
    return bool(_DISCHARGE.search(words)) and not is_exempt


def _is_follow_up(words: str, values: Floats, training: Dataset) -> bool:
    """By its name; by a duration's name, if an event shortens it; or by its shape alone."""
    if _FOLLOW_UP.fullmatch(words) or _follows_the_time(values, training):
        return True
    known = ~np.isnan(values)
    values, y = values[known], training.y[known]
    if len(np.unique(y)) < 2 or values.min() < 0:
        return False
    is_duration = bool(_DURATION.fullmatch(words))
    if not is_duration and not _looks_censored(values[y == 1], values[y == 0]):
        return False
    auc, se = Ranking(y, -values).auc_and_se()
    return auc > (max(0.6, 0.5 + 2 * se) if is_duration else 0.8)


def _follows_the_time(values: Floats, training: Dataset) -> bool:
    """Among those with the event, since a year of entry may settle when the others are censored."""
    if not training.follow_up:
        return False
    both = pd.DataFrame({"value": values, "time": training.frame[training.follow_up.time]})
    ranks = both[training.y == 1].corr("spearman", min_periods=_FEWEST_TIMES)
    return bool(abs(ranks.to_numpy()[0, 1]) > _SAME_ORDER)


def _looks_censored(events: Floats, others: Floats) -> bool:
    """Events come from the very start, while the others pile up where follow-up ends."""
    first, median, last = np.quantile(others, [0.01, 0.5, 0.99])
    piled = last - median <= 0.35 * max(median - first, 0.5 * median)
    early = np.quantile(events, 0.1) < 0.15 * median
    # A score of function, such as Barthel's, has this shape too, but few values.
    return bool(piled and early and len(np.unique(events)) > max(25, min(len(events) / 2, 100)))
