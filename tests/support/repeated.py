"""Tables in which each patient has several rows."""

import numpy as np
import pandas as pd


def like_rows(people=150, each=6, seed=0, jitter=0.1, columns=8):
    """Noise to predict from. A patient's rows are alike, and share one outcome. `who` is the id."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), each)
    x = random.normal(size=(people, columns))[who]
    x += random.normal(0, jitter, x.shape)
    frame = pd.DataFrame(x.round(2), columns=[f"x{n}" for n in range(columns)])
    died = (random.random(people) < 0.35).astype(int)
    return frame.assign(who=random.permutation(people)[who] + 1000, died=died[who])


def names_of(ids):
    return ids.map(lambda number: f"Quill{chr(97 + number % 26)} Zab{number}ski")


def long_numbers_of(ids):
    distinct = ids.unique()
    numbers = np.random.default_rng(1).integers(4_000_000_000, 9_999_999_999, len(distinct))
    return ids.map(dict(zip(distinct, numbers, strict=True)))
