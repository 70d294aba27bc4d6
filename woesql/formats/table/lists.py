"""Parses the lists of categories that Python, NumPy, pandas and R print."""

import ast
import re
import warnings
from typing import Any

from woesql.common.errors import InputError
from woesql.formats.values import parse_number_or_boolean

# pandas prints the class of an array before its values, and the length or the categories after them.
_PRINTED_LIST = re.compile(
    r"(?:<\w+Array>\s*)?\[(?P<square>.*?)\](?:\s*(?:Length: |Categories \().*)?"
    r"|\{(?P<curly>.*)\}|c?\((?P<round>['\"].*)\)",
    re.DOTALL,
)
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"""(?:np\.\w+\()?({_QUOTED}|[^\s,'"()]+)\)?[\s,]*""", re.DOTALL)
_NULL_ITEMS = ("nan", "NaN", "None", "<NA>", "NA", "null")


def parse_list(label: str) -> list[Any] | None:
    """Return the items of a `label` such as "['a' 'b']", "[1, 2]" or "[a, b]", or None if it is not a list."""
    printed = _PRINTED_LIST.fullmatch(label.strip())
    if not printed:
        return None
    body = printed[printed.lastgroup or 0].strip()
    items = _split_items(body)
    if "..." in items:
        raise InputError(
            f"The bin {label!r:.80} has '...' in place of some categories. Export the table with every bin as a list."
        )
    if not body:
        return []
    if items and (any(item[0] in "'\"" for item in items) or all(map(_is_literal, items))):
        return list(map(_parse_item, items))
    if re.search(r"[][]", body):
        return None
    return [None if item.strip() in _NULL_ITEMS else item.strip() for item in body.split(",")]


def _split_items(body: str) -> list[str]:
    """Return the quoted and unquoted words of `body`, or nothing if it has other content."""
    items = []
    index = 0
    while item := _ITEM.match(body, index):
        items.append(item[1])
        index = item.end()
    return items if index == len(body) else []


def _is_literal(item: str) -> bool:
    return item in _NULL_ITEMS or parse_number_or_boolean(item) is not None


def _parse_item(item: str) -> Any:
    if item in _NULL_ITEMS:
        return None
    if item[0] not in "'\"":
        literal = parse_number_or_boolean(item)
        return item if literal is None else literal
    try:
        with warnings.catch_warnings(action="error"):
            return ast.literal_eval(item)
    except SyntaxError:
        return item[1:-1]
