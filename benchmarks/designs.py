"""Made-up populations, and each statistic's true value in them, worked out from their risks."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, ndtr

from cohortwise.modeling.data.dataset import Dataset

_SHARED_BY_ROWS = 0.8  # of the variance of a patient's predictors, and of their luck
_POPULATION = 40_000


@dataclass(frozen=True)
class Design:
    """`rows` is the mean for a patient. Sites' intercepts have the SD `spread`, their slopes
    the SD `tilt`, and the logs of their sizes the SD `uneven`.
    `signal` is the SD of the true log odds."""

    patients: int
    rows: float = 1.0
    sites: int = 1
    spread: float = 0.0
    tilt: float = 0.0
    uneven: float = 0.0
    intercept: float = -1.5
    signal: float = 1.2
    missing: float = 0.0
    noise_columns: int = 2

    @property
    def predictors(self) -> list[str]:
        return ["score", "marker", "female", *(f"noise{n}" for n in range(self.noise_columns))]

    def draw(self, random: np.random.Generator, name: str = "set") -> Dataset:
        repeats = random.geometric(1 / self.rows, self.patients)
        patient = np.repeat(np.arange(self.patients), repeats)

        def normal() -> np.ndarray:
            shared, own = random.normal(size=self.patients), random.normal(size=patient.size)
            return _SHARED_BY_ROWS**0.5 * shared[patient] + (1 - _SHARED_BY_ROWS) ** 0.5 * own

        shares = random.lognormal(0, self.uneven, self.sites)
        site = random.choice(self.sites, self.patients, p=shares / shares.sum())[patient]
        frame = pd.DataFrame({column: normal() for column in self.predictors})
        frame["female"] = random.integers(2, size=self.patients)[patient] * 1.0
        frame["log_odds"] = self.intercept + self.signal * (0.8 * frame.score + 0.6 * frame.marker)
        frame["shift"] = random.normal(0, self.spread, self.sites)[site]
        frame["tilt"] = random.normal(0, self.tilt, self.sites)[site] if self.tilt else 0.0
        frame["true_risk"] = self.at_site(frame.log_odds, frame["shift"], frame.tilt)
        frame["died"] = (ndtr(normal()) < frame.true_risk).astype(int)
        frame["marker"] = frame.marker.mask(random.random(patient.size) < self.missing)
        frame["patient"], frame["site"] = [f"{name} {n}" for n in patient], site.astype(str)
        frame["year"] = random.integers(2016, 2020, self.patients)[patient].astype(str)
        return Dataset(name, frame, "died", "patient", "site" if self.sites > 1 else None, "year")

    def at_site(self, log_odds: ArrayLike, shift: ArrayLike, tilt: ArrayLike) -> np.ndarray:
        return np.asarray(expit(log_odds + shift + tilt * (log_odds - self.intercept)))

    def over_sites(self, log_odds: np.ndarray) -> np.ndarray:
        """The true risk of a patient whose site is not known."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(15)
        spread = np.hypot(self.spread, self.tilt * (log_odds - self.intercept))
        return expit(log_odds[:, None] + spread[:, None] * nodes) @ weights / weights.sum()


@cache
def population(design: Design) -> pd.DataFrame:
    frame = replace(design, patients=_POPULATION, rows=1).draw(np.random.default_rng(99)).frame
    return frame.assign(true_risk=design.over_sites(frame.log_odds.to_numpy()))


def true_values(true: np.ndarray, risk: np.ndarray, threshold: float = 0.2) -> dict[str, float]:
    """Each statistic of `risk`, among patients whose true risks are `true`."""
    events, others = _from_the_top(true, risk)
    found, flagged = np.cumsum(events), risk >= threshold
    tp, fp = true[flagged].sum(), (1 - true[flagged]).sum()
    fn, tn = true.sum() - tp, (1 - true).sum() - fp
    log_odds, ones = np.log(risk / (1 - risk)), np.ones(len(risk))
    intercept, slope = _logistic(true, np.array([ones, log_odds]), 0)
    return {
        "auc": true_auc(true, risk),
        "average_precision": events @ (found / np.cumsum(events + others)) / events.sum(),
        "brier": np.mean(true * (1 - risk) ** 2 + (1 - true) * risk**2),
        "calibration_in_the_large": _logistic(true, ones[None], log_odds)[0],
        "calibration_intercept": intercept,
        "calibration_slope": slope,
        "expected_over_observed": risk.sum() / true.sum(),
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "ppv": tp / (tp + fp) if flagged.any() else np.nan,
        "npv": tn / (tn + fn) if not flagged.all() else np.nan,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "accuracy": (tp + tn) / len(risk),
        "net_benefit": (tp - fp * threshold / (1 - threshold)) / len(risk),
    }


def true_auc(true: np.ndarray, risk: np.ndarray) -> float:
    events, others = _from_the_top(true, risk)
    return others @ (np.cumsum(events) - events / 2) / events.sum() / others.sum()


def _from_the_top(true: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The expected numbers with and without the event at each risk, the highest first."""
    _, place = np.unique(-risk, return_inverse=True)
    return np.bincount(place, true), np.bincount(place, 1 - true)


def _logistic(true: np.ndarray, terms: np.ndarray, offset: np.ndarray | float) -> np.ndarray:
    coefficients = np.zeros(len(terms))
    for _ in range(6):
        risk = expit(coefficients @ terms + offset)
        information = terms * (risk * (1 - risk)) @ terms.T
        coefficients += np.linalg.lstsq(information, terms @ (true - risk))[0]
    return coefficients
