"""Random draws and arithmetic that the whole generator shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator
Key = TypeVar("Key")


def stream(seed: int, name: str, number: int = 0) -> Rng:
    """A generator of its own for each part, so that changing one part leaves the others alone."""
    return np.random.default_rng([seed, crc32(name.encode()), number])


def logistic(logit: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-logit)))


def chance(rng: Rng, probability: float | Array, size: int) -> Array:
    return rng.random(size) < probability


def pick(rng: Rng, weights: Mapping[Key, float], size: int) -> Array:
    shares = np.array(list(weights.values()), dtype=float)
    return np.array(list(weights))[rng.choice(len(shares), size, p=shares / shares.sum())]


@dataclass(frozen=True)
class Spread:
    """A normal distribution, or a log-normal one whose `width` is that of the logarithm."""

    median: float
    width: float
    decimals: int
    skewed: bool = False

    def value(self, z: Array) -> Array:
        """The value `z` standard deviations from the median, rounded as it would be reported."""
        step = self.width * z
        exact = self.median * np.exp(step) if self.skewed else self.median + step
        return np.round(exact, self.decimals)

    def z(self, value: Array) -> Array:
        if not self.skewed:
            return np.asarray((value - self.median) / self.width)
        least_reported = 10.0**-self.decimals
        return np.asarray(np.log(np.maximum(value, least_reported) / self.median) / self.width)

    def term(self, coefficient: float) -> dict[str, float]:
        """How a model's term in this quantity is published beside the data."""
        return {
            "coefficient": coefficient,
            "centre": self.median,
            "scale": self.width,
            "log": self.skewed,
        }


def normal(median: float, sd: float, decimals: int = 0) -> Spread:
    return Spread(median, sd, decimals)


def skewed(median: float, sd_of_log: float, decimals: int = 0) -> Spread:
    return Spread(median, sd_of_log, decimals, skewed=True)


YES_NO = normal(0, 1)  # leaves 0 and 1 as they are
