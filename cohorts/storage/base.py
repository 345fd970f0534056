"""What every kind of source has in common: its checks, its version and its relations."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from sqlglot import exp

from cohortwise.cohorts.storage.normalise import StoredColumn, empty_relation, type_fault
from cohortwise.cohorts.storage.releases import (
    Finding,
    expected_rows,
    release_with,
    row_count_finding,
)
from cohortwise.cohorts.storage.scans import Scan
from cohortwise.common.errors import CohortwiseError
from cohortwise.common.layouts import Layout, Layouts, joined, titles
from cohortwise.common.progress import warn


@dataclass(frozen=True)
class TableCheck:
    table: str
    rows: int | None
    """None if the table is absent or could not be read."""
    expected_rows: int | None
    checksum_matches: bool | None
    """None if the source lists no checksum for it."""
    problems: tuple[str, ...]


class BaseSource(ABC):
    kind: ClassVar[str]

    def __init__(self, layout: Layout, label: str, synthetic: bool) -> None:
        self.layout = layout
        self.database = layout.database
        self.label = label
        self.synthetic = synthetic
        self._used: set[str] = set()

    @cached_property
    def stays(self) -> int:
        self._enforce(self._column_findings(self.layout.stays_table, [self.layout.stay_column]))
        return self._count(self.layout.stays_table)

    @property
    def version(self) -> str:
        if self.synthetic:
            return "synthetic"
        return release_with(self.layout, self.stays) or "subset or other release"

    @property
    def absent_tables(self) -> list[str]:
        return [table for table in self.layout.tables if not self._has(table)]

    def fingerprint(self) -> dict[str, Any]:
        """What was read, for a manifest. It names no password, path or host."""
        return {
            "database": self.database,
            "version": self.version,
            "kind": self.kind,
            "synthetic": self.synthetic,
            "stays": self.stays,
            "tables": {table: self._describe(table) for table in sorted(self._used)},
        }

    def relations(self, scans: Sequence[Scan]) -> dict[str, exp.Select]:
        """Check the source, and give a SELECT for each scan. A table has at most one."""
        lacked = [scan.table for scan in scans if self._is_rightly_absent(scan.table)]
        scans = [scan for scan in scans if scan.table not in lacked]
        self._enforce(f for s in scans for f in self._column_findings(s.table, s.columns_read))
        selects = self._relations(scans)
        self._enforce(f for t in selects for f in self._row_findings(t, self._quick_count(t)))
        self._used.update(selects)
        return selects | {table: empty_relation(self.layout.tables[table]) for table in lacked}

    def check_table(self, table: str) -> TableCheck:
        """Every check that this kind of source allows, however long it takes."""
        declared = self.layout.tables[table]
        rows, expected, findings = None, None, []
        try:
            if self._has(table) or not (declared.optional or self._is_rightly_absent(table)):
                required = declared.columns.keys() - declared.optional_columns
                findings += self._column_findings(table, required)
            if self._has(table):
                rows = self._thorough_count(table)
        except CohortwiseError as error:
            findings.append(Finding(str(error)))
        if rows is not None:
            expected = self._expected(table)
            findings += self._row_findings(table, rows)
        matches = self._checksum_matches(table) if self._has(table) else None
        if matches is False:
            findings.append(
                Finding(
                    f"{self._where(table)} does not have the checksum that SHA256SUMS.txt lists. "
                    "It was damaged or changed: fetch the file again."
                )
            )
        problems = tuple(finding.message for finding in findings)
        return TableCheck(table, rows, expected, matches, problems)

    @abstractmethod
    def _has(self, table: str) -> bool: ...

    @abstractmethod
    def _where(self, table: str) -> str:
        """What messages call a table, present or not."""

    @abstractmethod
    def _columns(self, table: str) -> dict[str, StoredColumn]: ...

    @abstractmethod
    def _count(self, table: str) -> int: ...

    @abstractmethod
    def _relations(self, scans: Sequence[Scan]) -> dict[str, exp.Select]: ...

    @abstractmethod
    def _value(self, query: exp.Select) -> Any:
        """The one value that a query gives."""

    def _is_rightly_absent(self, table: str) -> bool:
        return not self._has(table) and table in self._unneeded

    @cached_property
    def _unneeded(self) -> set[str]:
        """The tables that are only for a kind of stay of which the source has none."""
        stays, found = self.layout.stays_table, set()
        for name, table in self.layout.tables.items():
            if only_for := table.only_for:
                self._enforce(self._column_findings(stays, only_for))
                whole = frozenset(self._columns(stays).keys() & self.layout.tables[stays].columns)
                rows = self._relations([Scan(stays, whole)])[stays].subquery("stays")
                tests = (exp.func("lower", c).eq(value.lower()) for c, value in only_for.items())
                needing = exp.select("COUNT(*)").from_(rows).where(*tests)
                if self._expected(name) == 0 or not self._value(needing):
                    found.add(name)
        return found

    def _quick_count(self, table: str) -> int:
        """A count that is good enough to tell whether a table is whole."""
        return self._count(table)

    def _thorough_count(self, table: str) -> int:
        return self._count(table)

    def _checksum_matches(self, table: str) -> bool | None:
        return None

    def _describe(self, table: str) -> dict[str, Any]:
        return {"rows": self._count(table)}

    def _expected(self, table: str) -> int | None:
        if self.synthetic:
            return None
        return expected_rows(self.layout, self.layout.tables[table], self.stays)

    def _row_findings(self, table: str, rows: int) -> list[Finding]:
        if self.synthetic or (not rows and table in self._unneeded):
            return []
        declared = self.layout.tables[table]
        finding = row_count_finding(self.layout, declared, self._where(table), rows, self.stays)
        return [finding] if finding else []

    def _column_findings(self, table: str, names: Iterable[str]) -> list[Finding]:
        where = self._where(table)
        if not self._has(table):
            kinds = self.layout.tables[table].only_for.items()
            why = "".join(
                f" The stays whose {column} is {value} need it." for column, value in kinds
            )
            return [Finding(f"{where} is missing from {self.label}.{why} Fetch or load it.")]
        stored, declared = self._columns(table), self.layout.tables[table].columns
        findings = [
            Finding(f"{where} holds {name} {fault}.")
            for name in sorted(stored.keys() & set(names))
            if (fault := type_fault(declared[name], stored[name]))
        ]
        if missing := sorted(set(names) - stored.keys()):
            findings.append(
                Finding(
                    f"{where} has no column {', '.join(missing)}. Fetch or load the table again, "
                    f"from a release of {self.layout.title} that cohortwise reads "
                    f"({', '.join(self.layout.tables[self.layout.stays_table].rows)})."
                )
            )
        return findings

    @staticmethod
    def _enforce(findings: Iterable[Finding]) -> None:
        found = list(findings)
        if fatal := [finding.message for finding in found if finding.stops_extraction]:
            raise CohortwiseError("\n".join(fatal))
        for finding in found:
            warn(finding.message)


def require_one_database(found: Layouts, sought: Layouts, label: str, hint: str) -> None:
    held = [each for each in sought if each in found]
    if not held:
        raise CohortwiseError(f"There is no {titles(sought)} in {label}. {hint}")
    if len(held) > 1:
        prefixes = joined([f"{each.database}=" for each in held])
        raise CohortwiseError(
            f"{label} holds {'both ' * (len(held) == 2)}{titles(held, 'and')}. "
            f"Choose one by putting {prefixes} before the source."
        )
