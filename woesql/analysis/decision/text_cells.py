"""Partitions a text column into classes of strings that no condition distinguishes.

A condition applies a chain of steps (trimming, character mapping, slicing) to the column and tests the result against
constants or a LIKE pattern. That is a finite automaton, so a breadth-first search of the product of all automata
finds the shortest string of every class.
"""

import itertools
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from woesql.analysis.graph import strings
from woesql.analysis.graph.nodes import Node, walk_nodes

MAX_AUTOMATON_STEPS = 400_000

type Step = tuple[str, Any]
type Chain = tuple[Step, ...]

_STEP_OPS = ("map_characters", "ltrim", "rtrim", "slice", "length")
_MAX_COMPARED_LENGTH = 200
_COUNTED_CHARACTER = "_"
_LAST_CASED_CODE_POINT = 0x1E943
_COMBINING_ACCENTS = "\u0301\u0307\u030c"


@dataclass(frozen=True)
class TextPartition:
    representatives: list[str]
    is_complete: bool
    """Whether every string is in the class of some representative."""
    varying_nodes: set[Node]
    """The nodes whose value is a transformed copy of the column, and so varies within a class."""
    unsupported_nodes: set[Node]
    """The nodes that use such a value in a way that is not modelled."""


def partition_text(roots: Sequence[Node], column: Node) -> TextPartition:
    chains: dict[Node, set[Chain]] = {column: {()}}
    constants: dict[Chain, set[str]] = defaultdict(set)
    patterns: set[tuple[Chain, str]] = set()
    unsupported = set()
    for node in walk_nodes(roots):
        inputs = {chain for arg in node.args for chain in chains.get(arg, ())}
        if not inputs or node.op == "is_null":
            continue
        if node.op in ("case", "retype"):
            chains[node] = inputs
        elif node.op in _STEP_OPS and (node.op != "slice" or node.value[0] >= 0):
            chains[node] = {(*chain, (node.op, node.value)) for chain in inputs}
        elif node.op == "like":
            patterns |= {(chain, node.value) for chain in inputs}
        elif (compared := _get_compared_texts(node)) is not None:
            for chain in inputs:
                constants[chain].update(compared)
        else:
            unsupported.add(node)
    representatives, is_complete = _find_representatives(constants, sorted(patterns, key=repr))
    return TextPartition(representatives, is_complete, set(chains), unsupported)


def _get_compared_texts(node: Node) -> Iterable[str] | None:
    """Return the constants that a condition tests. A length is represented by a text of that many characters."""
    if node.op == "in" and node.args[0].type.kind == "text":
        return frozenset(node.value)
    if node.op not in ("in", "compare") or not node.args[0].type.is_exact:
        return None
    lengths = node.value if node.op == "in" else [arg.value for arg in node.args if arg.is_constant]
    if not lengths or not all(hasattr(length, "is_finite") and length <= _MAX_COMPARED_LENGTH for length in lengths):
        return None
    return [_COUNTED_CHARACTER * length for length in range(int(max(lengths)) + 2)]


def _find_representatives(
    constants: dict[Chain, set[str]], patterns: list[tuple[Chain, str]]
) -> tuple[list[str], bool]:
    texts = sorted({*itertools.chain(*constants.values()), *(pattern for _, pattern in patterns)})
    alphabet = _build_alphabet(texts, [*constants, *(chain for chain, _ in patterns)])
    merged: dict[Chain, set[str]] = defaultdict(set)
    for chain, chain_constants in constants.items():
        merged[_normalize_chain(chain, alphabet)] |= chain_constants
    automata: list[_Automaton] = [_ConstantsAutomaton(chain, merged[chain]) for chain in merged]
    automata += [_LikeAutomaton(_normalize_chain(chain, alphabet), pattern) for chain, pattern in patterns]
    candidates = list(dict.fromkeys([*texts, "", " ", alphabet[0]]))
    # With one chain there is a class for each constant and one for the rest, so no search is needed.
    if len(automata) == len(merged) == 1 and {*map(automata[0].classify, candidates)} == {*texts, None}:
        return candidates, True
    found, is_complete = _search_product(automata, alphabet)
    return list(dict.fromkeys([*found, " ", *([] if is_complete else candidates)])), is_complete


def _build_alphabet(texts: Sequence[str], chains: Sequence[Chain]) -> list[str]:
    """Return characters such that any other behaves like one of them. The first occurs in no constant."""
    characters = set(" ".join(texts) + " ")
    named_maps = set()
    for op, parameter in {step for chain in chains for step in chain}:
        if op in ("ltrim", "rtrim"):
            characters.update(parameter)
        elif op == "map_characters" and isinstance(parameter, str):
            named_maps.add(parameter)
        elif op == "map_characters":
            characters.update(*itertools.chain(*parameter))
    if "unaccent" in named_maps:
        accented = (unicodedata.normalize("NFC", base + accent) for base in characters for accent in _COMBINING_ACCENTS)
        characters |= {character for character in accented if len(character) == 1}
    if named_maps:
        characters.update(*(_get_case_variants().get(_get_case_key(character), ()) for character in list(characters)))
    candidates = itertools.chain("?#~", map(chr, itertools.count(0x4E00)))
    unused = next(character for character in candidates if character not in characters)
    return [unused, *sorted(characters, key=lambda character: (not character.isprintable(), character))]


def _get_case_key(character: str) -> str:
    return strings.map_characters(strings.map_characters(character, "upper"), "lower")


