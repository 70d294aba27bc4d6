"""The state and the argument types that all methods of `Model` share."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Final

from woesql.schema.model_spec import ModelSpec

type Names = str | int | Iterable[object] | None
"""One name, several names, or None for no names. Each name is converted with `str`."""


class Inherit(enum.Enum):
    """The default of an option for which None means "none". It selects the value that the scorecard was fitted with."""

    INHERIT = enum.auto()

    def __repr__(self) -> str:
        return self.name


INHERIT: Final = Inherit.INHERIT


@dataclass(frozen=True, repr=False)
class ModelBase:
    spec: ModelSpec


def normalize_names(names: Names) -> tuple[str, ...]:
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(str(name) for name in names)
