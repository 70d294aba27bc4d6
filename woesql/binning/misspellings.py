"""Detects a category in the rules that is probably a misspelling of one in the data."""

import difflib
import re
from collections.abc import Sequence

import numpy as np

from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec
from woesql.binning.spellings import Levels, get_level_key
from woesql.common.errors import InputError

_MIN_SIMILARITY = 0.7
# These two limits bound the number of comparisons.
_MAX_ABSENT_VALUES = 100
_MAX_CANDIDATES = 500
_DIGITS = re.compile(r"\d+")


def validate_listed_values(column: ColumnSpec, levels: Levels, unlisted: Histogram) -> None:
    """Raise InputError if the rules list a text that the data lacks, and omit a similar one that is in `unlisted`."""
    if column.dtype != "text" or column.rules.allow_absent or column.previous_feature:
        return
    observed_keys = set(levels.keys)
    listed_values = [str(value) for group in [*column.listed_groups, column.ordered_values] for value in group]
    absent_values = [
        value for value in listed_values if get_level_key(value, column.text_matching) not in observed_keys
    ]
    most_frequent = unlisted[np.argsort(-unlisted.weight, kind="stable")[:_MAX_CANDIDATES]]
    candidates = [str(levels.spellings[level][0]) for level in most_frequent.low]
    for value in absent_values[:_MAX_ABSENT_VALUES]:
        if near_match := _find_near_match(value, candidates):
            raise InputError(
                f"The rules for {column.name!r} list {value!r}, which is not in the data. Did you mean "
                f"{near_match!r}? To list a category that the data lacks, add the rule allow_absent = true."
            )


def _find_near_match(value: str, candidates: Sequence[str]) -> str | None:
    # Codes that differ only in their numbers, such as "A11" and "A12", are members of a series.
    series = _DIGITS.sub("0", value)
    candidate_by_lowercase = {text.lower(): text for text in candidates if _DIGITS.sub("0", text) != series}
    matches = difflib.get_close_matches(value.lower(), candidate_by_lowercase, n=1, cutoff=_MIN_SIMILARITY)
    # Transposed letters make a short word dissimilar by that measure.
    letters = sorted(value.lower())
    matches += [text for text in candidate_by_lowercase if sorted(text) == letters]
    return candidate_by_lowercase[matches[0]] if matches else None
