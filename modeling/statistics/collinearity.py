"""Variance inflation factors."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Inflation:
    """For a categorical column, `vif` is Fox and Monette's generalised factor, and `adjusted`,
    its 2 df-th root, compares with other columns'. It is infinite for a column that others
    determine, and NaN for a constant one."""

    column: str
    vif: float
    df: int
    adjusted: float


def variance_inflation(frame: pd.DataFrame) -> list[Inflation]:
    """On the complete rows."""
    complete = frame.notna().all(axis=1).to_numpy()
    blocks = {str(name): _design(column[complete]) for name, column in frame.items()}
    design = np.column_stack(list(blocks.values()))
    if design.shape[1] == 0:
        return [Inflation(name, math.nan, 0, math.nan) for name in blocks]
    covariance = np.atleast_2d(np.cov(design, rowvar=False))
    spread = np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(spread, spread)
    # A floor under the eigenvalues lets exact collinearity mark its own columns and no others.
    values, vectors = np.linalg.eigh(correlation)
    inverse = vectors / np.maximum(values, 1e-14) @ vectors.T

    factors, start = [], 0
    for name, block in blocks.items():
        df = block.shape[1]
        own, start = slice(start, start + df), start + df
        vif = float(np.linalg.det(correlation[own, own] @ inverse[own, own])) if df else math.nan
        vif = math.inf if df and np.diag(inverse)[own].max() > 1e9 else vif
        factors.append(Inflation(name, vif, df, vif ** (0.5 / df) if df else math.nan))
    return factors


def _design(column: pd.Series) -> np.ndarray:
    if column.nunique() < 2:
        return np.empty((len(column), 0))
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float)[:, None]
    return pd.get_dummies(column.astype(str), drop_first=True).to_numpy(dtype=float)
