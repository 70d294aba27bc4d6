"""Builds the dbt seed, a CSV file with a row for each bin."""

import math
from dataclasses import dataclass

from woesql.common.text import format_value
from woesql.metrics import tables
from woesql.reporting.display import format_csv
from woesql.schema.model_spec import ModelSpec

TEXT_COLUMNS = ("segment", "feature", "bin")

_IV_DECIMALS = 6


@dataclass(frozen=True)
class Seed:
    columns: list[str]
    rows: list[list[str | float]]
    """A missing number is an empty string."""

    def format_csv(self) -> str:
        return format_csv([self.columns, *(map(format_value, row) for row in self.rows)])


def build_seed(spec: ModelSpec) -> Seed:
    """Return the bins of the model and of each segment's scorecard."""
    columns = ["feature", "bin", "count", "events", "non_events", "woe", "iv"]
    if spec.segments:
        columns.insert(0, "segment")
    if spec.scorecard:
        columns.append("points")

    rows = []
    for segment_label, segment_spec in {"all rows": spec, **spec.segment_specs}.items():
        for bin_row in tables.build_all_bins_table(segment_spec):
            row = {"segment": segment_label} | bin_row
            rows.append([_convert_cell(column, row.get(column)) for column in columns])
    return Seed(["row_count" if column == "count" else column for column in columns], rows)


def _convert_cell(column: str, value: str | float | None) -> str | float:
    if isinstance(value, str):
        return value
    if value is None or math.isnan(value):
        return ""
    # Adding 0.0 turns -0.0 into 0.0.
    return (round(value, _IV_DECIMALS) if column == "iv" else value) + 0.0
