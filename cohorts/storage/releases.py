"""Which release a source is, and whether its tables are as long as that release's."""

from dataclasses import dataclass

from cohortwise.common.layouts import Layout, TableLayout

# A subset, such as one hospital's stays, may truly have no rows in a table. One this large may not.
_STAYS_THAT_FILL_EVERY_TABLE = 20_000


@dataclass(frozen=True)
class Finding:
    message: str
    stops_extraction: bool = True


def release_with(layout: Layout, stays: int) -> str | None:
    counts = layout.tables[layout.stays_table].rows
    return next((release for release, rows in counts.items() if rows == stays), None)


def expected_rows(layout: Layout, table: TableLayout, stays: int) -> int | None:
    return table.rows.get(release_with(layout, stays) or "")


def row_count_finding(
    layout: Layout, table: TableLayout, where: str, rows: int, stays: int
) -> Finding | None:
    release, expected = release_with(layout, stays), expected_rows(layout, table, stays)
    if release is None or expected is None:
        if rows:
            return None
        return Finding(
            f"{where} has no rows, though there are {stays:,} ICU stays. "
            "If it should have some, fetch or load it again.",
            stops_extraction=stays >= _STAYS_THAT_FILL_EVERY_TABLE,
        )
    if rows == expected:
        return None
    cause = "is incomplete" if rows < expected else "was loaded twice or added to"
    return Finding(
        f"{where} has {rows:,} rows, but in {layout.title} {release} it has {expected:,}. "
        f"It {cause}, or comes from another release: fetch or load it again. "
        f"To work on a subset, cut {layout.stays_table} down to the same stays.",
        stops_extraction=not release.startswith("demo"),  # demos are for experiments
    )
