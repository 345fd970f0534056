"""A fitted model's SHAP values by predictor, and the explanation that is built from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.adapters.base import ShapValues
from cohortwise.modeling.algorithms.adapters.permutation import BACKGROUND_ROWS, spread_over
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.inputs import Input, as_recorded
from cohortwise.modeling.explanation.crossings import find_crossing
from cohortwise.modeling.explanation.results import Example, Explanation, Importance
from cohortwise.modeling.privacy.patients import least_rows
from cohortwise.modeling.risk_model import RiskModel

_PREDICTIONS_PER_PATIENT = 200  # what explaining may cost, for each patient asked for
_FEWEST_PATIENTS = 30
_MOST_CROSSINGS = 30
_DESCRIPTIONS = {
    "linear": "exact SHAP values: each coefficient times the distance from the training mean",
    "additive": "exact SHAP values: the height of each predictor's curve above its training mean",
    "average": "exact SHAP values: the mean of those of the averaged models",
    "tree": "exact path-dependent TreeSHAP values",
    "permutation": "SHAP values estimated from sampled orders of the predictors, against "
    f"{BACKGROUND_ROWS} training patients spread over the range of risk",
}


@dataclass(frozen=True)
class Explainer:
    """A model with what its patients are compared to: one background for each imputed set."""

    model: RiskModel
    backgrounds: tuple[Floats, ...]

    @classmethod
    def against(cls, model: RiskModel, training: pd.DataFrame) -> "Explainer":
        method = model.adapter.shap_method(model.classifiers[0])
        if method in ("tree", "additive"):
            return cls(model, (np.empty((0, len(model.design.owner))),) * len(model.classifiers))
        if method in ("linear", "average"):
            return cls(model, tuple(map(model.design.average, model.matrices(training))))
        risks = (partial(model.adapter.risk, fit) for fit in model.classifiers)
        return cls(model, tuple(map(spread_over, model.matrices(training), risks)))

    def contributions(self, frame: pd.DataFrame) -> ShapValues:
        """A column for each input, averaged over the imputed sets."""
        model = self.model
        parts = zip(model.classifiers, model.matrices(frame), self.backgrounds, strict=True)
        found = [model.adapter.shap(*part) for part in parts]
        values = model.design.per_input(np.mean([each.values for each in found], axis=0))
        base = float(np.mean([each.base for each in found]))
        return ShapValues(values, base, found[0].scale)

    def sample(self, frame: pd.DataFrame, patients: int, seed: int) -> pd.DataFrame:
        """At most so many rows, and fewer where each is costly to explain."""
        model = self.model
        columns = len(model.design.owner)
        cost = sum(model.adapter.shap_cost(fit, columns) for fit in model.classifiers)
        affordable = int(patients * _PREDICTIONS_PER_PATIENT / max(cost, 1))
        size = min(patients, max(affordable, _FEWEST_PATIENTS))
        return frame.iloc[np.sort(np.random.default_rng(seed).permutation(len(frame))[:size])]

    def importance(self, frame: pd.DataFrame, patients: int, seed: int) -> list[Importance]:
        """A ranking alone needs less precision: one imputed set, and less background."""
        model = self.model
        imputation = replace(model.imputation, chains=model.imputation.chains[:1])
        first = replace(model, imputation=imputation, classifiers=model.classifiers[:1])
        background = self.backgrounds[0]
        thinned = background[2::4] if len(background) == BACKGROUND_ROWS else background
        rough = Explainer(first, (thinned,))
        return ranked(model.names, rough.contributions(rough.sample(frame, patients, seed)).values)

    def examples(self, frame: pd.DataFrame, names: Sequence[str]) -> list[Example]:
        found, recorded = self.contributions(frame), as_recorded(self.model.inputs, frame)
        rows = recorded.astype(object).where(recorded.notna(), None).to_dict("records")
        return [
            Example(
                name,
                values={str(column): value for column, value in row.items()},
                contributions=dict(zip(self.model.names, shap.tolist(), strict=True)),
                base=found.base,
                risk=float(risk),
            )
            for name, row, shap, risk in zip(
                names, rows, found.values, self.model.risk(frame), strict=True
            )
        ]


def ranked(names: Sequence[str], contributions: Floats) -> list[Importance]:
    sizes = np.abs(contributions).mean(axis=0)
    return [
        Importance(names[at], float(sizes[at]), float(sizes[at] / (sizes.sum() or 1)))
        for at in np.argsort(-sizes, kind="stable")
    ]


def explain(
    explainer: Explainer, dataset: Dataset, patients: int, bootstraps: int, seed: int
) -> Explanation:
    """With no bootstraps, changes of sign are not looked for."""
    model, frame = explainer.model, dataset.frame
    sample = explainer.sample(frame, patients, seed)
    found, recorded = explainer.contributions(sample), as_recorded(model.inputs, sample)
    contributions = pd.DataFrame(found.values, sample.index, model.names)
    importance = ranked(model.names, found.values)
    numeric = {item.name for item in model.inputs if item.kind == "numeric"}
    leading = [each.column for each in importance if each.column in numeric and each.mean_abs]
    whose = pd.factorize(dataset.patient_ids.loc[sample.index])[0]
    crossings = (
        find_crossing(
            name, recorded[name].to_numpy(), contributions[name].to_numpy(), whose, bootstraps, seed
        )
        for name in leading[: _MOST_CROSSINGS if bootstraps else 0]
    )
    by_risk = frame.iloc[np.argsort(model.risk(frame), kind="stable")]
    profiles = _profiles(model.inputs, by_risk, 2 * least_rows(dataset.patients))
    real = by_risk.iloc[[len(frame) // 20, len(frame) // 2, -1 - len(frame) // 20]]
    sets, method = len(model.classifiers), model.adapter.shap_method(model.classifiers[0])
    return Explanation(
        scale=found.scale,
        method=method,
        description=f"{_DESCRIPTIONS[method]}, on the {found.scale} scale"
        + ", each cause's weighted by its effect on the risk" * (model.hazard_shares is not None)
        + (f", averaged over {sets} imputed sets" if sets > 1 else ""),
        base=found.base,
        n=len(sample),
        importance=importance,
        crossings=[crossing for crossing in crossings if crossing],
        profiles=explainer.examples(profiles, list(profiles.index)),
        inputs=recorded,
        contributions=contributions,
        patients=explainer.examples(real, ["Low risk", "Middling risk", "High risk"]),
    )


def _profiles(inputs: Sequence[Input], by_risk: pd.DataFrame, fewest: int) -> pd.DataFrame:
    """Made-up patients, typical of the lowest, middle and highest fifths of risk."""
    recorded, n = as_recorded(inputs, by_risk), len(by_risk)
    size = max(n // 5, fewest)
    groups = {"Typical patient": recorded}
    if n >= 3 * size:
        groups = {
            "Typical low-risk patient": recorded.iloc[:size],
            "Typical patient": recorded.iloc[(n - size) // 2 :][:size],
            "Typical high-risk patient": recorded.iloc[-size:],
        }
    typical = {
        name: {item.name: _typical(item, rows[item.name], fewest) for item in inputs}
        for name, rows in groups.items()
    }
    return pd.DataFrame.from_dict(typical, orient="index")


def _typical(item: Input, values: pd.Series, fewest: int) -> float | str:
    too_few = values.count() < fewest
    if item.categories:
        return item.categories[0] if too_few else str(values.mode().iloc[0])
    known = np.sort(values.to_numpy())[: values.count()]
    # Rounded, since a median is one patient's value.
    return float(f"{item.typical if too_few else known[(len(known) - 1) // 2]:.3g}")
