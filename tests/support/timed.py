"""Made-up patients with a time to an event, whose true risks are known."""

import numpy as np
import pandas as pd

from cohortwise.modeling.algorithms.average import joint_parameters
from cohortwise.modeling.algorithms.catalog import algorithms_of
from cohortwise.modeling.data.dataset import Dataset
from cohortwise.modeling.data.time_to_event import STATUS, FollowUp
from cohortwise.modeling.prediction.specification import ModelSpec, refit
from cohortwise.modeling.settings.study import Study

HORIZON = 5
SETTINGS = {"n_estimators": 60, "max_depth": 2, "learning_rate": 0.1, "C": 0.1}


def patients(n, seed=0, competing=0.1, bent=0.0):
    """Constant hazards, so that each true risk has a closed form. A third are censored early."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, n))
    event = 0.06 * np.exp(0.8 * a + bent * (np.abs(b) - 0.8))
    rival = competing * np.exp(0.6 * b) + 1e-12
    times = random.exponential(1 / np.array([np.full(n, 0.1), event, rival]))
    time, status = times.min(axis=0), times.argmin(axis=0)
    columns = {"a": 50 + 10 * a, "b": b, "noise": noise, "years": time, STATUS: status}
    frame = pd.DataFrame(columns).assign(died=1 * ((status == 1) & (time <= HORIZON)))
    truth = event / (event + rival) * -np.expm1(-HORIZON * (event + rival))
    return Dataset("made up", frame, "died", follow_up=FollowUp("years", HORIZON)), truth


def fitted(name, dataset):
    names = ["penalised_cox", "spline_cox", "xgboost", "average"]
    study = Study(data={"time": "years", "horizon": HORIZON}, comparison={"algorithms": names})
    algorithm = algorithms_of(study, "quick")[name]
    parameters = joint_parameters({each.name: _settings(each) for each in algorithm.members})
    spec = ModelSpec(("a", "b", "noise"), algorithm, parameters or _settings(algorithm))
    model = refit(spec, dataset)
    model.adapter.finish(model.classifiers[0])
    return model


def _settings(algorithm):
    return {key: SETTINGS[key] for key in algorithm.grid}
