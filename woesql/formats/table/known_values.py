"""Reads the types and categories of a bin table's features from data, to resolve ambiguous labels."""

from collections.abc import Iterable
from typing import NamedTuple

from woesql.common import limits
from woesql.common.errors import InputError
from woesql.common.text import format_list
from woesql.datasets.factory import open_dataset
from woesql.engines.column_types import DTYPE_BY_COLUMN_TYPE
from woesql.readers.base import ReadSchema
from woesql.readers.locations import Data
from woesql.schema.base import Dtype
from woesql.sql.aggregates import build_distinct_rows_query


class KnownColumn(NamedTuple):
    dtype: Dtype | None = None
    categories: frozenset[str] = frozenset()
    """The distinct values of a text column."""


def fetch_known_columns(data: Data, feature_names: Iterable[str]) -> dict[str, KnownColumn]:
    """Return the column of each of `feature_names` that `data` has."""
    names = list(feature_names)
    known_columns = {}
    with open_dataset(data, ReadSchema.from_features((), names)) as dataset:
        for name in filter(dataset.columns.has, names):
            dtype = DTYPE_BY_COLUMN_TYPE.get(dataset.columns.get_type(name))
            rows = []
            if dtype == "text":
                relation = dataset.get_relation((), [name])
                sql = build_distinct_rows_query(relation, [(name, "text")], max_row_count=limits.MAX_CATEGORIES)
                rows = dataset.engine.fetch_rows(sql)
            known_columns[name] = KnownColumn(dtype, frozenset(value.strip(" ") for _, value in rows if value))
        if not known_columns:
            raise InputError(f"data (--data) has no column for the features {format_list(names)}. Pass rows to score.")
    return known_columns
