"""Formats values for labels and messages, and normalizes text for comparison."""

import difflib
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

type TextMatching = Literal["exact", "ignore_whitespace", "ignore_case"]
"""Which differences between a text and a category are ignored. `get_category_key` defines each level."""

SPACE_EQUIVALENTS = "\t\n\r\u00a0"

_SPACE_TRANSLATION = str.maketrans(dict.fromkeys(SPACE_EQUIVALENTS, " "))
_MIN_SUGGESTION_SIMILARITY = 0.7
_MAX_LISTED_CHOICES = 25
# Numbers whose magnitude is outside this range are written in scientific notation.
_MIN_FIXED_POINT = 1e-9
_MAX_FIXED_POINT = 1e16


def format_value(value: bool | str | float) -> str:
    """Return a value as tables and labels show it. A number has its shortest form that parses back exactly."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return value
    number = float(value)
    if number.is_integer() and abs(number) < _MAX_FIXED_POINT:
        return str(int(number))
    if _MIN_FIXED_POINT <= abs(number) < _MAX_FIXED_POINT:
        return format(Decimal(repr(number)), "f")
    return repr(number)


def format_list(items: Iterable[object], max_items: int = 10) -> str:
    """Join the `repr` of the first `max_items` items, and count the rest: "'a', 'b' and 3 more"."""
    texts = [repr(item) for item in items]
    listed = ", ".join(texts[:max_items])
    if len(texts) > max_items:
        return f"{listed} and {len(texts) - max_items:,} more"
    return listed


def format_count(count: float, noun: str) -> str:
    """Return "1 row" or "1,200 rows"."""
    suffix = "" if count == 1 else "s"
    return f"{count:,.0f} {noun}{suffix}"


def suggest_choice(unknown_name: object, choices: Iterable[str]) -> str:
    """Return a sentence that names the choice most similar to `unknown_name`, or lists the choices if none is."""
    choice_by_lowercase = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(
        str(unknown_name).lower(), choice_by_lowercase, n=1, cutoff=_MIN_SUGGESTION_SIMILARITY
    )
    if matches:
        return f"Did you mean {choice_by_lowercase[matches[0]]!r}?"
    return f"Choose from {format_list(choice_by_lowercase.values(), _MAX_LISTED_CHOICES)}."


def normalize_text(text: str) -> str:
    """Return a comparison key that ignores letter case, Unicode normal form and surrounding spaces."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.strip(" ")).casefold())


def get_category_key(text: str, matching: TextMatching) -> str:
    """Return the form in which `text` is compared with categories. The generated SQL computes the same form.

    Every level trims spaces. "ignore_whitespace" first replaces SPACE_EQUIVALENTS with spaces, and "ignore_case" also
    converts letters to lower case.
    """
    if matching != "exact":
        text = text.translate(_SPACE_TRANSLATION)
    if matching == "ignore_case":
        text = text.lower() if text.isascii() else "".join(map(lowercase_letter, text))
    return text.strip(" ")


def lowercase_letter(character: str) -> str:
    """Return the lower case of a letter whose two cases map to each other, and any other character unchanged.

    Engines disagree about the other letters, such as the Turkish dotted capital I.
    """
    lowercase = character.lower()
    return lowercase if len(lowercase) == 1 and lowercase.upper() == character else character


def normalize_column_name(name: object) -> str:
    """Return the same key as `normalize_text`, but also ignore other surrounding whitespace."""
    return normalize_text(str(name).strip())
