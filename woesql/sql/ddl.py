"""The statements that create, rename and drop tables, in each engine's syntax."""

import re
from collections.abc import Sequence

from sqlglot import exp

from woesql.sql.dialects import Dialect

_RENAMES_WITHIN_SCHEMA = ("duckdb", "sqlite", "postgres", "redshift", "bigquery", "oracle")
"""The dialects in which the new name of a table must be unqualified."""
_DELTA_MAPPED_NAME_PATTERN = re.compile(r"[ ,;{}()\n\t=]")
"""A Delta table allows these characters in a column name only with column mapping, which older readers lack."""


def build_create_table(table: exp.Table, query: str, columns: Sequence[str], dialect: Dialect) -> str:
    """Return the statement that creates `table` from the result of `query`, whose column names are `columns`."""
    name = table.sql(dialect.sqlglot_name)
    match dialect.name:
        case "sqlserver":
            # SQL Server does not allow WITH in a subquery.
            ctes, select_keyword, select_body = query.rpartition("\nSELECT\n")
            return f"{ctes}\nSELECT * INTO {name} FROM ({select_keyword}{select_body}) AS result"
        case "clickhouse":
            options = " ENGINE = MergeTree ORDER BY tuple()"
        case "databricks" if any(map(_DELTA_MAPPED_NAME_PATTERN.search, columns)):
            options = " TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
        case _:
            options = ""
    return f"CREATE TABLE {name}{options} AS\n{query}"


def build_rename_table(old: exp.Table, new: exp.Table, dialect: Dialect) -> str:
    """Return the statement that renames table `old` to `new`, which is in the same schema."""
    sqlglot_name = dialect.sqlglot_name
    old_name = old.sql(sqlglot_name)
    if dialect.name == "sqlserver":
        old_literal = exp.Literal.string(old_name).sql(sqlglot_name)
        new_literal = exp.Literal.string(new.name).sql(sqlglot_name)
        return f"EXEC sp_rename N{old_literal}, N{new_literal}"
    if dialect.name == "clickhouse":
        return f"RENAME TABLE {old_name} TO {new.sql(sqlglot_name)}"
    new_name = new.this if dialect.name in _RENAMES_WITHIN_SCHEMA else new
    return f"ALTER TABLE {old_name} RENAME TO {new_name.sql(sqlglot_name)}"


def build_drop(name: exp.Table, dialect: Dialect, kind: str = "table") -> str:
    """Return the statement that drops the table, index or trigger `name`."""
    return f"DROP {kind.upper()} {name.sql(dialect.sqlglot_name)}"


def build_sqlite_pragma(name: str, value: int | None = None) -> str:
    """Return the statement that sets the pragma `name` to `value` or, by default, reads it."""
    return f"PRAGMA {name}" if value is None else f"PRAGMA {name} = {value}"
