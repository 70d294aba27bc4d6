"""The options that resolve what a bin table leaves ambiguous."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from woesql.common.errors import InputError
from woesql.common.text import format_list, normalize_column_name
from woesql.formats.points import ScaleOptions
from woesql.readers.locations import Data
from woesql.schema.base import Value
from woesql.schema.rules import Closed, FeatureType, Sign

NO_SEPARATOR = "none"
"""The `group_separator` that makes each label one category."""


@dataclass(frozen=True)
class TableOptions:
    """`woesql.from_table` documents each field."""

    columns: Mapping[str, str] = frozendict()
    types: Mapping[str, FeatureType] = frozendict()
    group_separator: str | None = None
    data: Data = None
    special: Sequence[Value] = ()
    closed: Closed | None = None
    extend_ranges: bool = False
    default_points: float | None = None
    sign: Sign | None = None
    scale: ScaleOptions = ScaleOptions()  # noqa: RUF009  It is immutable.

    def __post_init__(self) -> None:
        for name, mapping in (("columns (--column)", self.columns), ("types (--type)", self.types)):
            if not isinstance(mapping, Mapping):
                raise InputError(f"{name} must be a mapping, not {mapping!r}.")
        if isinstance(self.special, str) or not isinstance(self.special, Sequence):
            raise InputError(f"special (--special) must be a list of codes, not {self.special!r}.")
        if self.group_separator == "":
            raise InputError(f"group_separator (--group-separator) is empty. Pass a text, or {NO_SEPARATOR!r}.")
        choices: list[tuple[str, object, Any]] = [
            ("closed (--closed)", self.closed, Closed),
            ("sign (--sign)", self.sign, Sign),
        ]
        choices += [("types (--type)", value, FeatureType) for value in self.types.values()]
        for name, value, literal in choices:
            allowed = get_args(literal.__value__)
            if value is not None and value not in allowed:
                raise InputError(f"{name} must be one of {format_list(allowed)}, not {value!r}.")

    def get_type(self, feature_name: str) -> FeatureType | None:
        key = normalize_column_name(feature_name)
        return next((value for name, value in self.types.items() if normalize_column_name(name) == key), None)
