"""One SQL file: its syntax tree, what it reads, and what its comments say."""

import re
from dataclasses import dataclass
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, TokenError

from cohortwise.common.errors import CohortwiseError

DIALECT = "duckdb"


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    file: str
    """What messages call it."""
    text: str
    bundled: bool

    @cached_property
    def query(self) -> exp.Query:
        try:
            statements = [
                statement
                for statement in sqlglot.parse(self.text, read=DIALECT)
                if statement and not isinstance(statement, exp.Semicolon)
            ]
        except ParseError as error:
            detail = error.errors[0] if error.errors else {}
            near = f" near {detail['highlight']}" if detail.get("highlight") else ""
            raise CohortwiseError(
                f"{self.file}, line {detail.get('line', 1)}: the SQL cannot be read{near}. "
                "Look for a missing comma, bracket or keyword there or just before."
            ) from None
        except TokenError as error:
            start = re.search(r"from \d+:(\d+)", str(error.__cause__ or error))
            raise self.mistake(
                "a quotation mark or comment is never closed. Close it.",
                int(start[1]) if start else len(self.text.rstrip()),
            ) from None
        if len(statements) != 1 or not isinstance(statements[0], exp.Query):
            raise CohortwiseError(
                f"{self.file}, line 1: a definition is exactly one SELECT. "
                "Use WITH for steps on the way."
            )
        if not self.bundled:  # DuckDB ignores the case of names, and Postgres does not
            for identifier in statements[0].find_all(exp.Identifier):
                identifier.set("this", identifier.name.lower())
        return statements[0]

    @cached_property
    def reads(self) -> list[str]:
        return list(dict.fromkeys(table.name for table in outside_tables(self.query)))

    @property
    def columns(self) -> list[str]:
        return self.query.named_selects

    def header(self, key: str, value: str = ".*?") -> list[re.Match[str]]:
        """The comment lines `-- key: value`, given two patterns. An indented line continues one."""
        line = rf"^\s*--\s*{key}\s*:\s*(?P<value>{value})\s*$"
        joined = re.sub(r"\n--   +", " ", self.text)
        return list(re.finditer(line, joined, re.MULTILINE | re.IGNORECASE))

    def listed(self, key: str) -> list[str]:
        """The names in a comment line such as `-- also writes: one, another`."""
        lines = self.header(key, r"\w+(?:, *\w+)*")
        return [name.strip().lower() for line in lines for name in line["value"].split(",")]

    def note(self, column: exp.Expr) -> str:
        """The comment that ends the line on which a column gets its name."""
        name = column.args.get("alias") or column.args.get("this")
        start = _start(name if isinstance(name, exp.Expr) else column)
        line = self.text[self.text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
        match = re.match(r"(?:[^'-]|'[^']*'|-(?!-))*--(.*)", line)
        return match[1].strip() if match else ""

    def mistake(self, message: str, where: exp.Expr | int | None = None) -> CohortwiseError:
        """`where` is a part of the query, or a position in the text."""
        start = where if isinstance(where, int) else _start(where or self.query)
        line = self.text.count("\n", 0, start) + 1
        return CohortwiseError(f"{self.file}, line {line}: {message}")

    def mention(self, name: str) -> exp.Expr | None:
        """The first place in the file that uses a name or a literal."""
        nodes = self.query.find_all(exp.Identifier, exp.Literal, exp.Anonymous)
        found = [node for node in nodes if node.name.lower() == name.lower()]
        return min(found, key=_start, default=None)


def assignments(text: str) -> dict[str, str]:
    """The pairs in a header's `one = 1, another = 2`."""
    return {name.lower(): value for name, value in re.findall(r"(\w+) *= *([^,\s]+)", text)}


def outside_tables(query: exp.Expr) -> list[exp.Table]:
    """The tables that a query reads and does not itself define with WITH."""
    return [
        table
        for table in query.find_all(exp.Table)
        if isinstance(table.this, exp.Identifier) and not _is_local(table)
    ]


def _start(node: exp.Expr) -> int:
    """Where a node begins in the text. sqlglot's own count of lines can run ahead."""
    around: exp.Expr | None = node
    while around is not None:
        if starts := [inner.meta["start"] for inner in around.walk() if "start" in inner.meta]:
            return int(min(starts))
        around = around.parent
    return 0


def _is_local(table: exp.Table) -> bool:
    """A step of a WITH is in reach of the steps after it and of the query that they belong to."""
    node: exp.Expr = table
    while node.parent is not None:
        parent = node.parent
        if isinstance(parent, exp.With):
            steps = parent.expressions[: node.index]
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            steps = parent.ctes
        else:
            steps = []
        if any(step.alias == table.name for step in steps):
            return True
        node = parent
    return False
