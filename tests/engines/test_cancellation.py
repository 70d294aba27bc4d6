"""A signal cancels the running query on the server, and leaves the connection usable."""

import importlib
import signal
import sqlite3
import threading
import uuid
from contextlib import closing

import pytest

import woesql
from tests.support.signals import Terminated, raise_on_sigterm, signal_when, wait_until
from tests.support.warehouses import OPENERS, get_postgres_settings
from woesql.engines.connections import open_engine

MODEL = woesql.from_map({"x": {"< 5": 1, ">= 5": 2}})

each_signal = pytest.mark.parametrize(
    ("signal_number", "exception_type"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, Terminated)]
)


def assert_query_is_cancelled(connection, query, count_queries, signal_number, exception_type):
    """`count_queries` takes a LIKE pattern, and counts the running queries that match it."""
    marker = uuid.uuid4().hex
    pattern = f"SELECT 1 AS m{marker}%"
    with open_engine(connection) as engine:
        with (
            raise_on_sigterm(),
            signal_when(lambda: count_queries(pattern), signal_number),
            pytest.raises(exception_type),
        ):
            engine.fetch_rows(f"SELECT 1 AS m{marker}, {query}")
        wait_until(lambda: not count_queries(pattern))
        assert engine.fetch_rows("SELECT 1") == [(1,)]


@each_signal
def test_sqlite_query_is_interrupted(signal_number, exception_type):
    has_started = threading.Event()
    query = "WITH RECURSIVE r(x) AS (SELECT notify() UNION ALL SELECT x + 1 FROM r) SELECT MAX(x) AS x FROM r"
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("notify", 0, lambda: threading.Timer(0.2, has_started.set).start() or 1)
        with raise_on_sigterm(), signal_when(has_started.is_set, signal_number), pytest.raises(exception_type):
            MODEL.transform(woesql.table(query, connection), into="scores")
        assert connection.execute("SELECT name FROM sqlite_master").fetchall() == []


@each_signal
@pytest.mark.needs("postgres")
@pytest.mark.xdist_group("postgres")
@pytest.mark.parametrize("driver_name", ["psycopg", "psycopg2"])
def test_postgres_query_is_cancelled(open_warehouse, driver_name, signal_number, exception_type):
    def count_queries(pattern):
        sql = "SELECT COUNT(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE %s"
        return open_warehouse("postgres").execute(sql, [pattern])[0][0]

    with closing(importlib.import_module(driver_name).connect(**get_postgres_settings())) as connection:
        assert_query_is_cancelled(connection, "PG_SLEEP(300)", count_queries, signal_number, exception_type)


@each_signal
@pytest.mark.needs("mysql")
@pytest.mark.xdist_group("mysql")
def test_mysql_query_is_cancelled(open_warehouse, tmp_path, signal_number, exception_type):
    def count_queries(pattern):
        sql = "SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE %s"
        return open_warehouse("mysql").execute(sql, [pattern])[0][0]

    with closing(OPENERS["mysql"](tmp_path)) as mysql:
        assert_query_is_cancelled(mysql.connection, "SLEEP(300)", count_queries, signal_number, exception_type)


@pytest.mark.needs("trino")
@pytest.mark.xdist_group("trino")
def test_trino_query_is_cancelled(open_warehouse, tmp_path):
    def count_queries(pattern):
        sql = f"SELECT COUNT(*) FROM system.runtime.queries WHERE state = 'RUNNING' AND query LIKE '{pattern}'"
        return open_warehouse("trino").execute(sql)[0][0]

    tables = ", ".join(f"UNNEST(SEQUENCE(1, 2000)) AS t{index}(n{index})" for index in range(3))
    query = f"SUM(RANDOM() * n0 * n1 * n2) FROM {tables}"
    with closing(OPENERS["trino"](tmp_path)) as trino:
        assert_query_is_cancelled(trino.connection, query, count_queries, signal.SIGTERM, Terminated)
