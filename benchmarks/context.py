"""The inputs and timers of one benchmark run, at full size or reduced for a smoke test."""

import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from benchmarks.synthetic_data import FrameSpec, make_frame
from benchmarks.timing import measure_best_times, time_call

REPOSITORY_ROOT = Path(__file__).parents[1]
DOCS_DIRECTORY = REPOSITORY_ROOT / "docs"

_MAX_RUNS = 5
_MAX_DISTINCT_PARQUET_FILES = 10
_SMOKE_TEST_ROW_COUNT = 5000
_SMOKE_TEST_FEATURE_COUNT = 5


@dataclass(frozen=True)
class BenchmarkContext:
    """A temporary directory for files, and whether to reduce every input and repetition count."""

    work_directory: Path
    is_smoke_test: bool = False

    def resize_spec(self, spec):
        """Return `spec`, reduced to a few rows and features in a smoke test."""
        if not self.is_smoke_test:
            return spec
        return replace(
            spec, row_count=min(spec.row_count, _SMOKE_TEST_ROW_COUNT), feature_count=_SMOKE_TEST_FEATURE_COUNT
        )

    def make_frame(self, spec):
        """Return the synthetic frame for `spec`, resized for this run."""
        return make_frame(self.resize_spec(spec))

    def make_parquet_directory(self, file_count):
        """Return a directory of `file_count` Parquet files of 1M x 50 each, creating it on first use.

        Only ten files are distinct. The others are hard links to them, which saves disk space and which an engine
        reads as separate files.
        """
        directory = self.work_directory / f"{file_count}M"
        if directory.exists():
            return directory
        directory.mkdir()
        for index in range(file_count):
            seed = index % _MAX_DISTINCT_PARQUET_FILES
            link_target = self.work_directory / f"part_{seed}.parquet"
            if not link_target.exists():
                self.make_frame(FrameSpec(seed=seed)).to_parquet(link_target)
            (directory / f"{index}.parquet").hardlink_to(link_target)
        return directory

    def compare_timers(self, timers, budget_seconds=3):
        """Run `timers` alternately, and return the shortest time of each; see `measure_best_times`."""
        max_runs = 1 if self.is_smoke_test else _MAX_RUNS
        return measure_best_times(timers, budget_seconds=budget_seconds, max_runs=max_runs)

    def measure_seconds(self, function, budget_seconds=3):
        """Return the shortest time of several calls to `function`."""
        return self.compare_timers({"function": partial(time_call, function)}, budget_seconds)["function"]


def get_required_variable(name):
    """Return the environment variable `name`, or exit with a message if it is not set."""
    if not os.environ.get(name):
        raise SystemExit(f"This section needs the environment variable {name}. See docs/benchmarks.md.")
    return os.environ[name]
