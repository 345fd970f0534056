"""A measure hour by hour, in patients with and without the event."""

from collections.abc import Mapping

import pandas as pd

from cohortwise.common.errors import CohortwiseError
from cohortwise.modeling.prediction.evidence.other_tables import NEEDS_DATABASE
from cohortwise.modeling.prediction.evidence.refits import Sets
from cohortwise.modeling.privacy.patients import fewest_to_describe
from cohortwise.modeling.validation.results import Course


def courses_of(label: str, sets: Sets, hourly: Mapping[str, pd.DataFrame]) -> list[Course]:
    if not hourly:
        raise CohortwiseError(NEEDS_DATABASE)
    courses = []
    for name in (name for name in sets if name in hourly):
        dataset, rows = sets[name], hourly[name].dropna(subset="value")
        stays, position = pd.factorize(rows["stay_id"])[::-1]
        known = {"outcome": dataset.y, "patient": dataset.patients}
        of_stay = pd.DataFrame(known, dataset.frame.index.astype(str)).reindex(stays.astype(str))
        rows = rows.assign(**{key: of_stay[key].to_numpy()[position] for key in known})
        for outcome in (0, 1):
            group = rows[rows["outcome"] == outcome]
            by_hour = group.groupby("hour")["value"]
            enough = group.groupby("hour")["patient"].nunique() >= fewest_to_describe()
            if enough.any():
                median, low, high = (
                    by_hour.quantile(q)[enough].tolist() for q in (0.5, 0.25, 0.75)
                )
                hours = enough.index[enough].astype(float).tolist()
                n = int(group["patient"].nunique())
                courses.append(Course(label, name, outcome, n, hours, median, low, high))
    if not courses:
        raise CohortwiseError(f"Fewer than {fewest_to_describe()} patients have a value.")
    return courses
