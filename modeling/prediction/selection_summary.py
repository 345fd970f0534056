"""A choice of predictors, in the named tables that a report draws."""

from collections.abc import Sequence

import pandas as pd

from cohortwise.modeling.data.inputs import Input
from cohortwise.modeling.prediction.development import BorutaRun, PenaltyPath, Selection
from cohortwise.modeling.selection.boruta import BorutaSelector
from cohortwise.modeling.selection.penalised import PenalisedSelector
from cohortwise.modeling.selection.protocol import STABILITY, Choice


def summarise(choice: Choice, candidates: Sequence[Input]) -> Selection:
    names = pd.Index([item.name for item in candidates])
    selectors = choice.selectors
    methods = [name for name in selectors if name != STABILITY]
    ranks = None
    if choice.ranks is not None:
        ranks = pd.DataFrame(choice.ranks.T, names, methods).assign(borda=choice.points)
    pruned = [(names[a], names[b], r) for a, b, r in choice.pruned or ()]
    curves = [curve.assign(algorithm=name) for name, curve in choice.curves.items()]
    return Selection(
        selected=tuple(names[choice.kept]),
        steps=tuple(choice.steps),
        chosen_by={} if ranks is None else {m: tuple(ranks[m].dropna().index) for m in methods},
        ranks=None if ranks is None else ranks.sort_values("borda", ascending=False, kind="stable"),
        paths={
            name: _path(each, candidates)
            for name, each in selectors.items()
            if isinstance(each, PenalisedSelector)
        },
        boruta=_boruta(selectors["boruta"], list(names)) if "boruta" in selectors else None,
        stability=(
            pd.Series(selectors[STABILITY].frequencies_, names) if STABILITY in selectors else None
        ),
        pruned=pd.DataFrame(pruned, columns=["dropped", "kept", "correlation"]) if pruned else None,
        votes=None if choice.votes is None else _votes(choice.votes, choice, names),
        reduction=pd.concat(curves, ignore_index=True) if curves else None,
    )


def _path(selector: PenalisedSelector, candidates: Sequence[Input]) -> PenaltyPath:
    penalties = pd.Index(selector.penalties_, name="penalty")
    return PenaltyPath(
        l1_ratio=selector.l1_ratio_,
        coefficients=pd.DataFrame(selector.path_, penalties, selector.design_.terms(candidates)),
        deviance=pd.DataFrame({"mean": selector.deviance_, "se": selector.deviance_se_}, penalties),
        penalty_min=selector.penalty_min_,
        penalty_1se=selector.penalty_1se_,
    )


def _boruta(selector: BorutaSelector, names: list[str]) -> BorutaRun:
    return BorutaRun(
        history=pd.DataFrame(selector.history_, columns=names),
        shadows=pd.DataFrame(selector.shadows_, columns=["min", "mean", "max"]),
        decisions=pd.Series(selector.decisions_, names),
    )


def _votes(votes: pd.DataFrame, choice: Choice, names: "pd.Index[str]") -> pd.DataFrame:
    columns = votes.index.to_numpy()
    table = votes.assign(kept=choice.kept[columns]).set_axis(names[columns])
    return table.sort_values(["votes", "kept"], ascending=False)
