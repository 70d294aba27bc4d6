"""A DuckDB database file, with a setting that a URL cannot carry."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class DuckDbFile:
    path: Path
    search_directory: Path
    """The directory in which to find the files that the database's views read by a relative path."""
