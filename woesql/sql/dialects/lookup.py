"""Finds a dialect by name."""

from woesql.common.errors import InputError
from woesql.common.text import suggest_choice
from woesql.sql.dialects.base import Dialect
from woesql.sql.dialects.definitions import DIALECTS


def find_dialect(name: str) -> Dialect | None:
    """Return the dialect that has `name` as its name, its sqlglot name or one of its drivers, or None."""
    normalized_name = name.lower().replace(" ", "")
    if normalized_name in DIALECTS:
        return DIALECTS[normalized_name]
    for dialect in DIALECTS.values():
        if normalized_name == dialect.sqlglot_name or normalized_name in dialect.drivers or name in dialect.drivers:
            return dialect
    return None


def get_dialect(name: str) -> Dialect:
    """Return the dialect for `name`, as `find_dialect` does, but raise InputError if there is none."""
    dialect = find_dialect(str(name))
    if dialect is None:
        raise InputError(f"There is no dialect {name!r}. {suggest_choice(name, DIALECTS)}")
    return dialect
