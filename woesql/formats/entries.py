"""The tool-independent description of an imported bin, which every importer produces."""

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from woesql.formats.intervals import Interval
from woesql.metrics.woe import WOE_DECIMALS
from woesql.schema.feature import Bin
from woesql.schema.statistics import TargetStatistics


class Sentinel(enum.Enum):
    """A bin key that matches every missing value, or every value that no other key matches."""

    MISSING = "missing"
    UNSEEN = "unseen"


@dataclass(frozen=True, eq=False)
class BinEntry:
    """One imported bin.

    Its `keys` select the values that it matches. Each key is a category, a special code, a `Sentinel` or an
    `Interval`.
    """

    keys: Sequence[Any]
    woe: float = 0
    statistics: TargetStatistics = field(default_factory=TargetStatistics)
    points: float | None = None
    reason: str | None = None
    reason_code: str | None = None

    @property
    def intervals(self) -> tuple[Interval, ...]:
        return tuple(key for key in self.keys if isinstance(key, Interval))

    @property
    def values(self) -> tuple[Any, ...]:
        """The keys that are categories or special codes."""
        return tuple(key for key in self.keys if not isinstance(key, Interval | Sentinel))

    def to_bin(self, kind: Any, **bin_fields: Any) -> Bin:
        """Return a `Bin` of this `kind` with the entry's WoE, points, reason and statistics."""
        outputs = {"woe": self.woe, "points": self.points, "reason": self.reason, "reason_code": self.reason_code}
        return Bin.model_validate({"kind": kind, "woe_from": "given"} | outputs | dict(self.statistics) | bin_fields)


def round_woe(woe: float) -> float:
    # Adding 0.0 turns -0.0 into 0.0.
    return round(float(woe), WOE_DECIMALS) + 0.0


def create_statistics(events: float, non_events: float) -> TargetStatistics:
    """Return the statistics of a bin whose row count is taken to be `events` + `non_events`."""
    return TargetStatistics(rows=round(events + non_events), events=events, non_events=non_events)


def normalize_key(key: Any) -> Any:
    """Return `key` as woesql compares it: a Python scalar, with text trimmed and nulls and blanks as MISSING."""
    if isinstance(key, Interval):
        return key.start if key.is_point else key
    if hasattr(key, "item"):
        key = key.item()  # A NumPy scalar.
    is_nan = isinstance(key, float) and math.isnan(key)
    # The type names are compared so that pandas need not be imported.
    if key is None or is_nan or type(key).__name__ in ("NAType", "NaTType"):
        return Sentinel.MISSING
    if isinstance(key, str):
        return key.strip(" ") or Sentinel.MISSING
    return key
