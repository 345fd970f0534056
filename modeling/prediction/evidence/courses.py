"""Cumulative fluid intake, hour by hour, in patients with and without the event."""

from collections.abc import Mapping

import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.prediction.evidence.other_tables import NEEDS_DATABASE
from cohortwise.modeling.prediction.evidence.refits import Sets
from cohortwise.modeling.privacy.leaves import LEAST_LEAF
from cohortwise.modeling.validation.results import FluidCourse

_FEWEST_PATIENTS = 2 * LEAST_LEAF


def fluid_courses(sets: Sets, hourly: Mapping[str, pd.DataFrame]) -> list[FluidCourse]:
    if not hourly:
        raise CohortwiseError(NEEDS_DATABASE)
    courses = []
    for name in (name for name in sets if name in hourly):
        dataset, rows = sets[name], hourly[name].dropna(subset="cumulative_intake")
        stays, position = pd.factorize(rows["stay_id"])[::-1]
        known = {"outcome": dataset.y, "patient": dataset.patients}
        of_stay = pd.DataFrame(known, dataset.frame.index.astype(str)).reindex(stays.astype(str))
        rows = rows.assign(**{key: of_stay[key].to_numpy()[position] for key in known})
        for outcome in (0, 1):
            group = rows[rows["outcome"] == outcome]
            by_hour = group.groupby("hour")["cumulative_intake"]
            enough = group.groupby("hour")["patient"].nunique() >= _FEWEST_PATIENTS
            if enough.any():
                median, low, high = (
                    by_hour.quantile(q)[enough].tolist() for q in (0.5, 0.25, 0.75)
                )
                hours = enough.index[enough].astype(float).tolist()
                n = int(group["patient"].nunique())
                courses.append(FluidCourse(name, outcome, n, hours, median, low, high))
    if not courses:
        raise CohortwiseError(f"Fewer than {_FEWEST_PATIENTS} patients have fluids recorded.")
    return courses
