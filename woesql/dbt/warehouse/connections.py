"""Converts a dbt target to a connection that `open_engine` accepts."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from woesql.common.errors import InputError, import_extra
from woesql.common.overwrites import expand_path
from woesql.dbt.warehouse.profiles import Target
from woesql.engines.duckdb_file import DuckDbFile

_DB_ADVICE = "Pass the database URL as --db, or as con in woesql.dbt_table()."
_LIBPQ_KEYS = ("sslmode", "sslcert", "sslkey", "sslrootcert")
_DEFAULT_CONNECT_TIMEOUT_SECONDS = "10"


def build_connection(target: Target) -> Any:
    """Return a `DuckDbFile` or a SQLAlchemy URL for `target`. This opens no connection."""
    build = _BUILDER_BY_ADAPTER.get(target.adapter)
    if build is None:
        raise InputError(f"woesql cannot connect with a dbt target of type {target.adapter!r}. {_DB_ADVICE}")
    return build(target)


def _create_url(target: Target, driver: str, query: Mapping[str, str | None], **parts: str | None) -> Any:
    """Return a URL with the settings that most adapters share, overridden by `parts`."""
    port = target.get_setting("port")
    if port and not port.isdecimal():
        raise InputError(f"The port of the dbt target {target.name!r} is not a number. Correct it in profiles.yml.")
    common_parts = {
        "username": target.get_setting("user", "username"),
        "password": target.get_setting("password", "pass"),
        "host": target.get_setting("host", "server"),
        "port": int(port) if port else None,
        "database": target.database,
    }
    parameters = {name: value for name, value in query.items() if value}
    return import_extra("sqlalchemy", "db").URL.create(driver, query=parameters, **common_parts | parts)


def _get_settings(target: Target, *keys: str) -> dict[str, str | None]:
    return {key: target.get_setting(key) for key in keys}


def _require_method(target: Target, *supported_methods: str) -> None:
    """Raise InputError unless the target's authentication method is unset or is one of `supported_methods`."""
    method = target.get_setting("method")
    if method and method not in supported_methods:
        raise InputError(f"woesql cannot connect to {target.adapter} with the dbt method {method!r}. {_DB_ADVICE}")


def _build_duckdb_file(target: Target) -> DuckDbFile:
    path = target.get_setting("path") or ":memory:"
    if re.match(r"\w{2,}:|:memory:", path):
        raise InputError(f"The path of the dbt target {target.name!r} is not a local DuckDB file. {_DB_ADVICE}")
    # dbt resolves the path against its working directory, which is usually the project's root.
    for directory in (target.project.root, expand_path(".")):
        if (file_path := directory / expand_path(path)).is_file():
            return DuckDbFile(file_path, search_directory=target.project.root.resolve())
    raise InputError(f"The database file of the dbt target {target.name!r} does not exist. Run dbt build first.")


def _build_postgres_url(target: Target) -> Any:
    _require_method(target, "database")
    session_options = [
        f"-c {name}=" + re.sub(r"([\\\s])", r"\\\1", value)
        for name, value in _get_settings(target, "role", "search_path").items()
        if value
    ]
    query = _get_settings(target, *_LIBPQ_KEYS) | {
        # The host can be a socket directory, which the authority of a URL cannot hold.
        "host": target.get_setting("host"),
        "connect_timeout": target.get_setting("connect_timeout") or _DEFAULT_CONNECT_TIMEOUT_SECONDS,
        "options": " ".join(session_options),
    }
    return _create_url(target, "postgresql", query, host=None)


def _build_mysql_url(target: Target) -> Any:
    return _create_url(target, target.adapter, _get_settings(target, "unix_socket"), database=target.schema)


def _build_trino_url(target: Target) -> Any:
    _require_method(target, "none", "ldap", "jwt")
    query = {"access_token": target.get_setting("jwt_token")}
    return _create_url(target, "trino", query, database=f"{target.database}/{target.schema}")


def _build_snowflake_url(target: Target) -> Any:
    if target.get_setting("private_key", "private_key_path", "oauth_client_id"):
        raise InputError(
            f"woesql cannot use the key pair or OAuth client of the dbt target {target.name!r}. {_DB_ADVICE}"
        )
    query = _get_settings(target, "warehouse", "role", "authenticator", "token")
    database = f"{target.database}/{target.schema}"
    return _create_url(target, "snowflake", query, host=target.get_setting("account"), database=database)


def _build_bigquery_url(target: Target) -> Any:
    _require_method(target, "oauth", "service-account")
    query = {"credentials_path": target.get_setting("keyfile"), "location": target.get_setting("location")}
    project_id = target.get_setting("execution_project") or target.database
    return _create_url(target, "bigquery", query, host=project_id, database=None)


def _build_databricks_url(target: Target) -> Any:
    token = target.get_setting("token")
    if token is None:
        raise InputError(f"The dbt target {target.name!r} has no token, and woesql cannot use OAuth. {_DB_ADVICE}")
    query = _get_settings(target, "http_path", "catalog", "schema")
    return _create_url(target, "databricks", query, username="token", password=token, database=None)


_BUILDER_BY_ADAPTER: Mapping[str, Callable[[Target], Any]] = frozendict(
    duckdb=_build_duckdb_file,
    postgres=_build_postgres_url,
    redshift=_build_postgres_url,
    mysql=_build_mysql_url,
    mariadb=_build_mysql_url,
    trino=_build_trino_url,
    snowflake=_build_snowflake_url,
    bigquery=_build_bigquery_url,
    databricks=_build_databricks_url,
)
