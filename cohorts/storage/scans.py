"""The columns and rows of a raw table that a query reads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RowFilter:
    """A promise that the SQL looks only at rows whose trimmed column is among the values."""

    column: str
    values: frozenset[int] | frozenset[str]


@dataclass(frozen=True)
class Scan:
    table: str
    columns: frozenset[str]
    keep: RowFilter | None = None

    @property
    def columns_read(self) -> frozenset[str]:
        return self.columns | {self.keep.column} if self.keep else self.columns

    def covers(self, other: "Scan") -> bool:
        """Whether rows and columns kept for this scan also serve the other."""
        return other.columns_read <= self.columns_read and self.union(other).keep == self.keep

    def union(self, other: "Scan") -> "Scan":
        keep = None
        if self.keep and other.keep and self.keep.column == other.keep.column:
            values = self.keep.values | other.keep.values
            keep = RowFilter(self.keep.column, values)  # type: ignore[arg-type]  # one column, one type
        return Scan(self.table, self.columns_read | other.columns_read, keep)
