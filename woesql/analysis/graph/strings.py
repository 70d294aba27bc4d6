"""Character mappings and LIKE patterns, shared by the evaluator and the text automata."""

import unicodedata
from collections.abc import Callable
from functools import cache

type CharacterMap = str | tuple[tuple[str, str], ...]
"""The name of a built-in mapping, or explicit (character, replacement) pairs."""


def _convert_case(character: str, convert: Callable[[str], str]) -> str:
    converted = convert(character)
    return converted if len(converted) == 1 else character


_NAMED_MAPS: frozendict[str, Callable[[str], str]] = frozendict(
    lower=lambda character: _convert_case(character, str.lower),
    upper=lambda character: _convert_case(character, str.upper),
    lower_ascii=lambda character: character.lower() if character.isascii() else character,
    upper_ascii=lambda character: character.upper() if character.isascii() else character,
    unaccent=lambda character: unicodedata.normalize("NFD", character)[0],
)


@cache
def get_character_mapper(character_map: CharacterMap) -> Callable[[str], str]:
    if isinstance(character_map, str):
        return _NAMED_MAPS[character_map]
    replacements = dict(reversed(character_map))
    return lambda character: replacements.get(character, character)


def map_characters(text: str, character_map: CharacterMap) -> str:
    return "".join(map(get_character_mapper(character_map), text))


def start_like(pattern: str) -> frozenset[int]:
    """Return the indices in the LIKE `pattern` that the empty text reaches."""
    return _skip_wildcards(pattern, {0})


def advance_like(pattern: str, indices: frozenset[int], character: str) -> frozenset[int]:
    reached = set()
    for index in indices - {len(pattern)}:
        if pattern[index] == "%":
            reached.add(index)
        elif pattern[index] in ("_", character):
            reached.add(index + 1)
    return _skip_wildcards(pattern, reached)


def match_like(text: str, pattern: str) -> bool:
    """Match without backtracking, so that the time is bounded for any `pattern`."""
    indices = start_like(pattern)
    for character in text:
        indices = advance_like(pattern, indices, character)
    return len(pattern) in indices


def _skip_wildcards(pattern: str, indices: set[int]) -> frozenset[int]:
    for index, symbol in enumerate(pattern):
        if symbol == "%" and index in indices:
            indices.add(index + 1)
    return frozenset(indices)
