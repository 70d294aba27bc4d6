"""The time of every operation on frames and files, as a multiple of the time that DuckDB takes to scan them."""

from functools import partial

import duckdb
import polars as pl
import pyarrow as pa

from benchmarks.formatting import format_table
from benchmarks.synthetic_data import FrameSpec
from benchmarks.workflow import TABLE_HEADER, build_api_operations, build_cli_operations, measure_operations

FRAME_SPECS = frozendict(
    {
        "1,000 x 20": FrameSpec(row_count=1000, feature_count=20),
        "1M x 50": FrameSpec(),
        "100k x 1,000": FrameSpec(row_count=100_000, feature_count=1000),
        "heavy skew": FrameSpec(skew=4),
        "mostly missing": FrameSpec(missing_share=0.9),
        "5,000-category text": FrameSpec(category_count=5000),
        "0.1% events": FrameSpec(base_log_odds=-8),
    }
)


def scan_rows(rows):
    """Read every value of `rows` once, with a query that stored column statistics cannot answer."""
    # DuckDB resolves the table name to the local variable.
    duckdb.sql("SELECT MAX(HASH(COLUMNS(*))) FROM rows").fetchall()


def scan_csv(path):
    scan_rows(duckdb.read_csv(str(path)))


def scan_parquet(directory):
    scan_rows(duckdb.read_parquet(f"{directory}/*"))


def measure_frames(context):
    """Yield a table row for each pandas frame, and one for a Polars frame."""
    for label, spec in FRAME_SPECS.items():
        frame = context.make_frame(spec)
        scan = partial(scan_rows, pa.Table.from_pandas(frame))
        yield measure_operations(context, f"pandas, {label}", scan, build_api_operations(frame, context.work_directory))

    frame = context.make_frame(FrameSpec())
    scan = partial(scan_rows, pa.Table.from_pandas(frame))
    operations = build_api_operations(pl.from_pandas(frame), context.work_directory)
    yield measure_operations(context, "Polars, 1M x 50", scan, operations)


def measure_files(context):
    """Yield table rows for CSV and Parquet inputs, through the API and the command line."""
    output_path = context.work_directory / "output.parquet"
    csv_path = context.work_directory / "rows.csv"
    pl.from_pandas(context.make_frame(FrameSpec())).write_csv(csv_path)
    for label, path, scan_path in (
        ("CSV, 1M x 50", csv_path, scan_csv),
        ("Parquet, 1M x 50", context.make_parquet_directory(file_count=1), scan_parquet),
    ):
        scan = partial(scan_path, path)
        api_operations = build_api_operations(path, context.work_directory, destination=output_path)
        yield measure_operations(context, label, scan, api_operations)
        cli_operations = build_cli_operations(path, context.work_directory, destination=output_path)
        yield measure_operations(context, f"{label}, command line", scan, cli_operations)

    large_directory = context.make_parquet_directory(file_count=10)
    operations = build_api_operations(large_directory, context.work_directory, destination=output_path)
    yield measure_operations(context, "Parquet, 10M x 50", partial(scan_parquet, large_directory), operations)


def run_section(context):
    return format_table(TABLE_HEADER, [*measure_frames(context), *measure_files(context)])
