"""The SQL known to give the same answer on DuckDB and on Postgres. Anything else is refused."""

from collections.abc import Collection

from sqlglot import exp

from cohortwise.cohorts.compile.definition import DIALECT, Definition
from cohortwise.common.errors import did_you_mean

_CLAUSES = """Select Union Intersect Except With CTE Subquery From Join Where Group Having Qualify
Order Ordered Distinct Window WindowSpec Filter Values Tuple Table TableAlias Alias Column
Identifier Star Literal Boolean Null Placeholder Paren DataType DataTypeParam Var Interval"""
_OPERATORS = """And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Exists Like
ILike Add Sub Mul Div Neg DPipe Case If Cast"""
_FUNCTIONS = """Abs Ceil Floor Exp Ln Pow Sqrt Greatest Least Coalesce Nullif Lower Upper Trim Left
Right Length Replace SplitPart StartsWith RegexpLike RegexpReplace TimeToUnix Year Month Day
GenerateSeries Count Sum Avg Min Max Stddev StddevSamp LogicalOr LogicalAnd RowNumber Rank
DenseRank Lag Lead FirstValue LastValue"""
_AGREED = frozenset(f"{_CLAUSES} {_OPERATORS} {_FUNCTIONS}".split())
_TYPES = """BOOLEAN SMALLINT INT BIGINT DOUBLE DECIMAL TEXT VARCHAR DATE TIMESTAMP TIMESTAMPNTZ"""
_REMEDIES = {
    "Round": "Use rounded(value, decimals).",
    "TryCast": "Use number(text).",
    "IntDiv": "Use floor(a / b).",
    "Mod": "Use a - b * floor(a / b).",
    "DateDiff": "Use minutes_between(start, end).",
    "Contains": "Use LIKE.",
    "ArgMin": "Use QUALIFY row_number() OVER (...) = 1.",
    "ArgMax": "Use QUALIFY row_number() OVER (...) = 1.",
    "Limit": "Use QUALIFY row_number() OVER (...) <= n, with an order that has no ties.",
    "Split": "Use split_part.",
    "RegexpExtract": "Use regexp_replace.",
    "Pivot": "Use aggregates with FILTER.",
}


def require_portable(definition: Definition, functions: Collection[str]) -> None:
    for node in definition.query.walk():
        if fault := _fault(node, functions):
            what, remedy = fault
            raise definition.mistake(
                f"{what} is not known to give the same answer on DuckDB and Postgres. {remedy}",
                node,
            )


def _fault(node: exp.Expr, functions: Collection[str]) -> tuple[str, str] | None:
    kind = type(node).__name__
    listed = "The guide to your own cohort lists what may be used."
    if isinstance(node, exp.Anonymous):
        name = node.name.lower()
        return None if name in functions else (name, listed + did_you_mean(name, functions))
    if kind not in _AGREED:
        return node.sql(DIALECT, comments=False)[:60], _REMEDIES.get(kind, listed)
    if isinstance(node, exp.Join) and (node.method or node.kind in ("SEMI", "ANTI")):
        return f"{node.method or node.kind} JOIN", "Use a plain join, with QUALIFY to pick a row."
    if isinstance(node, exp.Group) and node.args.get("all"):
        return "GROUP BY ALL", "List the columns."
    if isinstance(node, exp.With) and node.args.get("recursive"):
        return "WITH RECURSIVE", "Use window functions."
    if isinstance(node, exp.Star) and any(node.args.values()):
        return node.sql(DIALECT), "List the columns."
    if isinstance(node, exp.DataType) and node.this.name not in _TYPES.split():
        return f"The type {node.sql(DIALECT)}", "Use DOUBLE, BIGINT, TEXT or TIMESTAMP."
    if isinstance(node, exp.Table) and node.db:
        return f"The schema in {node.db}.{node.name}", f"Write just {node.name}."
    if isinstance(node, exp.RegexpLike | exp.RegexpReplace) and "\\b" in node.expression.name:
        return "\\b in a pattern", "Use (^|[^a-z]) and ([^a-z]|$)."
    if isinstance(node, exp.Like | exp.ILike) and "\\" in node.expression.name:
        return "A backslash in LIKE", "Use regexp_matches."
    return None
