"""Identifies DB-API drivers, and corrects the column types and values that some of them report inexactly."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pandas as pd

from woesql.sql import statements
from woesql.sql.dialects import DIALECTS, Dialect, find_dialect

_ODBC_DBMS_NAME = 17
"""The SQL_DBMS_NAME argument of ODBC's SQLGetInfo."""


def get_driver_name(connection: Any) -> str:
    """Return the top-level package that defines the class of `connection`."""
    return type(connection).__module__.partition(".")[0]


def infer_dialect(connection: Any) -> Dialect | None:
    """Return the dialect of the driver that defines the class of `connection` or one of its bases."""
    for cls in connection.__class__.__mro__:
        package = cls.__module__.partition(".")[0]
        # ODBC and ADBC connect to any engine.
        if package == "pyodbc" and hasattr(connection, "getinfo"):
            return _find_product_dialect(connection.getinfo(_ODBC_DBMS_NAME))
        if package == "adbc_driver_manager":
            return _find_product_dialect(connection.adbc_get_info().get("vendor_name", ""))
        if dialect := find_dialect(package):
            return dialect
    return None


def _find_product_dialect(product_name: str) -> Dialect | None:
    """Return the dialect for a name such as "Microsoft SQL Server" or "PostgreSQL"."""
    normalized_name = product_name.lower().replace(" ", "")
    return next((dialect for name, dialect in DIALECTS.items() if name in normalized_name), None)


def get_description(cursor: Any, dialect: Dialect) -> Sequence[Any]:
    """Return `cursor.description`, with the type ARRAY where BigQuery's driver gives the type of the elements."""
    description: Sequence[Any] = cursor.description
    if dialect.name != "bigquery":
        return description
    # The driver exposes a field's mode only through this private attribute, and through `null_ok`.
    if schema := getattr(getattr(cursor, "_query_rows", None), "schema", None):
        array_names = {field.name for field in schema if field.mode == "REPEATED"}
    else:
        array_names = {entry[0] for entry in description if entry[-1] is False}
    return [(entry[0], "ARRAY", *entry[2:]) if entry[0] in array_names else entry for entry in description]


def execute_plainly(connection: Any, cursor: Any, sql: str) -> None:
    cursor.execute(sql)


def execute_exactly(connection: Any, cursor: Any, sql: str) -> None:
    """Execute the query `sql` so that no decimal is fetched as a float. Pass each column to `restore_values`."""
    match get_driver_name(connection):
        case "chdb":
            sql += statements.CLICKHOUSE_EXACT_JSON_SETTINGS
        case "oracledb":
            cursor.outputtypehandler = _fetch_oracle_number_as_decimal
    cursor.execute(sql)


def restore_values(connection: Any, type_code: object, values: Sequence[Any]) -> Sequence[Any]:
    """Return one column of a result of `execute_exactly` as the Python type that corresponds to `type_code`."""
    if get_driver_name(connection) == "chdb" and str(type_code).removeprefix("Nullable(").startswith("DateTime"):
        return [None if value is None else pd.Timestamp(value) for value in values]
    # psycopg2 returns BYTEA as a memoryview.
    return [bytes(value) if isinstance(value, memoryview | bytearray) else value for value in values]


def _fetch_oracle_number_as_decimal(cursor: Any, metadata: Any) -> Any:
    """Fetch a NUMBER that may have a fraction as a Decimal. By default, oracledb converts it to a float."""
    if metadata.type_code.name == "DB_TYPE_NUMBER" and metadata.scale != 0:
        return cursor.var(Decimal, arraysize=cursor.arraysize)
    return None
