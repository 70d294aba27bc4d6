"""Writing files that dbt will run through Jinja, so that users' text comes out of it unchanged."""

import re
import uuid
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2

_STAND_IN = f"woesql_dbt_{uuid.uuid4().hex}"


def as_text(text: str) -> str:
    """Jinja that renders as `text`. A raw block would not do, since the text could end it."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text).replace("\r", "{{ '\\r' }}")


def as_string(text: str) -> str:
    """A Jinja string literal with nothing in it that dbt's own scanning could trip on."""
    escaped = (char if char.isalnum() or char in " _-.:/" else f"\\U{ord(char):08x}" for char in text)
    return f"'{''.join(escaped)}'"


def around(expression: str, sql_over: Callable[[str], str]) -> str:
    """SQL with a Jinja expression as its table or column. sqlglot cannot parse one, so a name stands in."""
    return as_text(sql_over(_STAND_IN)).replace(_STAND_IN, expression)


def fill(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(**context)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        "[%",
        "%]",
        "[[",
        "]]",
        "[#",
        "#]",
        loader=jinja2.PackageLoader("woesql", "templates/dbt"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
