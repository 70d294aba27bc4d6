"""Driver behavior, on fake connections. None of these tests runs on the warehouse that it names."""

import sys
from types import SimpleNamespace

import pyarrow as pa
import pytest
import sqlalchemy

import woesql
from tests.support import fake_drivers
from tests.support.fake_drivers import describe_column
from woesql.engines.connections import open_engine
from woesql.sql import ddl, identifiers
from woesql.sql.dialects import get_dialect
from woesql.sql.render import Relation

MODEL = woesql.from_map({"x": {"< 5": 1, ">= 5": 2}})
NO_RESULT = (None, [])


def fetch_column_types(connection):
    with open_engine(connection) as engine:
        return engine.get_column_types(Relation("loans", engine.dialect))


def has_ddl(connection):
    return any(sql.startswith(("CREATE", "ALTER", "DROP")) for sql in connection.statements)


@pytest.mark.parametrize(
    ("module_name", "attributes", "expected_dialect"),
    [
        ("mssql_python.connection", {}, "sqlserver"),
        ("pyodbc", {"getinfo": lambda self, key: {17: "Microsoft SQL Server"}[key]}, "sqlserver"),
        ("pyodbc", {"getinfo": lambda self, key: {17: "PostgreSQL"}[key]}, "postgres"),
        ("adbc_driver_manager.dbapi", {"adbc_get_info": lambda self: {"vendor_name": "Snowflake"}}, "snowflake"),
    ],
)
def test_dialect_is_inferred_from_the_driver_or_the_product(module_name, attributes, expected_dialect):
    with open_engine(fake_drivers.connect(module_name, "duckdb", **attributes)) as engine:
        assert engine.dialect.name == expected_dialect


def test_unknown_odbc_product_needs_a_dialect():
    connection = fake_drivers.connect("pyodbc", "duckdb", getinfo=lambda self, key: "Teradata")
    with pytest.raises(woesql.InputError, match="pass dialect="):
        MODEL.transform(woesql.table("loans", connection))


def test_adbc_columns_have_arrow_types():
    description = [describe_column("day", pa.date32()), describe_column("name", pa.large_string())]
    connection = fake_drivers.connect(
        "adbc_driver_manager", "duckdb", {"": (description, [])}, adbc_get_info=lambda self: {"vendor_name": "DuckDB"}
    )
    assert fetch_column_types(connection) == {"day": "date", "name": "text"}


def test_bigquery_client_is_wrapped_and_arrays_are_not_numbers(monkeypatch):
    description = [describe_column("n", "INTEGER"), describe_column("ids", "INTEGER", null_ok=False)]
    connection = fake_drivers.connect("google.cloud", "bigquery", {"": (description, [])}, close=lambda self: None)
    monkeypatch.setitem(sys.modules, "google.cloud.bigquery.dbapi", SimpleNamespace(connect=lambda client: connection))
    assert fetch_column_types(SimpleNamespace(query_and_wait=None)) == {"n": "integer", "ids": "other"}


def test_bigquery_path_in_backticks_is_the_source():
    connection = fake_drivers.connect("google.cloud", "bigquery")
    with pytest.raises(woesql.InputError, match="would replace the data being read"):
        MODEL.transform(woesql.table("`memory.main.loans`", connection), into="main.loans", replace=True)
    assert not has_ddl(connection)


def test_pymssql_dates_are_distinguished_from_binary():
    replies = {
        r"^EXEC sp_describe_first_result_set N'SELECT": (
            [describe_column("name", 1)],
            [(0, 1, "day", 1, 42, "datetime2(7)"), (0, 2, "version", 1, 189, "timestamp")],
        ),
        "": ([describe_column("day", 2), describe_column("version", 2)], []),
    }
    assert fetch_column_types(fake_drivers.connect("pymssql", "tsql", replies)) == {"day": "date", "version": "other"}


def test_oracle_long_is_not_an_integer():
    description = [describe_column("notes", SimpleNamespace(name="DB_TYPE_LONG"))]
    assert fetch_column_types(fake_drivers.connect("oracledb", "oracle", {"": (description, [])})) == {"notes": "other"}


@pytest.mark.parametrize("has_transaction", [False, True])
@pytest.mark.parametrize("module_name", ["oracledb", "snowflake.connector"])
def test_ddl_never_commits_the_open_transaction(module_name, has_transaction):
    replies = {
        "CURRENT_TRANSACTION": ([describe_column("id", 2)], [("17" if has_transaction else None,)]),
        "^CREATE": NO_RESULT,
    }
    attributes = {"transaction_in_progress": has_transaction} if module_name == "oracledb" else {}
    connection = fake_drivers.connect(module_name, "duckdb", replies, **attributes)
    with open_engine(connection) as engine:
        if has_transaction:
            with pytest.raises(woesql.InputError, match="would commit"), engine.write_transaction():
                engine.execute("CREATE TABLE t (x INT)")
        else:
            with engine.write_transaction():
                engine.execute("CREATE TABLE t (x INT)")
    assert has_ddl(connection) != has_transaction


def test_sqlalchemy_commit_reaches_a_driver_that_hides_its_transaction_state():
    connection = fake_drivers.connect(
        "pymssql", "duckdb", close=lambda self: None, create_function=lambda *_, **__: None
    )
    engine = sqlalchemy.create_engine("sqlite://", creator=lambda: connection, _initialize=False)
    with engine.connect() as sqlalchemy_connection:
        MODEL.transform(woesql.table("loans", sqlalchemy_connection, dialect="duckdb"), into="scores", allow_drift=True)
        assert "COMMIT" not in connection.statements
        sqlalchemy_connection.commit()
        assert connection.statements[-1] == "COMMIT"


def test_athena_replace_is_rejected_before_any_table_is_created():
    connection = fake_drivers.connect("pyathena", "trino")
    connection.database.execute("CREATE TABLE scores AS SELECT 1 AS y")
    with pytest.raises(woesql.InputError, match="renames only Iceberg tables"):
        MODEL.transform(woesql.table("loans", connection), into="scores", replace=True)
    assert not has_ddl(connection)


@pytest.mark.parametrize(("column", "needs_mapping"), [("loan amount_woe", True), ("amount_woe", False)])
def test_databricks_column_mapping_is_set_only_if_needed(column, needs_mapping):
    dialect = get_dialect("databricks")
    sql = ddl.build_create_table(identifiers.parse_table_name("t", dialect), "SELECT 1", [column], dialect)
    assert ("TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS" in sql) == needs_mapping
