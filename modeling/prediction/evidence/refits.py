"""Refitting the chosen model on changed data, under the study's own split."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.set_names import DEVELOPMENT, INTERNAL
from cohortwise.modeling.data.splitting import Split
from cohortwise.modeling.explanation.explain import Explainer
from cohortwise.modeling.explanation.results import Importance
from cohortwise.modeling.prediction.development import Development
from cohortwise.modeling.prediction.specification import (
    ModelSpec,
    eligible,
    for_external,
    held_out_risks,
    refit,
)
from cohortwise.modeling.risk_model import RiskModel
from cohortwise.modeling.validation.groups import scored_rows

Sets = Mapping[str, Dataset]

_FEWEST_OF_EACH_OUTCOME = 5


@dataclass(frozen=True)
class Refit:
    """The chosen model, fitted again.

    `scored` has, for `INTERNAL` and each external set, the column risk. Where the
    internal risks are out of fold, `apparent_auc` is that of one fit to all the rows.
    """

    n_train: int
    scored: Mapping[str, pd.DataFrame]
    importance: list[Importance]
    apparent_auc: float


def sets_of(development: Development) -> dict[str, Dataset]:
    external = {name: scored.dataset for name, scored in development.external.items()}
    return {DEVELOPMENT: development.dataset, **external}


@contextmanager
def refitting(spec: ModelSpec, training: Dataset) -> Iterator[None]:
    """A side analysis whose patients cannot be fitted is refused, and does not end the study."""
    if eligible(spec, training).observed.fewest < _FEWEST_OF_EACH_OUTCOME:
        raise CohortwiseError(
            f"A refit needs {_FEWEST_OF_EACH_OUTCOME} or more training patients with each outcome."
        )
    try:
        yield
    except ValueError as error:
        raise CohortwiseError(f"The model could not be refitted: {error}") from error


def refit_and_validate(
    spec: ModelSpec, sets: Sets, split: Split, explained: int, model: RiskModel | None = None
) -> Refit:
    """Fit again and score every set.

    `explained` is how many patients the SHAP ranking may use; 0 for none. `model` is the
    specification already fitted to the training rows, where that is at hand.
    """
    dataset = sets[DEVELOPMENT]
    if absent := [name for name in spec.columns if name not in dataset.frame]:
        raise CohortwiseError(f"{dataset.name} has no column {', '.join(absent)}.")
    if split.test_fraction:
        training, judged = (dataset.take(rows) for rows in split.pairs(dataset)[0])
    else:
        training = judged = dataset
    if not len(judged := eligible(spec, judged)):
        raise CohortwiseError("No patient is left to judge.")
    with refitting(spec, training):
        model = model or refit(spec, training)
        risk = None if split.test_fraction else held_out_risks(spec, dataset, split)
    if risk is None:
        scored, apparent = {INTERNAL: _scored(model, judged)}, math.nan
    else:
        scored = {INTERNAL: risk.to_frame("risk")}
        apparent = judged.observed.auc(model.risk(judged.frame))
    for name, external in sets.items():
        if name != DEVELOPMENT and _has_all(external, model.names):
            scorer = for_external(model, spec, external)
            scored[name] = _scored(scorer, eligible(spec, external))
    importance = []
    if explained:
        explainer = Explainer.against(model, eligible(spec, training).frame)
        importance = explainer.importance(judged.frame, explained, spec.seed)
    return Refit(model.training_rows, scored, importance, apparent)


def paired(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that both have, in the same order."""
    shared = first.index.intersection(second.index, sort=False)
    return first.loc[shared], second.loc[shared]


def has_both_outcomes(sets: Sets, name: str, scored: pd.DataFrame) -> bool:
    return scored_rows(sets, name, scored).dataset.observed.fewest >= 2


def _has_all(dataset: Dataset, names: Sequence[str]) -> bool:
    """A predictor that a set lacks is never imputed whole: the set is not scored."""
    return all(name in dataset.frame and dataset.frame[name].notna().any() for name in names)


def _scored(model: RiskModel, dataset: Dataset) -> pd.DataFrame:
    return pd.DataFrame({"risk": model.risk(dataset.frame)}, dataset.frame.index)
