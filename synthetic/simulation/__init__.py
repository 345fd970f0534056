"""Made-up patients and their stays, before they are put in a database's layout.

The first day is drawn first, the outcomes from it, and the later days from the outcomes. So nothing
known at 24 h tells more than the true risk does, and much that is known later tells a great deal.
"""

from dataclasses import replace

import polars as pl
from polars import col

from cohortwise.synthetic.draws import Rng
from cohortwise.synthetic.frames import DAY, stack
from cohortwise.synthetic.simulation import course
from cohortwise.synthetic.simulation.measurements import results_reported_late
from cohortwise.synthetic.simulation.patients import draw_stays
from cohortwise.synthetic.simulation.profiles import Profile
from cohortwise.synthetic.simulation.records import Records
from cohortwise.synthetic.simulation.risk import with_risks

_LAST_CHARTED = 7 * DAY  # keeps the files small


def simulate(
    profile: Profile, sites: pl.DataFrame, numbers: range, rng: Rng
) -> tuple[pl.DataFrame, Records]:
    """The ICU stays of the patients with these numbers, and all that was recorded in them."""

    def first_day(stays: pl.DataFrame, end: str) -> Records:
        period = stays.with_columns(since="arrival", until=pl.min_horizontal(end, DAY))
        return Records.observe(profile, period, rng, first_day=True)

    stays = draw_stays(profile, sites, numbers, rng)
    records = first_day(stays, end="early_exit")
    stays = course.with_outcomes(profile, with_risks(profile, stays, records), rng)
    stays = course.with_other_stays(profile, stays, rng)
    records += first_day(stays.filter(col("role") != "main"), end="los")

    remaining = course.as_on_later_days(stays.filter(col("unit_los") > DAY), rng).with_columns(
        since=DAY + 5, until=pl.min_horizontal("unit_los", _LAST_CHARTED)
    )
    records += Records.observe(profile, remaining, rng, first_day=False)
    infarctions = stays.select("stay", illness=pl.lit("infarction"), minute="infarction_at")
    records = replace(
        records,
        labs=stack(records.labs, results_reported_late(profile, remaining, rng)),
        complications=stack(records.complications, infarctions.drop_nulls()),
    )
    return stays, records.within(stays)
