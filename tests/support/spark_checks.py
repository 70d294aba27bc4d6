"""Checks that run on a classic SparkSession and, with `python -m`, on Spark Connect in a process of its own."""

import sys
import uuid
from pathlib import Path

import pytest

import woesql
from tests.support import assert_same_bins, assert_same_rows, make_signal_frame
from tests.support.signals import Terminated, raise_on_sigterm, signal_when, wait_until
from tests.support.warehouses import start_spark_session

MODEL = woesql.from_map({"x": {"< 5": 1, ">= 5": 2}, "kind": {"{a}": 3, "b": 4}})
ROWS_QUERY = "SELECT * FROM VALUES (9007199254740993, 1D, '{a}'), (NULL, 7D, 'b') AS t(id, x, kind)"


def check_dataframe_result_is_usable_after_the_call(session):
    frame = make_signal_frame(400, 2)
    spark_frame = session.createDataFrame(frame.reset_index())
    model = woesql.fit(spark_frame, "y", exclude="index")
    assert_same_bins(model, woesql.fit(frame, "y"))
    scorecard = model.scorecard(frame)
    scores = scorecard.score(spark_frame, keep="index")
    woe_values = MODEL.transform(session.sql(ROWS_QUERY), keep="id")
    assert not [table for table in session.catalog.listTables() if table.isTemporary]
    assert_same_rows(scores.orderBy("index").toPandas(), scorecard.score(frame))
    assert list(map(tuple, woe_values.orderBy("x_woe").collect())) == [(2**53 + 1, 1, 3), (None, 2, 4)]
    assert MODEL.transform(woesql.table(ROWS_QUERY, session), keep="id")["id"].max() == 2**53 + 1


def check_table_under_a_dataframe_is_never_replaced(session):
    name = f"t_{uuid.uuid4().hex}"
    session.sql(f"CREATE TABLE {name} USING parquet AS {ROWS_QUERY}")
    for dataframe in (session.table(name).where("x > 0"), session.read.parquet(*session.table(name).inputFiles())):
        with pytest.raises(woesql.InputError, match="would replace the data being read"):
            MODEL.transform(dataframe, into=name, replace=True)
    MODEL.transform(session.sql(ROWS_QUERY), into=name, replace=True)
    assert session.table(name).columns == ["x_woe", "kind_woe"]


def check_sigterm_cancels_the_job(session, count_active_jobs):
    source = woesql.table("SELECT RAND() * id AS x, 'b' AS kind FROM RANGE(0, 1000000000000, 1, 1)", session)
    with raise_on_sigterm(), signal_when(count_active_jobs), pytest.raises(Terminated):
        MODEL.transform(source)
    wait_until(lambda: not count_active_jobs())


if __name__ == "__main__":
    from pyspark import SparkContext

    connect_session = start_spark_session(Path(sys.argv[1]), "local[1]", connect=True)
    assert "connect" in type(connect_session).__module__
    check_dataframe_result_is_usable_after_the_call(connect_session)
    check_table_under_a_dataframe_is_never_replaced(connect_session)
    status_tracker = SparkContext.getOrCreate().statusTracker()
    check_sigterm_cancels_the_job(connect_session, lambda: len(status_tracker.getActiveJobsIds()))
    connect_session.stop()
