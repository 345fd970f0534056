"""Monthly cases of a tick-borne fever in seven made-up regions, driven by weather and people."""

from datetime import date
from typing import Any

import numpy as np
import polars as pl

from cohortwise.synthetic.draws import Rng, normal, skewed

_REGIONS = pl.DataFrame(
    [
        ("Capital", "capital", 25_600_000, 11_850, 0.46, 0.02, 0.13, 180, 0.0, 0.8),
        ("Highlands", "non-capital", 1_550_000, 16_830, 0.82, 0.11, 0.18, 525, -2.0, 1.6),
        ("Midlands", "non-capital", 5_500_000, 16_640, 0.57, 0.10, 0.15, 210, -0.3, 0.7),
        ("East", "non-capital", 5_150_000, 19_920, 0.70, 0.09, 0.17, 310, 0.4, 1.2),
        ("South-east", "non-capital", 8_000_000, 12_370, 0.66, 0.04, 0.15, 240, 1.6, 0.9),
        ("South-west", "non-capital", 5_200_000, 20_900, 0.56, 0.17, 0.19, 160, 1.0, 1.3),
        ("Island", "non-capital", 660_000, 1_850, 0.48, 0.13, 0.14, 330, 2.8, 0.6),
    ],
    schema=[
        *("region", "area", "population", "land_area", "forest_share", "farmer_share"),
        *("elderly_share", "altitude", "warmth", "popularity"),
    ],
    orient="row",
)
_VISITS_BY_MONTH = np.array([0.7, 0.6, 0.7, 1.0, 1.3, 1.0, 0.9, 1.3, 1.1, 2.4, 1.3, 0.6])

# The logarithm of the expected count is the intercept plus these terms.
_INTERCEPT = -0.1
_DRIVERS = {
    "max_temperature": (normal(19, 9), 1.05),
    "humidity": (normal(68, 9), 0.35),
    "mountain_visitors": (skewed(400, 0.55), 0.5),
    "population": (skewed(4_200_000, 1.1), 0.7),
}


def draw(rng: Rng) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table, and each row's expected count."""
    months = pl.date_range(date(2016, 1, 1), date(2019, 12, 1), "1mo", eager=True)
    grid = _REGIONS.join(months.to_frame("date"), how="cross", maintain_order="left_right")
    rows = grid.height
    month = grid["date"].dt.month().to_numpy()
    summer = np.cos((month - 7.4) * np.pi / 6)
    mean = 13.2 + 12.5 * summer + grid["warmth"].to_numpy() + rng.normal(0, 1.4, rows)
    dampness = 0.6 * np.cos((month - 8) * np.pi / 6) + rng.normal(0, 0.7, rows)
    visitors = 400 * grid["popularity"].to_numpy() * _VISITS_BY_MONTH[month - 1]
    table = grid.select(
        "region",
        "area",
        "date",
        month=month,
        mean_temperature=mean.round(1),
        max_temperature=(mean + np.maximum(rng.normal(5.6, 3, rows), 0.5)).round(1),
        min_temperature=(mean - rng.normal(4.5, 1.1, rows)).round(1),
        humidity=np.minimum(68 + 10 * dampness, 97).round(1),
        precipitation=(75 * np.exp(0.6 * dampness + rng.normal(0, 0.55, rows))).round(1),
        sunshine=(54 - 4 * dampness + rng.normal(0, 7, rows)).round(1),
        wind_speed=rng.lognormal(0.7, 0.2, rows).round(1),
        mountain_visitors=(visitors * rng.lognormal(0, 0.3, rows)).astype(int),
    ).hstack(grid.drop("region", "area", "date", "warmth", "popularity"))
    terms = [slope * scale.z(table[name].to_numpy()) for name, (scale, slope) in _DRIVERS.items()]
    expected = np.exp(_INTERCEPT + np.sum(terms, axis=0))
    table.insert_column(3, pl.Series("cases", rng.poisson(expected)))
    return table, table.select("region", "date", expected_cases=expected)


def describe() -> dict[str, Any]:
    drivers = {name: scale.term(slope) for name, (scale, slope) in _DRIVERS.items()}
    return {"outcome": "cases", "intercept": _INTERCEPT, "drivers": drivers}
