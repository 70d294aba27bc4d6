import sqlite3
from contextlib import closing

import duckdb
import pytest

import woesql


@pytest.fixture(params=["frame", "csv", "parquet", "duckdb", "sqlite"])
def store(request, tmp_path):
    """Return a function that stores a pandas frame in one kind of source, and returns the `data` argument for it."""
    with closing(duckdb.connect()) as duckdb_connection, closing(sqlite3.connect(":memory:")) as sqlite_connection:

        def store_frame(frame):
            path = tmp_path / f"rows.{request.param}"
            match request.param:
                case "frame":
                    return frame
                case "csv":
                    frame.to_csv(path, index=False)
                case "parquet":
                    frame.to_parquet(path)
                case "duckdb":
                    duckdb_connection.execute("CREATE OR REPLACE TABLE rows AS FROM frame")
                    return woesql.table("rows", duckdb_connection)
                case "sqlite":
                    frame.to_sql("rows", sqlite_connection, index=False, if_exists="replace")
                    return woesql.table("rows", sqlite_connection)
            return path

        yield store_frame
