"""Rejects the Parquet files of a table format, which keeps deleted and superseded rows on disk."""

from collections.abc import Iterable
from pathlib import Path

from woesql.common.errors import InputError

_METADATA_PATTERN_BY_FORMAT = frozendict(
    {
        "Delta Lake": "_delta_log",
        "Apache Hudi": ".hoodie",
        "Apache Iceberg": "metadata/[v0-9]*.metadata.json*",
    }
)
"""The glob pattern that matches in the root directory of a table."""


def validate_not_lakehouse_table(path: str, file_paths: Iterable[str]) -> None:
    """Raise `InputError` if any of `file_paths`, which `path` matches, is inside a Delta, Hudi or Iceberg table."""
    directories = {parent.resolve() for parent in {Path(file_path).parent for file_path in file_paths}}
    for directory in sorted(directories.union(*(directory.parents for directory in directories))):
        for format_name, pattern in _METADATA_PATTERN_BY_FORMAT.items():
            if any(directory.glob(pattern)):
                raise InputError(
                    f"{path} has files of the {format_name} table {directory}, which can include deleted and "
                    "superseded rows. Query the table through its engine (--db, or woesql.table()), or export it "
                    "as plain Parquet."
                )
