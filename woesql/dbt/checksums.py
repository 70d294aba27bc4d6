"""Renders the test that fails if any constant in the generated SQL or in the seed is edited.

Unit tests cannot see a constant that they do not compare, such as a threshold, a training count or the scale of the
probability. This test compares checksums of the constants instead. It ignores layout and the case of keywords.
"""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from woesql.dbt import jinja
from woesql.dbt.context import RenderContext, render_sql_file

_CONSTANT_PATTERN = "[0-9]+|[-+*/!<>=]|'[^'\n]*'"
_MACRO_PATTERN = re.compile(r"(?ms)^\{% macro (\w+)\(.*?endmacro %\}")
_CHECKSUM_LENGTH = 8
_LINE_WIDTH = 110


def render_constants_test(
    context: RenderContext, sql_files: Mapping[str, str], macro_file: str, seed_rows: Sequence[Sequence[str | float]]
) -> str:
    """Return the test of `sql_files`, which are keyed by file name, and of the macro file and the seed's rows."""
    macros = list(_MACRO_PATTERN.finditer(macro_file))
    texts = {
        "macros": "".join(macro[0] for macro in macros),
        "seed": " ".join(sorted(" ".join(_list_numbers(row)) for row in seed_rows)),
        **sql_files,
    }
    checksums = [f"{jinja.format_literal(name)}:'{_compute_checksum(text)}'," for name, text in texts.items()]
    sql = jinja.render_dbt_template(
        "constants.sql",
        checksum_lines=[line.replace(":", ": ") for line in textwrap.wrap(" ".join(checksums), _LINE_WIDTH)],
        macro_names=f"[{', '.join(macro[1] for macro in macros)}]",
        seed_name=context.seed_name,
        version=context.version,
        constant_pattern='"' + _CONSTANT_PATTERN.replace("\n", r"\n") + '"',
    )
    return render_sql_file(sql.rstrip())


def _list_numbers(row: Iterable[str | float]) -> Iterable[str]:
    """Adapters load a seed's text differently, so only the digits of a label count."""
    for cell in row:
        yield from re.findall("[0-9]+", cell) if isinstance(cell, str) else [f"{cell:.10g}"]


def _compute_checksum(text: str) -> str:
    constants = " ".join(re.findall(_CONSTANT_PATTERN, text))
    # MD5 is the only hash that dbt's Jinja provides.
    return hashlib.md5(constants.encode(), usedforsecurity=False).hexdigest()[:_CHECKSUM_LENGTH]