@cache
def _get_case_variants() -> dict[str, list[str]]:
    variants = defaultdict(list)
    for character in map(chr, range(_LAST_CASED_CODE_POINT + 1)):
        if character.lower() != character.upper():
            variants[_get_case_key(character)].append(character)
    return variants


def _normalize_chain(chain: Chain, alphabet: Sequence[str]) -> Chain:
    """Reorder and merge steps, so that most chains with the same effect on `alphabet` become equal."""
    mapping = {character: character for character in alphabet}
    trims: list[Step] = []
    for index, (op, parameter) in enumerate(chain):
        if op in ("ltrim", "rtrim"):
            trims.append((op, parameter))
        elif op == "map_characters" and _commutes_with_trims(parameter, trims, mapping.values()):
            mapping = {source: strings.map_characters(text, parameter) for source, text in mapping.items()}
        else:
            remaining = chain[index:]
            break
    else:
        remaining = ()
    if len({characters for _, characters in trims}) == 1:
        trims = sorted(set(trims))
    pairs = tuple((source, text) for source, text in mapping.items() if source != text)
    return (*([("map_characters", pairs)] if pairs else []), *trims, *remaining)


def _commutes_with_trims(character_map: strings.CharacterMap, trims: Sequence[Step], texts: Iterable[str]) -> bool:
    mapper = strings.get_character_mapper(character_map)
    return all(
        len(mapper(character)) == 1 and (character in trimmed) == (mapper(character) in trimmed)
        for character in "".join(texts)
        for _, trimmed in trims
    )


class _Automaton:
    """Runs a chain one character at a time. The state of each step wraps the state of the steps after it."""

    def __init__(self, chain: Chain, start: Any) -> None:
        self._chain = chain
        for op, _ in reversed(chain):
            if op == "rtrim":
                start = (start, start)
            elif op in ("ltrim", "slice"):
                start = (0, start)
        self.start = start

    def advance_test(self, state: Any, character: str) -> Any:
        raise NotImplementedError

    def get_test_result(self, state: Any) -> object:
        raise NotImplementedError

    def advance(self, state: Any, character: str, depth: int = 0) -> Any:
        if depth == len(self._chain):
            return self.advance_test(state, character)
        op, parameter = self._chain[depth]
        if op == "length":
            return self.advance(state, _COUNTED_CHARACTER, depth + 1)
        if op == "map_characters":
            for mapped in strings.get_character_mapper(parameter)(character):
                state = self.advance(state, mapped, depth + 1)
            return state
        if op == "rtrim":
            # The pair holds the state before the trailing characters, and the state after them.
            advanced = self.advance(state[1], character, depth + 1)
            return (state[0] if character in parameter else advanced), advanced
        count, inner = state
        if op == "ltrim":
            return state if not count and character in parameter else (1, self.advance(inner, character, depth + 1))
        start, length = parameter
        if count < start:
            return count + 1, inner
        if length is None:
            return count, self.advance(inner, character, depth + 1)
        return state if count == start + length else (count + 1, self.advance(inner, character, depth + 1))

    def get_result(self, state: Any) -> object:
        for op, _ in self._chain:
            if op in ("ltrim", "rtrim", "slice"):
                state = state[0] if op == "rtrim" else state[1]
        return self.get_test_result(state)

    def classify(self, text: str) -> object:
        state = self.start
        for character in text:
            state = self.advance(state, character)
        return self.get_result(state)


class _ConstantsAutomaton(_Automaton):
    """Its state is the text read so far, or None once that is a prefix of no constant."""

    def __init__(self, chain: Chain, constants: set[str]) -> None:
        super().__init__(chain, "")
        self._constants = constants
        self._prefixes = {text[:length] for text in constants for length in range(len(text) + 1)}

    def advance_test(self, state: str | None, character: str) -> str | None:
        return state + character if state is not None and state + character in self._prefixes else None

    def get_test_result(self, state: str | None) -> str | None:
        return state if state in self._constants else None


class _LikeAutomaton(_Automaton):
    def __init__(self, chain: Chain, pattern: str) -> None:
        super().__init__(chain, strings.start_like(pattern))
        self._pattern = pattern

    def advance_test(self, state: frozenset[int], character: str) -> frozenset[int]:
        return strings.advance_like(self._pattern, state, character)

    def get_test_result(self, state: frozenset[int]) -> bool:
        return len(self._pattern) in state


def _search_product(automata: Sequence[_Automaton], alphabet: Sequence[str]) -> tuple[list[str], bool]:
    """Return the shortest string for each combination of results, and whether the search finished."""

    @cache
    def list_successors(automaton: _Automaton, state: Any) -> list[Any]:
        return [automaton.advance(state, character) for character in alphabet]

    start = tuple(automaton.start for automaton in automata)
    text_by_state = {start: ""}
    # The empty string has its own entry, since some engines cannot store it.
    text_by_results: dict[object, str] = {None: ""}
    queue = deque([start])
    for _ in range(MAX_AUTOMATON_STEPS // (len(alphabet) * max(len(automata), 1)) + 1):
        if not queue:
            break
        state = queue.popleft()
        successors = [list_successors(*pair) for pair in zip(automata, state, strict=True)]
        for index, character in enumerate(alphabet):
            successor = tuple(states[index] for states in successors)
            if successor not in text_by_state or not text_by_state[successor]:
                text = text_by_state[state] + character
                results = tuple(automaton.get_result(part) for automaton, part in zip(automata, successor, strict=True))
                text_by_results.setdefault(results, text)
                if successor not in text_by_state:
                    text_by_state[successor] = text
                    queue.append(successor)
    return list(text_by_results.values()), not queue
