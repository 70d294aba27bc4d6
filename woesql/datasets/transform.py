"""The entry points of `Model.transform` and `Model.score`."""

import os
from dataclasses import replace
from typing import Any

from woesql.common.files import PathLike
from woesql.common.progress import show_progress
from woesql.datasets import writers
from woesql.datasets.columns import ALL_COLUMNS
from woesql.datasets.factory import open_dataset, resolve_location
from woesql.datasets.input_files import check_output_against_data
from woesql.readers.base import ReadSchema
from woesql.readers.locations import Data, TableLocation
from woesql.schema.model_spec import ModelSpec
from woesql.sql.queries import Query

_PROGRESS_LABEL = "Applying the model"


def transform_data(spec: ModelSpec, data: Data, query: Query, *, allow_drift: bool = False) -> Any:
    """Return the query's result as the same type of frame as `data`, or as pandas for a file or a table."""
    with (
        open_dataset(data, _get_read_schema(spec, query), check_units=False) as dataset,
        show_progress(_PROGRESS_LABEL),
    ):
        return dataset.transform(spec, query, allow_drift=allow_drift)


def write_transformed_data(
    spec: ModelSpec,
    data: Data,
    query: Query,
    destination: PathLike,
    *,
    replace_table: bool = False,
    allow_drift: bool = False,
) -> None:
    """Write the query's result to a file or, if `data` is in a database, to a new table in that database."""
    location = resolve_location(data)
    is_table = isinstance(location, TableLocation) and not writers.is_file_destination(destination)
    if not is_table:
        check_output_against_data(destination, location)
        computed_columns = replace(query, keep=()).get_output_columns(spec)
        destination = writers.FileDestination(os.fspath(destination), frozenset(computed_columns))
    with (
        open_dataset(location, _get_read_schema(spec, query), writable=is_table, check_units=False) as dataset,
        show_progress(_PROGRESS_LABEL),
    ):
        dataset.write_transform(spec, query, destination, replace_table=replace_table, allow_drift=allow_drift)


def _get_read_schema(spec: ModelSpec, query: Query) -> ReadSchema:
    other_columns = None if ALL_COLUMNS in query.keep else query.keep
    return ReadSchema.from_features(query.get_features(spec), other_columns)
