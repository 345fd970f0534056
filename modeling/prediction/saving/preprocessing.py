"""The fitted imputation, the scaling and the SHAP background, as JSON."""

import json
from typing import Any

import numpy as np

from cohortwise.modeling.arrays import Floats
from cohortwise.modeling.data.inputs import Design
from cohortwise.modeling.imputation.fitted import ForestColumn, Imputation, MatchedColumn


def to_bytes(imputation: Imputation, design: Design, backgrounds: tuple[Floats, ...]) -> bytes:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else vars(value)

    parts = {"imputation": imputation, "design": design, "backgrounds": backgrounds}
    return json.dumps(parts, default=plain).encode()


def from_bytes(stored: bytes) -> tuple[Imputation, Design, tuple[Floats, ...]]:
    parts = json.loads(stored)
    chains = tuple(tuple(map(_column, chain)) for chain in parts["imputation"].pop("chains"))
    design = Design(**_with_arrays(parts["design"]))
    return (
        Imputation(**_with_arrays(parts["imputation"]), chains=chains),
        design,
        tuple(np.reshape(rows, (-1, len(design.owner))) for rows in parts["backgrounds"]),
    )


def _column(stored: dict[str, Any]) -> ForestColumn | MatchedColumn:
    if "forests" in stored:
        return ForestColumn(forests=tuple(stored.pop("forests")), **_with_arrays(stored))
    return MatchedColumn(**_with_arrays(stored))


def _with_arrays(stored: dict[str, Any]) -> dict[str, Any]:
    return {key: np.array(part) if isinstance(part, list) else part for key, part in stored.items()}
