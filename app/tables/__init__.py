"""The one reader of users' tables: text, Excel, parquet, Stata, SPSS, SAS and data frames."""

from cohortwise.tables.outcomes import Outcome
from cohortwise.tables.reading import TableSource, read_table
from cohortwise.tables.table import Table
from cohortwise.tables.writing import write_table

__all__ = ["Outcome", "Table", "TableSource", "read_table", "write_table"]
