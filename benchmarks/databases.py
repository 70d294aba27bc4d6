"""The time of every operation inside PostgreSQL, and on Spark with two executors."""

import logging
import time
from functools import partial

import polars as pl
import psycopg

import woesql
from benchmarks.context import get_required_variable
from benchmarks.formatting import format_ratio, format_table
from benchmarks.optbinning_client import start_optbinning_worker
from benchmarks.synthetic_data import TARGET, FrameSpec
from benchmarks.timing import time_call
from benchmarks.workflow import TABLE_HEADER, build_api_operations, build_cli_operations, measure_operations
from tests.support.warehouses import start_spark_session

SMALL_FRAME_SPEC = FrameSpec(row_count=200_000, feature_count=20)
SMALL_TABLE = "woesql_benchmark_small"
LARGE_TABLE = "woesql_benchmark_large"
OUTPUT_TABLE = "woesql_benchmark_output"
POSTGRES_TYPE_BY_DTYPE_KIND = frozendict(f="double precision", i="integer")


def build_scan_sql(table_name, columns):
    """Return the baseline query, which takes the minimum and maximum of each of `columns`."""
    aggregates = ", ".join(f"MIN({column}), MAX({column})" for column in columns)
    return f"SELECT {aggregates} FROM {table_name}"


def create_postgres_table(connection, table_name, frame):
    """Load `frame` into a new table, and return the table's location."""
    column_definitions = ", ".join(
        f"{column} {POSTGRES_TYPE_BY_DTYPE_KIND.get(frame[column].dtype.kind, 'text')}" for column in frame
    )
    connection.execute(f"DROP TABLE IF EXISTS {table_name}; CREATE UNLOGGED TABLE {table_name} ({column_definitions})")
    with connection.cursor().copy(f"COPY {table_name} FROM STDIN (FORMAT csv)") as copy:
        copy.write(pl.from_pandas(frame).write_csv(include_header=False))
    connection.execute(f"VACUUM ANALYZE {table_name}")
    return woesql.table(table_name, connection)


def compare_postgres_fit(context, connection, url):
    """Return a sentence that compares fitting inside PostgreSQL with fetching the rows for optbinning."""
    table = create_postgres_table(connection, LARGE_TABLE, context.make_frame(FrameSpec()))
    with start_optbinning_worker() as call_worker:
        timers = {
            "optbinning": partial(call_worker, "time_postgres_fit", url=url, table_name=LARGE_TABLE),
            "woesql": partial(time_call, partial(woesql.fit, table, TARGET)),
        }
        seconds = context.compare_timers(timers)
    speedup = format_ratio(seconds["optbinning"] / seconds["woesql"])
    return (
        f"Fitting 1M x 50 inside PostgreSQL takes {seconds['woesql']:.0f} s, "
        f"which is {speedup} as fast as fetching the rows and running optbinning."
    )


def measure_postgres_operations(context, connection, url):
    frame = context.make_frame(SMALL_FRAME_SPEC)
    table = create_postgres_table(connection, SMALL_TABLE, frame)
    scan = partial(connection.execute, build_scan_sql(SMALL_TABLE, frame.columns))
    api_operations = build_api_operations(table, context.work_directory, destination=OUTPUT_TABLE)
    cli_operations = build_cli_operations(
        SMALL_TABLE, context.work_directory, destination=OUTPUT_TABLE, database_url=url
    )
    return [
        measure_operations(context, "PostgreSQL, 200k x 20", scan, api_operations),
        measure_operations(context, "PostgreSQL, 200k x 20, command line", scan, cli_operations),
    ]


def measure_postgres(context):
    """Return the table rows and the summary sentence for PostgreSQL."""
    url = get_required_variable("WOESQL_TEST_POSTGRES")
    with psycopg.connect(url, autocommit=True) as connection:
        try:
            summary = compare_postgres_fit(context, connection, url)
            return measure_postgres_operations(context, connection, url), summary
        finally:
            connection.execute(f"DROP TABLE IF EXISTS {LARGE_TABLE}, {SMALL_TABLE}, {OUTPUT_TABLE}")


def measure_spark_operations(context, session):
    frame = context.make_frame(SMALL_FRAME_SPEC)
    parquet_path = context.work_directory / "small.parquet"
    frame.to_parquet(parquet_path)
    session.read.parquet(str(parquet_path)).createTempView(SMALL_TABLE)
    scan_sql = build_scan_sql(SMALL_TABLE, frame.columns)
    table = woesql.table(SMALL_TABLE, session)
    operations = build_api_operations(table, context.work_directory, destination=OUTPUT_TABLE)
    return [measure_operations(context, "Spark, 200k x 20", lambda: session.sql(scan_sql).collect(), operations)]


def measure_spark_fit(context, session):
    """Return a sentence with the time of one large fit on Spark, and whether DuckDB fits the same model."""
    parquet_directory = context.work_directory / "spark"
    parquet_directory.mkdir()
    for seed in range(5):
        context.make_frame(FrameSpec(feature_count=20, seed=seed)).to_parquet(parquet_directory / f"{seed}.parquet")

    start_time = time.perf_counter()
    spark_model = woesql.fit(session.read.parquet(str(parquet_directory)), TARGET)
    seconds = time.perf_counter() - start_time

    is_same_model = spark_model == woesql.fit(parquet_directory, TARGET)
    comparison = "is identical to" if is_same_model else "**differs from**"
    return (
        f"Spark with two one-core executors fits 5M x 20 from Parquet in {seconds:.0f} s, with the driver limited to "
        f"64 MB of results. The model {comparison} the one that DuckDB fits."
    )


def measure_spark(context):
    """Return the table rows and the summary sentence for Spark."""
    # With this limit, any operation that collected the rows on the driver would fail.
    settings = {"spark.driver.maxResultSize": "64m"}
    session = start_spark_session(context.work_directory, "local-cluster[2,1,2048]", **settings)
    logging.getLogger("py4j").setLevel(logging.ERROR)
    try:
        return measure_spark_operations(context, session), measure_spark_fit(context, session)
    finally:
        session.stop()


def run_section(context):
    postgres_rows, postgres_summary = measure_postgres(context)
    spark_rows, spark_summary = measure_spark(context)
    return "\n\n".join([format_table(TABLE_HEADER, postgres_rows + spark_rows), postgres_summary, spark_summary])
