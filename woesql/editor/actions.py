"""The requests that the page sends to change the session. Bins and pre-bins are given by their index."""

import math
import re
from typing import Annotated, Literal

import pydantic

from woesql.binning.editing import PolicyRule
from woesql.common.errors import InputError
from woesql.schema.base import Count, Record, Text
from woesql.schema.rules import Monotonic, WoePolicy

_MAX_NOTE_LENGTH = 10_000
_SEPARATOR = re.compile(r"[\s,;]+")
_GROUPED_DIGITS = re.compile(r"\d+,\d{3}(?!\d)")


class MergeAction(Record):
    type: Literal["merge"]
    bins: tuple[Count, ...]


class SplitAction(Record):
    type: Literal["split"]
    bin: Count


class NumbersAction(Record):
    type: Literal["set_cuts", "set_special"]
    text: Text

    def parse_numbers(self) -> list[float]:
        """Return the distinct numbers in `text`, in ascending order."""
        if ambiguous := _GROUPED_DIGITS.search(self.text):
            raise InputError(
                f"{ambiguous[0]!r} can be one number or two. Omit thousands separators, and put a space after a comma."
            )
        return sorted({_parse_number(item) for item in _SEPARATOR.split(self.text) if item})


class MoveAction(Record):
    type: Literal["move_categories"]
    prebins: tuple[Count, ...]
    destination: Count | Literal["group", "special"]


class PolicyAction(Record):
    type: Literal["set_policy"]
    rule: PolicyRule
    policy: WoePolicy | Count


class RebinAction(Record):
    type: Literal["rebin"]
    trend: Monotonic


class NoteAction(Record):
    type: Literal["set_note"]
    name: Text
    text: Annotated[Text, pydantic.Field(max_length=_MAX_NOTE_LENGTH)]


class IncludeAction(Record):
    type: Literal["include"]
    name: Text
    is_included: bool


class SaveAction(Record):
    type: Literal["save"]
    model_name: Text
    rules_name: Text | None
    as_scorecard: bool


class SimpleAction(Record):
    type: Literal["undo", "redo", "reset", "refit"]


type BinAction = MergeAction | SplitAction | NumbersAction | MoveAction | PolicyAction | RebinAction
type Action = BinAction | NoteAction | IncludeAction | SaveAction | SimpleAction


class ActionRequest(Record):
    revision: Count
    """The revision of the view in which the user acted."""
    feature: Text
    action: Annotated[Action, pydantic.Field(discriminator="type")]


def _parse_number(text: str) -> float:
    try:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{text!r:.60} is not a finite number. List numbers such as 25, 37.5, 50.")
    return number
