"""Classifiers in formats that hold no code: each library's own, plain numbers, or skops."""

import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.explanation.values import method_for

Format = Literal["logistic", "LightGBM", "RandomForest", "XGBoost", "CatBoost", "skops"]

SUFFIXES: dict[Format, str] = {
    "logistic": "json",
    "LightGBM": "txt",
    "RandomForest": "txt",
    "XGBoost": "ubj",
    "CatBoost": "cbm",
    "skops": "skops",
}

# Beside scikit-learn's public estimators and NumPy's arrays, which skops itself trusts.
_TRUSTED = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.loss.HalfBinomialLoss",
]


@dataclass(frozen=True)
class LinearClassifier:
    """A fitted logistic regression that needs no scikit-learn, whose import would be most of the
    cost of one patient's risk."""

    coef_: Floats
    intercept_: Floats

    def predict_proba(self, x: Floats) -> Floats:
        risk = expit(x @ self.coef_.T + self.intercept_)
        return np.hstack([1 - risk, risk])


def format_of(classifier: Any) -> Format:
    kind = type(classifier)
    if method_for(classifier) == "linear":
        return "logistic"
    if kind.__module__.startswith("cohortwise."):
        return next(name for name in SUFFIXES if name == kind.__name__)
    return "skops"


def can_be_saved(classifier: Any) -> bool:
    """A user's own classifier may be made of types that loading would refuse."""
    if format_of(classifier) != "skops":
        return True
    from skops.io import dumps, get_untrusted_types
    from skops.io.exceptions import UnsupportedTypeException

    try:
        return set(get_untrusted_types(data=dumps(classifier))) <= set(_TRUSTED)
    except (UnsupportedTypeException, TypeError):
        return False


def to_bytes(classifier: Any) -> bytes:
    match format_of(classifier):
        case "logistic":
            terms = {"intercept": classifier.intercept_[0], "slopes": classifier.coef_[0].tolist()}
            return json.dumps(terms).encode()
        case "LightGBM" | "RandomForest":
            return str(classifier.booster_.model_to_string()).encode()
        case "XGBoost":
            return bytes(classifier.booster_.save_raw("ubj"))
        case "CatBoost":
            with TemporaryDirectory() as folder:
                classifier.booster_.save_model(f"{folder}/model")
                return Path(folder, "model").read_bytes()
        case "skops":
            from skops.io import dumps

            return bytes(dumps(classifier))


def from_bytes(stored: bytes, form: Format) -> Any:
    if form == "logistic":
        terms = json.loads(stored)
        return LinearClassifier(np.array([terms["slopes"]]), np.array([terms["intercept"]]))
    if form == "skops":
        return _from_skops(stored)
    from cohortwise.modeling.algorithms import boosters

    classifier = getattr(boosters, form)()
    classifier.booster_ = _booster(stored, form)
    return classifier


def _booster(stored: bytes, form: Format) -> Any:
    if form == "XGBoost":
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(stored))
    if form == "CatBoost":
        import catboost

        return catboost.CatBoostClassifier().load_model(blob=stored)
    import lightgbm

    return lightgbm.Booster(model_str=stored.decode())


def _from_skops(stored: bytes) -> Any:
    from skops.io import loads
    from skops.io.exceptions import UntrustedTypesFoundException

    try:
        return loads(stored, trusted=_TRUSTED)
    except UntrustedTypesFoundException:
        raise CohortwiseError(
            "The model holds types that cohortwise never saves, and that could run code. It was "
            "not loaded. Ask its author to save it again with cohortwise."
        ) from None
