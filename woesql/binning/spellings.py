"""Decides which spellings of a text are one category, and which of them a bin must list."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from woesql.binning.histogram import Histogram
from woesql.common.text import TextMatching, get_category_key, normalize_text
from woesql.schema.base import Value


@dataclass(frozen=True)
class Levels:
    """A column's categories. Spellings with the same `get_level_key` are one level."""

    histogram: Histogram
    """One cell for each level. The value of a cell is its index in `keys` and `spellings`."""
    keys: Sequence[Value]
    spellings: Sequence[tuple[Value, ...]]
    """The spellings of each level, the most frequent first."""

    @classmethod
    def from_values(cls, histogram: Histogram, values: Sequence[Value], matching: TextMatching) -> Self:
        """Create the levels from a histogram that has one cell for each of `values`."""
        merged, indices_by_key = _merge_cells(histogram, values, lambda value: get_level_key(value, matching))
        spellings = [tuple(values[index] for index in indices) for indices in indices_by_key.values()]
        return cls(merged, list(indices_by_key), spellings)

    def list_spellings(self, cells: Histogram) -> list[Value]:
        """Return every spelling of `cells`, which are a subset of the cells of `histogram`."""
        return [value for level in cells.low for value in self.spellings[level]]


def merge_whitespace_variants(histogram: Histogram, matching: TextMatching) -> Histogram:
    """Return a text histogram with normalized whitespace. Text that is only whitespace becomes missing."""
    values = histogram.low.tolist()
    if all(normalize_whitespace(value, matching) == value for value in values):
        return histogram
    merged, indices_by_text = _merge_cells(histogram, values, lambda value: normalize_whitespace(str(value), matching))
    texts = np.array(list(indices_by_text), dtype=object)
    return replace(merged, low=texts, high=texts)


def normalize_whitespace(text: str, matching: TextMatching) -> str:
    """Return `text` as a bin lists it: with its letter case, but without the whitespace that `matching` ignores."""
    return get_category_key(text, "exact" if matching == "exact" else "ignore_whitespace")


def get_match_key(value: Value, matching: TextMatching) -> Value:
    """Return a key that is equal for the values that scoring cannot distinguish."""
    return get_category_key(value, matching) if isinstance(value, str) else value


def get_level_key(value: Value, matching: TextMatching) -> Value:
    """Return a key that is equal for the values that training merges. Unlike scoring, it ignores the Unicode form."""
    if not isinstance(value, str):
        return value
    key = get_category_key(value, matching)
    return unicodedata.normalize("NFC", key) if matching == "ignore_whitespace" else normalize_text(key)


def remove_redundant_spellings(values: Iterable[Value], matching: TextMatching) -> tuple[Value, ...]:
    """Return the first of each set of `values` that scoring cannot distinguish."""
    value_by_key: dict[Value, Value] = {}
    for value in values:
        value_by_key.setdefault(get_match_key(value, matching), value)
    return tuple(value_by_key.values())


def can_distinguish_groups(groups: Sequence[Sequence[Value]], matching: TextMatching) -> bool:
    """Return whether, under `matching`, each value of `groups` is in only one group and is not missing."""
    keys = [key for group in groups for key in {get_match_key(value, matching) for value in group}]
    return "" not in keys and len(keys) == len(set(keys))


def _merge_cells(
    histogram: Histogram, values: Sequence[Value], get_key: Callable[[Value], Value]
) -> tuple[Histogram, dict[Value, list[int]]]:
    """Return one cell for each key in ascending order, and the indices of each key's values by descending weight."""
    indices_by_key = defaultdict(list)
    # Rounding keeps an engine's summation error from breaking ties.
    for index in np.argsort(-histogram.weight.round(6), kind="stable").tolist():
        indices_by_key[get_key(values[index])].append(index)
    sorted_indices = {key: indices_by_key[key] for key in sorted(indices_by_key)}

    cell_order = np.array([index for indices in sorted_indices.values() for index in indices], dtype=np.intp)
    key_indices = np.repeat(np.arange(len(sorted_indices)), [len(indices) for indices in sorted_indices.values()])
    starts = np.flatnonzero(np.diff(key_indices, prepend=-1))
    return replace(histogram[cell_order], low=key_indices, high=key_indices).merge_runs(starts), sorted_indices
