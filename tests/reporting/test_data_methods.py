"""The Methods say of each database only what holds in it."""

from cohortwise.modeling.data.dataset import Provenance, SetSummary
from cohortwise.reporting.names import Names
from cohortwise.reporting.sections.data_methods import MEASUREMENTS, data_methods


def set_of(database, *texts):
    methods = tuple({"topic": "measurements", "text": text} for text in texts)
    return SetSummary(
        database, 50, 9, Provenance(database=database, methods=methods), True, [], 0, 50
    )


def test_a_definition_that_only_one_database_used_is_said_of_that_one():
    sets = [
        set_of("eicu", "In eICU, diagnoses were charted.", "Scores were calculated."),
        set_of("mimic-iv", "Scores were calculated.", "Sepsis needed a culture."),
    ]
    assert data_methods(sets, Names("Death", {}, {}), ["sepsis"])[MEASUREMENTS] == [
        "Scores were calculated.",
        "In eICU, diagnoses were charted.",
        "In MIMIC-IV, sepsis needed a culture.",
    ]
