"""How the made-up databases differ."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from cohortwise.synthetic.draws import stream

_HOSPITALS = 20
_SITE_EFFECT_SD = 0.3
# Places in the order of size, so that most patients are in hospitals that supply everything.
_LACKING = {
    "infusiondrug": (6, 13, 17),
    "intakeoutput": (9, 15),
    "medication": (4, 13, 18),
    "nursecharting": (7, 16),
}


@dataclass(frozen=True)
class Profile:
    database: str
    severity: float
    """Mean of the latent severity of illness, whose standard deviation is 1."""
    age_shift: int
    fluid_scale: float
    races: dict[str, float]
    fixed_delays: bool = False
    """Whether results take the times that must be assumed where their reports have none."""

    @property
    def is_eicu(self) -> bool:
        return self.database == "eicu"


PROFILES = (
    Profile(
        "mimic-iv",
        severity=0,
        age_shift=0,
        fluid_scale=1,
        races={"white": 70, "black": 10, "hispanic": 4, "asian": 3, "unknown": 13},
    ),
    Profile(
        "eicu",
        severity=0.25,
        age_shift=-2,
        fluid_scale=0.6,
        races={"white": 76, "black": 12, "hispanic": 5, "asian": 2, "unknown": 5},
    ),
    Profile(
        "mimic-iii",
        severity=0.1,
        age_shift=0,
        fluid_scale=1.1,
        races={"white": 72, "black": 8, "hispanic": 3, "asian": 2, "unknown": 15},
        fixed_delays=True,
    ),
)


def hospitals(profile: Profile, seed: int) -> pl.DataFrame:
    """Each hospital's share of the patients, its effect on the log odds, and what it lacks."""
    count = _HOSPITALS if profile.is_eicu else 1
    place = np.arange(count)
    share = 0.86**place / np.sum(0.86**place)
    effect = stream(seed, "hospitals").normal(0, _SITE_EFFECT_SD, count)
    return pl.DataFrame(
        {
            "hospital": 56 + 19 * place,
            "share": share,
            "site_effect": np.round(effect - share @ effect, 4),
            **{f"lacks_{table}": np.isin(place, places) for table, places in _LACKING.items()},
        }
    )
