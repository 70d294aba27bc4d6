"""The input and the output of every reader: the columns to load, and the loaded table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa

from woesql.common.text import normalize_column_name
from woesql.schema.base import Value
from woesql.schema.feature import Feature, expand_pairs, list_operands
from woesql.schema.inputs import ColumnDtype, NumberConversion, Operand
from woesql.schema.model_spec import Target


@dataclass(frozen=True)
class ReadSchema:
    """The columns to read from a file or frame, and what the caller already knows about them.

    Every key is a column name normalized by `normalize_column_name`.
    """

    dtypes: Mapping[str, ColumnDtype] = frozendict()
    """The dtype to read each column as. The dtype of any other column is inferred."""
    features: Mapping[str, Feature] = frozendict()
    """The fitted feature that bins each column. Its cuts and conversion disambiguate number formats."""
    column_keys: frozenset[str] | None = None
    """The columns to read, or None to read all of them."""
    categorical_keys: frozenset[str] = frozenset()
    """The columns that a rule makes categorical, in which words among numbers are categories."""
    operands: tuple[Operand, ...] = ()
    """The columns that the expressions of fitted features read."""

    @classmethod
    def from_features(cls, features: Iterable[Feature], other_columns: Iterable[object] | None = ()) -> Self:
        """Return a schema for the columns that `features` require and the columns named in `other_columns`.

        If `other_columns` is None, every column is read.
        """
        dtypes: dict[str, ColumnDtype] = {}
        feature_by_key: dict[str, Feature] = {}
        # A feature of its own has more cuts than an axis, which is better evidence for a number format.
        features = sorted(features, key=lambda feature: feature.axes is None)
        for source in expand_pairs(features):
            dtypes |= {normalize_column_name(name): dtype for name, dtype in source.input.required_columns.items()}
            if not source.expression:
                feature_by_key[normalize_column_name(source.name)] = source
        column_keys = (
            None if other_columns is None else frozenset([*dtypes, *map(normalize_column_name, other_columns)])
        )
        operands = tuple(list_operands(features))
        return cls(frozendict(dtypes), frozendict(feature_by_key), column_keys, operands=operands)

    @classmethod
    def from_features_and_target(cls, features: Iterable[Feature], target: Target | None) -> Self:
        """Return a schema for the columns that `features` require and the label and weight columns of `target`."""
        return cls.from_features(features, target.columns if target else ())

    def includes(self, name: str) -> bool:
        """Return whether the column `name` is to be read."""
        return self.column_keys is None or normalize_column_name(name) in self.column_keys

    def get_dtype(self, name: str) -> ColumnDtype | None:
        """Return the dtype to read the column `name` as, or None if it is to be inferred."""
        return self.dtypes.get(normalize_column_name(name))

    def is_categorical(self, name: str) -> bool:
        """Return whether a rule makes the column `name` categorical."""
        return normalize_column_name(name) in self.categorical_keys

    def get_feature(self, name: str) -> Feature | None:
        """Return the feature or the axis that bins the column `name`, if there is one."""
        return self.features.get(normalize_column_name(name))

    def get_conversion(self, name: str) -> NumberConversion | None:
        """Return the edits with which the numbers in the column `name` were read in training."""
        if feature := self.get_feature(name):
            return feature.conversion
        key = normalize_column_name(name)
        return next((one.conversion for one in self.operands if normalize_column_name(one.column) == key), None)


@dataclass(frozen=True)
class LoadedTable:
    """A file or frame as typed Arrow columns. Every mapping is keyed by column name."""

    table: pa.Table
    all_column_names: Sequence[str]
    """The name of every column in the file or frame, including those that were not read."""
    column_errors: Mapping[str, str] = frozendict()
    """The error message for each unusable column. It is raised only if the column is used."""
    conversions: Mapping[str, NumberConversion] = frozendict()
    """The edits that were needed to parse each column of formatted numbers."""
    raw_columns: Mapping[str, pa.ChunkedArray] = frozendict()
    """The cells of a text file or worksheet before type inference."""
    source_frame: Any = None
    """The frame that `table` was converted from. For a lazy frame, it is the collected result."""
    missing_codes: Mapping[str, tuple[Value, ...]] = frozendict()
    """The values that were read as missing only because they are listed in `missing_values`."""
