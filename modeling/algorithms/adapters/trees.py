"""Fitted trees in one plain form, whose leaves add up to the prediction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Scale = Literal["log-odds", "log-hazard", "probability"]

TREE_STEPS = 10_000  # of TreeSHAP, in the time of one prediction by a slow model


@dataclass(frozen=True)
class Leaf:
    """A leaf.

    `cover` weighs the leaf in SHAP values. It stands for at least `rows` training rows.
    """

    value: float
    cover: float
    rows: float


@dataclass(frozen=True)
class Split:
    """A value of at most `boundary` goes left."""

    column: int
    boundary: float
    left: "Node"
    right: "Node"


Node = Leaf | Split


@dataclass(frozen=True)
class Ensemble:
    trees: list[Node]
    scale: Scale = "log-odds"
    intercept: float = 0.0
    adds_in_32_bits: bool = False

    def has_small_leaf(self, least_rows: int) -> bool:
        split = (tree for tree in self.trees if not isinstance(tree, Leaf))
        return any(leaf.rows < least_rows for tree in split for leaf in leaves_of(tree))


def leaves_of(node: Node) -> list[Leaf]:
    return [node] if isinstance(node, Leaf) else [*leaves_of(node.left), *leaves_of(node.right)]


def boundary_of_32_bits(threshold: float, inclusive: bool = True) -> float:
    """Most libraries round a value to 32 bits before they compare it. This is the same test on
    the value itself: halfway from the last 32-bit number that goes left to the next."""
    last = np.float32(threshold)
    if float(last) > threshold or not inclusive:
        last = np.nextafter(last, np.float32(-np.inf))
    return (float(last) + float(np.nextafter(last, np.float32(np.inf)))) / 2
