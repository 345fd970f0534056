"""The parts of the docs that come from the definitions. `make docs` writes them."""

import csv
import re
from pathlib import Path

from cohortwise.cohorts.catalog import BUNDLED
from cohortwise.planning import plan_for

DOCS = Path(__file__).parents[2] / "docs"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def sections():
    default, published = (
        plan_for("cabg", "eicu", windows=24, settings=None, as_published=mode, definitions=None)
        for mode in (False, True)
    )
    measures = [row for row in default.catalog.code_lists["measures"].rows if row["summarised"]]
    summaries = {f"{row['measure']}_{end}" for row in measures for end in ("min", "max", "mean")}
    entries = zip(
        *(plan.dictionaries[plan.windows[0]] for plan in (default, published)), strict=True
    )
    with (BUNDLED / "parameters.csv").open(encoding="utf-8") as stream:
        parameters = list(csv.reader(stream))[1:]

    def held(row):
        places = {"MIMIC-IV": "mimic_iv", "eICU": "eicu"}
        return ", ".join(
            name for name, key in places.items() if row[f"{key}_chart"] or row[f"{key}_lab"]
        )

    return {
        "parameters": table(
            ["Name", "Default", "Meaning"], [[f"`{name}`", *rest] for name, *rest in parameters]
        ),
        "measures": table(
            ["Measure", "Label", "Unit", "Plausible", "In"],
            [
                [
                    f"`{row['measure']}`",
                    row["label"],
                    row["unit"] or "",
                    f"{row['low']:.10g} to {row['high']:.10g}",
                    held(row),
                ]
                for row in measures
            ],
        ),
        "columns": table(
            ["Column", "Role", "Description", "Unit", "Known", "As published"],
            [
                [f"`{e.column}`", e.role, e.description, e.unit, e.known, p.known * (p != e)]
                for e, p in entries
                if e.column not in summaries
            ],
        ),
    }


def pages():
    """Each page that has such a part, and the text that it should have."""
    made = sections()
    for page in (DOCS / "cohorts.md", DOCS / "features.md"):
        yield (
            page,
            re.sub(
                r"(<!-- (\w+) -->\n).*?(<!-- /\2 -->)",
                lambda match: f"{match[1]}{made[match[2]]}{match[3]}",
                page.read_text(encoding="utf-8"),
                flags=re.DOTALL,
            ),
        )


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, encoding="utf-8")
