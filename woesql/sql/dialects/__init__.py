"""The supported SQL dialects, and the differences between them that sqlglot does not translate."""

from woesql.sql.dialects.base import PERIOD_UNITS, Dialect
from woesql.sql.dialects.definitions import DIALECTS, DUCKDB
from woesql.sql.dialects.lookup import find_dialect, get_dialect

__all__ = ["DIALECTS", "DUCKDB", "PERIOD_UNITS", "Dialect", "find_dialect", "get_dialect"]
