"""The names and the data types of the generated models' columns on each adapter."""

import re

from sqlglot import exp

from woesql.dbt.context import HASH_COLUMN
from woesql.sql import identifiers
from woesql.sql.dialects import Dialect

CONTRACT_ADAPTERS = ("duckdb", "postgres", "redshift", "snowflake", "bigquery", "spark", "databricks", "athena")
"""DuckDB, and the adapters for which dbt's documentation lists model contracts."""

_TEXT_COLUMN_PATTERN = re.compile(
    rf"(?s).*_bin|reason_(code_)?\d+|feature|bin|strength|status|segment|band|{HASH_COLUMN}"
)
_TEXT_TYPE_BY_ADAPTER = frozendict(
    bigquery="string", spark="string", databricks="string", athena="string", redshift="varchar(4000)", trino="varchar"
)


def resolve_identifier(column: str, dialect: Dialect) -> exp.Identifier:
    """Return the identifier that the output column `column` has in `dialect`."""
    return identifiers.build_identifier(identifiers.make_legal_name(column, dialect), dialect)


def format_column_name(column: str, dialect: Dialect) -> str:
    return resolve_identifier(column, dialect).sql(dialect.sqlglot_name)


def get_computed_type(column: str, dialect: Dialect) -> str:
    """Return the data type of `column`, which a generated model computes."""
    if _TEXT_COLUMN_PATTERN.fullmatch(column):
        return _TEXT_TYPE_BY_ADAPTER.get(dialect.name, "text")
    if column == "count":
        return "int64" if dialect.name == "bigquery" else "bigint"
    return "date" if column == "period" else dialect.double_type.lower()
