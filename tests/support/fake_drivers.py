"""Connections that imitate the drivers of warehouses that cannot run here. They execute their SQL on DuckDB."""

import re

import duckdb
import sqlglot


class FakeCursor:
    def __init__(self, connection):
        self.connection = connection
        self.description = None
        self._rows = []

    def execute(self, sql):
        self.connection.statements.append(sql)
        self.description, self._rows = self.connection.run_statement(sql)

    def fetchall(self):
        return self._rows

    def close(self):
        pass


class FakeConnection:
    """Records each statement. One that matches a pattern in `replies` gets that description and those rows."""

    def __init__(self, sqlglot_name, replies):
        self.sqlglot_name = sqlglot_name
        self.replies = replies
        self.statements = []
        self.database = duckdb.connect()
        self.database.execute("CREATE TABLE loans AS SELECT 7.0::DOUBLE AS x")

    def cursor(self):
        return FakeCursor(self)

    def commit(self):
        self.statements.append("COMMIT")

    def rollback(self):
        self.statements.append("ROLLBACK")

    def run_statement(self, sql):
        for pattern, reply in self.replies.items():
            if re.search(pattern, sql):
                return reply
        result = self.database.execute(sqlglot.transpile(sql, self.sqlglot_name, "duckdb")[0])
        description = [describe_column(name, str(sql_type)) for name, sql_type, *_ in result.description]
        return description, result.fetchall()


def describe_column(name, type_code, null_ok=True):
    return (name, type_code, None, None, None, None, null_ok)


def connect(module_name, sqlglot_name, replies=frozendict(), **attributes):
    """Return a connection to a database with the table `loans`, whose class appears to come from `module_name`."""
    return type("Connection", (FakeConnection,), {"__module__": module_name, **attributes})(sqlglot_name, replies)
