"""Parses the numbers and booleans that exports store as text."""

import re

NUMBER_PATTERN = r"[-+]?(?:inf(?:inity)?|\d+(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+)"


def parse_number(text: str) -> float | None:
    """Return `text` as a number, or None if it is not a number, is an infinity literal or has a leading zero."""
    normalized = text.strip().lower()
    if not re.fullmatch(NUMBER_PATTERN, normalized) or "inf" in normalized:
        return None
    # A leading zero marks an identifier such as the ZIP code 00202, which must stay text.
    if re.match(r"0\d", normalized):
        return None
    return float(normalized)


def parse_number_or_boolean(text: str) -> float | bool | None:
    """Return `text` as a boolean or a number, or None if it is neither."""
    match text.strip().lower():
        case "true":
            return True
        case "false":
            return False
        case _:
            return parse_number(text)
