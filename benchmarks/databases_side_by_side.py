"""Every feature in one database beside another, to show where it may not mean the same in both.

    python benchmarks/databases_side_by_side.py [--mimic-iv X] [--eicu X] [--mimic-iii X] [--all]

MIMIC-III is compared as its two charting systems, CareVue and MetaVision, without the newborns.
For all stays and for CABG, among those at risk at 24 h, it prints each feature's prevalence or
median, the share missing, and its AUC for hospital death (under 0.5 where a low value is the bad
one). By default it prints only the large gaps, and reads the demos in COHORTWISE_TEST_DATA.
`--extremes` adds the stays with each feature's lowest and highest value, whose raw rows are worth
reading. That output names patients' stays, so keep it private.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

import cohortwise

DATABASES = ("mimic-iv", "eicu", "mimic-iii")
SYSTEMS = {"carevue": "2001-2008", "metavision": "2008-2012"}
PAIRS = (
    ("mimic-iv", "eicu"),
    ("mimic-iv", "metavision"),
    ("mimic-iv", "carevue"),
    ("metavision", "carevue"),
)
LARGE_DIFFERENCE = 0.5  # in pooled standard deviations
LARGE_MISSING = 0.3
FEWEST = 5


def groups(cohort, database, source):
    """The features and deaths of each group that the database holds."""
    done = cohortwise.extract(cohort, source)
    dictionary = pd.read_csv(done.folder / "dictionary.csv")
    table = done.frame().set_index("stay_id").query("at_risk")
    names, parts = dictionary.query("role == 'feature'")["column"], {database: table}
    if database == "mimic-iii":
        parts = {name: table[table.period.eq(s) & table.age.gt(0)] for name, s in SYSTEMS.items()}
    return {
        name: (pd.get_dummies(part[names], prefix_sep=": ").astype(float), part.hospital_death)
        for name, part in parts.items()
    }


def described(values, died):
    known = values.dropna()
    dead, alive = (values[died == status].dropna() for status in (1, 0))
    test = mannwhitneyu(dead, alive) if min(len(dead), len(alive)) >= FEWEST else None
    return {
        "usual": known.mean() if known.isin([0, 1]).all() else known.median(),
        "missing": values.isna().mean(),
        "auc": test.statistic / len(dead) / len(alive) if test else np.nan,
        "p": test.pvalue if test else np.nan,
        "lowest": f"{known.min():.4g} ({known.idxmin()})" if len(known) else "",
        "highest": f"{known.max():.4g} ({known.idxmax()})" if len(known) else "",
    }


def difference(first, second):
    """Standardised, on ranks, so that one extreme value does not decide it."""
    first, second = first.dropna(), second.dropna()
    if min(len(first), len(second)) < FEWEST:
        return np.nan
    ranks = pd.concat([first, second], keys=(0, 1)).rank()
    spread = np.sqrt(ranks.groupby(level=0).var().mean())
    return (ranks.loc[0].mean() - ranks.loc[1].mean()) / spread if spread else 0.0


def compared(found, pair):
    (first, first_died), (second, second_died) = (found[name] for name in pair)
    first, second = first.align(second, axis="columns", fill_value=0.0)
    sides = [
        pd.DataFrame({name: described(table[name], died) for name in table}).T.infer_objects()
        for table, died in ((first, first_died), (second, second_died))
    ]
    table = pd.concat(sides, axis="columns", keys=pair).swaplevel(axis="columns")
    table["difference", ""] = [difference(first[name], second[name]) for name in first]
    opposite = ((table.auc - 0.5).prod(axis="columns", skipna=False) < 0) & (
        table.p.max(axis="columns") < 0.1
    )
    gaps = {
        "level ": table.difference.abs() > LARGE_DIFFERENCE,
        "missing ": (table.missing[pair[0]] - table.missing[pair[1]]).abs() > LARGE_MISSING,
        "direction": opposite,
    }
    table["gap", ""] = pd.DataFrame(gaps).dot(pd.Index(gaps)).str.strip()
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    demos = Path(os.environ.get("COHORTWISE_TEST_DATA", ".")) / "data"
    for database in DATABASES:
        parser.add_argument(f"--{database}", default=demos / f"{database}-demo", metavar="SOURCE")
    parser.add_argument("--all", action="store_true", help="Print every feature.")
    parser.add_argument("--extremes", action="store_true", help="Name the most extreme stays.")
    asked = parser.parse_args()
    shown = [
        "usual",
        "missing",
        "auc",
        "difference",
        "gap",
        *["lowest", "highest"] * asked.extremes,
    ]
    for cohort in ("all-stays", "cabg"):
        found = {}
        for database in DATABASES:
            found |= groups(cohort, database, getattr(asked, database.replace("-", "_")))
        for pair in PAIRS:
            sizes = [len(found[name][0]) for name in pair]
            print(
                f"\n{cohort}, {' and '.join(pair)}: {sizes[0]:,} and {sizes[1]:,} at risk at 24 h"
            )
            if min(sizes) < FEWEST:
                print("Too few to compare.")
                continue
            table = compared(found, pair)
            rows = table if asked.all else table[table.gap != ""]
            print(rows[shown].to_string(float_format="{:.2f}".format, na_rep="-"))


if __name__ == "__main__":
    main()
