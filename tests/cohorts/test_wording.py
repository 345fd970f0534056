"""What the definitions say of themselves for a report."""

import tomllib

import pytest

from cohortwise import CohortwiseError
from cohortwise.cohorts.compile.catalog import BUNDLED
from cohortwise.cohorts.compile.wording import column_wording
from cohortwise.planning import plan_for

OWN = """-- population: adults of $min_age or over
-- excluded by {name}: Age under $min_age
SELECT
    stay_id,
    age >= $min_age AS adult,  -- Adult
    icu_minutes > 60 AS stayed  -- Over an hour
FROM stays
"""


def methods(*arguments, **options):
    return " ".join(each["text"] for each in plan_for(*arguments, **options).metadata.methods)


def test_the_methods_follow_the_parameters_and_the_source():
    usual = methods("cabg", "mimic-iv", settings={"lookback_hours": 2})
    assert "from 2 hours before time zero" in usual
    assert "The principal diagnosis" in usual
    assert "eICU" not in usual
    published = methods("cabg", "eicu", as_published=True)
    assert "whenever they were reported" in published
    assert "taken as 15 in intubated patients" in published
    assert "set aside" not in published


def test_nothing_is_said_of_a_definition_that_the_user_replaced(tmp_path):
    (own := tmp_path / "windows").mkdir()
    bundled = (BUNDLED / "windows" / "window_medications.sql").read_text(encoding="utf-8")
    (own / "window_medications.sql").write_text(f"-- known: in_window\n{bundled}")
    assert "Drug orders" not in methods("cabg", "mimic-iv", definitions=tmp_path)


def test_a_cohort_words_its_own_exclusions(tmp_path):
    (file := tmp_path / "own.sql").write_text(OWN.format(name="adult"))
    about = plan_for(file, "mimic-iv", settings={"min_age": 65}).metadata
    assert (about.population, about.exclusions["Adult"]) == ("adults of 65 or over", "Age under 65")
    assert "Over an hour" not in about.exclusions
    file.write_text(OWN.format(name="adlut"))
    with pytest.raises(CohortwiseError, match=r"line 2: an exclusion is worded for adlut.*adult"):
        plan_for(file, "mimic-iv")


def test_a_criterion_that_is_switched_off_excludes_nobody():
    plan = plan_for("cabg", "mimic-iv", settings={"first_stay_only": False})
    reasons = [plan.metadata.exclusions[step] for step in plan.criteria.values()]
    assert [bool(reason) for reason in reasons] == [True, True, False, True, True]


def test_every_file_and_column_that_is_worded_exists():
    for file in BUNDLED.rglob("methods.toml"):
        for statement in tomllib.loads(file.read_text(encoding="utf-8"))["statement"]:
            assert (BUNDLED / statement.get("file", "")).exists(), statement
    (entries,) = plan_for("all-stays", "mimic-iv").dictionaries.values()
    listed = {name for names in column_wording().characteristics.values() for name in names}
    assert listed <= {entry.column for entry in entries}


def test_a_cohort_from_codes_names_them_and_says_what_they_miss_on_eicu():
    codes = {"icd9": "577.0", "icd10": "K85", "position": "any"}
    on_eicu = methods("diagnosis", "eicu", settings=codes)
    assert "ICD-9: 577.0; ICD-10: K85" in on_eicu
    assert "the codes miss some patients" in on_eicu
    assert "the codes miss" not in methods("sepsis", "eicu")
