"""Tables as people bring them, and results and reports as files that other programs open."""

from .column import MISSING, Categories, Column
from .table import DataTable, TableSource, read_table

__all__ = ["MISSING", "Categories", "Column", "DataTable", "TableSource", "read_table"]
