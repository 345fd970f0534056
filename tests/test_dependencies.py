import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from scipy.special import expit

from cohortwise.modeling.algorithms.catalog import ALGORITHMS
from cohortwise.modeling.data.outcomes import YesOrNo

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
LISTS = [PROJECT["dependencies"], *PROJECT["optional-dependencies"].values()]
REQUIRED = [each for listed in LISTS for each in map(Requirement, listed)]
BOUNDS = {
    each.name: each.specifier for each in REQUIRED if not each.marker or each.marker.evaluate()
}
del BOUNDS["cohortwise"]


def test_every_dependency_has_a_lower_bound_that_the_installed_version_meets():
    for name, bounds in BOUNDS.items():
        assert ">=" in {bound.operator for bound in bounds}, name
        assert version(name) in bounds, name


def test_sqlglot_has_an_upper_bound():
    assert "<" in {bound.operator for bound in BOUNDS["sqlglot"]}


@pytest.mark.parametrize(
    "known_to_fail",
    ["pandas 2.3.3", "sqlglot 28.10", "duckdb 1.1.3", "polars 1.20", "scikit-learn 1.5.2"],
)
def test_versions_known_to_fail_cannot_be_installed(known_to_fail):
    name, release = known_to_fail.split()
    assert release not in BOUNDS[name]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("c", [0.01, 10])
def test_c_is_the_same_penalty_in_every_version_of_scikit_learn(c):
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 2))
    y = random.binomial(1, expit(x[:, 0]))
    fit = ALGORITHMS["logistic"].fit({"C": c, "tol": 1e-9}, x, YesOrNo(y), np.arange(200), 0)
    # At the minimum of C times the log loss plus half the squared slopes, the gradient is 0.
    assert fit.coef_[0] == pytest.approx(c * (y - fit.predict_proba(x)[:, 1]) @ x, abs=1e-3)
