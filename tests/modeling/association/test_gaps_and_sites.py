import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from cohortwise.reporting.association.study import association_document
from cohortwise.reporting.association.words import Words
from cohortwise.reporting.disclosure import shareable
from cohortwise.reporting.wording import is_masked
from support.association import results_of, ward

TIMED = {"time": "days"}


def ordered_for_the_sickest(frame, name):
    chance = expit(2.5 * frame["died"] + (frame["age"] - 65) / 10 * (1 - frame["died"]))
    return frame.assign(
        **{name: frame[name].where(np.random.default_rng(1).random(len(frame)) < chance)}
    )


def in_hospitals(frame, count=12):
    """Each hospital has its own habit with the drug, and its own risk."""
    random, site = np.random.default_rng(2), frame.index % count
    habit, risk = random.normal(size=(2, count))[:, site]
    drug, died = 1 * (random.random((2, len(frame))) < expit([2 * habit, risk]))
    return frame.assign(hospital=[f"H{each}" for each in site], drug=drug, died=died)


def test_a_marker_ordered_for_the_sickest_gives_the_ratios_and_risks_of_everyone():
    frame = ward(4000)
    settings = {"data": TIMED, "exposure": "marker", "adjust": "age"}
    (found,) = results_of(ordered_for_the_sickest(frame, "marker"), **settings).analyses
    assert found.summary.n == 4000 == found.unrecorded.n + sum(each.n for each in found.groups)
    whole = smf.phreg("days ~ marker + age", frame, frame["died"], ties="efron").fit().params[0]
    assert found.main.ratios[0].coefficient == pytest.approx(whole, abs=0.02)
    assert found.main.complete_cases[0].coefficient < whole - 0.03
    lowest = frame["marker"] <= float(found.groups[0].name[1:])
    assert found.curves[0].risks[-1].estimate == pytest.approx(
        frame["died"][lowest].mean(), abs=0.03
    )
    assert found.log_rank.p < 0.001


def test_a_drug_recorded_for_the_sickest_gives_the_risks_of_everyone():
    frame = ward(4000)
    gappy, settings = ordered_for_the_sickest(frame, "drug"), {"exposure": "drug", "adjust": "age"}
    results = results_of(gappy, **settings)
    risks = results.analyses[0].propensity.weighted["ate"].risks
    assert risks == pytest.approx([frame["died"].mean()] * 2, abs=0.025)
    assert "Exposure not recorded (n = " in repr(association_document(Words(shareable(results))))
    (measured,) = results_of(gappy, measured_only=True, **settings).analyses
    assert measured.summary.n == gappy["drug"].count() and measured.unrecorded is None


def test_a_few_events_among_those_with_no_exposure_cannot_be_worked_out():
    frame = ward()
    lacking = [*frame.index[frame["died"] == 0][:40], *frame.index[frame["died"] == 1][:2]]
    frame["drug"] = frame["drug"].drop(lacking)
    (found,) = shareable(results_of(frame, exposure="drug")).analyses
    assert is_masked(found.unrecorded.events) and any(is_masked(g.events) for g in found.groups)
    assert is_masked(found.models[0].complete_cases[0])


def test_errors_are_clustered_by_hospital():
    frame = in_hospitals(ward(1200))
    (found,) = results_of(frame, exposure="drug", subgroups="hospital").analyses
    slopes = [
        smf.logit("died ~ drug", frame[frame["hospital"] != each]).fit(disp=0).params["drug"]
        for each in frame["hospital"].unique()
    ]
    jackknife, (ratio,) = np.std(slopes) * 11**0.5, found.main.ratios
    assert jackknife > 1.5 * smf.logit("died ~ drug", frame).fit(disp=0).bse["drug"]
    assert (found.sites, ratio.df, ratio.se) == pytest.approx((12, 11, jackknife), rel=0.15)
    weighted = found.propensity.weighted["overlap"].ratio
    assert weighted.se == pytest.approx(jackknife, rel=0.15)


def test_a_hospital_that_records_only_a_few_exposed_is_left_out():
    frame = in_hospitals(ward())
    frame["drug"] = (
        frame["drug"]
        .mask(frame["hospital"] == "H0", 1)
        .mask((frame["hospital"] == "H0") & (frame.index > 30))
    )
    (found,) = results_of(frame, exposure="drug").analyses
    assert (found.summary.n, found.sites, found.unrecorded) == (550, 11, None)
