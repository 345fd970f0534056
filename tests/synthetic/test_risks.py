"""The planted outcomes, on enough patients to measure them. No table is written."""

from functools import cache

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from cohortwise.synthetic import eicu, mimic_iv
from cohortwise.synthetic.simulation import simulate
from cohortwise.synthetic.simulation.profiles import PROFILES, hospitals
from cohortwise.synthetic.truth import planted_models, truth
from support.synthetic import planted_terms

DATABASES = ["mimic-iv", "eicu"]
OUTCOMES = ["prolonged_stay_or_death", "hospital_death"]


@cache
def planted(database):
    profile = next(profile for profile in PROFILES if profile.database == database)
    sites = hospitals(profile, seed=0)
    stays, _ = simulate(profile, sites, range(12_000), np.random.default_rng(1))
    form = eicu if profile.is_eicu else mimic_iv
    return truth(profile, form.identified(stays)), planted_models(profile, sites)


def modelled(database, outcome):
    stays, _ = planted(database)
    return stays.filter(pl.col("cabg_at_risk") | pl.col("ckd_cad_at_risk")).drop_nulls(outcome)


def site_effects(stays, models):
    effects = {int(site): facts["effect"] for site, facts in models["sites"].items()}
    return np.array([effects.get(site, 0) for site in stays["site"]])


def assert_recovers(outcome, terms, expected, offset=None):
    design = sm.add_constant(terms)
    fit = sm.GLM(outcome.to_numpy(), design, sm.families.Binomial(), offset=offset).fit()
    assert np.all(np.abs(fit.params - expected) < 3.5 * fit.bse), fit.params


@pytest.mark.parametrize(("database", "deaths"), [("mimic-iv", 0.15), ("eicu", 0.13)])
def test_rates_are_near_the_papers(database, deaths):
    stays, _ = planted(database)
    assert stays.filter("in_cabg")["prolonged_stay"].mean() == pytest.approx(0.30, abs=0.025)
    assert stays.filter("in_ckd_cad")["hospital_death"].mean() == pytest.approx(deaths, abs=0.015)


@pytest.mark.parametrize(
    ("cohort", "outcome", "auc"),
    [("cabg", "prolonged_stay_or_death", 0.78), ("ckd_cad", "hospital_death", 0.82)],
)
def test_the_true_risk_discriminates_as_documented(cohort, outcome, auc):
    stays = planted("mimic-iv")[0].filter(f"{cohort}_at_risk")
    assert roc_auc_score(stays[outcome], stays[f"risk_{outcome}"]) == pytest.approx(auc, abs=0.025)


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_true_risks_are_calibrated_among_those_at_risk(database, outcome):
    stays = modelled(database, outcome)
    risk = stays[f"risk_{outcome}"].to_numpy()
    assert_recovers(stays[outcome], np.log(risk / (1 - risk)), [0, 1])


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_published_model_gives_the_true_risks(database, outcome):
    stays, models = modelled(database, outcome), planted(database)[1]
    model = models["outcomes"][outcome]
    terms, coefficients = planted_terms(stays, model)
    logit = model["intercept"] + terms @ coefficients
    np.testing.assert_allclose(logit, stays[f"logit_{outcome}"], atol=1e-5)
    shift = model["calibration"]
    logit = shift["intercept"] + shift["slope"] * logit + site_effects(stays, models)
    np.testing.assert_allclose(1 / (1 + np.exp(-logit)), stays[f"risk_{outcome}"], atol=1e-5)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_regression_recovers_the_coefficients_on_mimic_iv(outcome):
    stays, model = modelled("mimic-iv", outcome), planted("mimic-iv")[1]["outcomes"][outcome]
    terms, coefficients = planted_terms(stays, model)
    assert_recovers(stays[outcome], terms, [model["intercept"], *coefficients])


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_recalibration_recovers_the_shift_on_eicu(outcome):
    stays, models = modelled("eicu", outcome), planted("eicu")[1]
    shift = models["outcomes"][outcome]["calibration"]
    assert_recovers(
        stays[outcome],
        stays[f"logit_{outcome}"].to_numpy(),
        [shift["intercept"], shift["slope"]],
        offset=site_effects(stays, models),
    )


@pytest.mark.parametrize("database", DATABASES)
@pytest.mark.parametrize("cohort", ["cabg", "ckd_cad"])
def test_the_default_size_leaves_enough_at_risk_to_model(database, cohort):
    assert planted(database)[0][f"{cohort}_at_risk"].sum() / 3 > 1200
