"""A small table of regional counts whose drivers are known."""

import numpy as np
import pandas as pd

COLUMNS = {"count": "cases", "region": "region", "time": "date"}


def planted_counts(regions=4, periods=48, frequency="MS", delay=0, seed=0):
    """Cases follow `heat` of `delay` periods before, and `rain`. The rest is noise or a twin."""
    random = np.random.default_rng(seed)
    frames = []
    for number in range(regions):
        heat, rain = random.normal(size=periods + delay), random.normal(size=periods)
        frames.append(
            pd.DataFrame(
                {
                    "region": f"R{number}",
                    "area": "coast" if number % 2 else "inland",
                    "date": pd.date_range("2016-01-01", periods=periods, freq=frequency),
                    "cases": random.poisson(np.exp(1.1 + 0.7 * heat[:periods] + 0.4 * rain)),
                    "heat": heat[delay:],
                    "heat_twin": heat[delay:] + random.normal(0, 0.4, periods),
                    "rain": rain,
                    "noise": random.normal(size=periods),
                }
            )
        )
    return pd.concat(frames, ignore_index=True).round({"heat": 2, "rain": 2, "noise": 2})
