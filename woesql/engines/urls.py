"""Parses database URLs, and keeps their passwords out of messages."""

import os
import re
from typing import Any
from urllib.parse import quote, quote_plus

from woesql.common.errors import InputError, import_extra

_SECRET_PARAMETER_SUBSTRINGS = ("pass", "pwd", "token", "secret", "key", "credential", "odbc_connect")
"""A URL query parameter whose name contains one of these has its value redacted from error messages."""
_ODBC_PASSWORD_PATTERN = re.compile(r"(?i)(?:pwd|password)\s*=\s*(?:\{([^}]+)|([^;]+))")


def parse_url(text: str) -> Any:
    """Return `text` as a SQLAlchemy URL. The error for an invalid URL does not quote it."""
    sqlalchemy = import_extra("sqlalchemy", "db")
    try:
        url = sqlalchemy.make_url(text)
    except sqlalchemy.exc.ArgumentError, ValueError:
        url = None
    # After an unescaped '@', the rest of the password is parsed as the host name, which driver errors include.
    after_user_name = text.partition("://")[2].partition(":")[2]
    if url is None or "@" in f"{url.host}{url.database}" or (url.password and after_user_name.count("@") > 1):
        raise InputError(
            "Cannot parse the database URL. "
            "Write it as dialect://user:password@host/database, with %40 for an '@' in the password."
        )
    return url


def find_secrets(url: Any) -> tuple[str, ...]:
    """Return the password and secret query parameters of the SQLAlchemy `url`, in each form that a message may use."""
    values = [str(url.password or "")]
    # dbt users mark any setting as secret, such as a host or a user name, by the name of its environment variable.
    values += [value for name, value in os.environ.items() if name.startswith("DBT_ENV_SECRET")]
    for name, parameter_values in url.normalized_query.items():
        if any(substring in name.lower() for substring in _SECRET_PARAMETER_SUBSTRINGS):
            values += parameter_values
            values += map("".join, _ODBC_PASSWORD_PATTERN.findall(";".join(parameter_values)))
    secrets: set[str] = set()
    for value in filter(None, values):
        secrets |= {value, quote(value), quote(value, safe=""), quote_plus(value), repr(value)[1:-1]}
    # Longest first, because one secret may contain another.
    return tuple(sorted(secrets, key=len, reverse=True))


def redact_path(path: str) -> str:
    """Return the path of a database file without anything that resembles `user:password@` or `?name=value`."""
    path = re.sub(r"(?s):.*@", ":***@", path)
    return re.sub(r"(?s)([?;&\s]\w+=).*", r"\1***", path)
