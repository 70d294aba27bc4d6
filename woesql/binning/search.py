"""Translates one feature's rules into the size constraints and penalties of the search for its bins."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from woesql.binning.histogram import BoolArray, FloatArray, Histogram, IndexArray
from woesql.binning.inputs import TargetContext
from woesql.binning.partition import Penalties, find_optimal_partition, sum_between_edges
from woesql.binning.prebinning import find_prebin_starts
from woesql.common import limits
from woesql.common.errors import InputError
from woesql.metrics.woe import SPARSE_BIN_ROWS
from woesql.schema.feature import Bin
from woesql.schema.rules import DEFAULT_MAX_BINS, Closed, FeatureRules, Trend

TRENDS_BY_MONOTONIC_RULE: frozendict[str, tuple[Trend, ...]] = frozendict(
    auto=("increasing", "decreasing", "peak", "valley"),
    either=("increasing", "decreasing"),
    increasing=("increasing",),
    decreasing=("decreasing",),
    peak=("increasing", "decreasing", "peak"),
    valley=("increasing", "decreasing", "valley"),
    none=("none",),
)

_DEFAULT_PENALTIES = Penalties(per_bin=0.5, per_pure_bin=4.0)
_INSIGNIFICANT_FEATURE_PENALTIES = Penalties(per_bin=3.0, per_pure_bin=4.0)
"""Without evidence of a relation to the target, most of what a search finds is noise."""
_KEEP_CUTS_PENALTIES = Penalties(per_bin=-1e-6)
"""A negative penalty keeps every cut that the rules allow, even one that adds no likelihood."""
_MIN_TURN_PENALTY = 3.0
_TURN_PENALTY_PER_LOG_ROW = 0.45

_INSIGNIFICANT_P_VALUE = 0.2
_HIGHLY_SIGNIFICANT_P_VALUE = 1e-4

_MIN_SHARE_OF_ORDINARY_WEIGHT = 0.015
_MIN_SHARE_OF_TOTAL_WEIGHT = 0.01
_ROUNDING_TOLERANCE_FACTOR = 1 - 1e-9

_MIN_PREBINS = 25
_MAX_PREBINS = 80
_ROWS_PER_PREBIN = 25

_RARE_VALUE_ROWS = 30
_RARE_VALUE_SHARE = 0.025


@dataclass(frozen=True)
class BinSearch:
    """The settings of the search for one feature's ordinary bins."""

    rules: FeatureRules
    target: TargetContext
    total_weight: float
    """The weight of all rows, including those with missing and special values."""
    p_value: float = 0
    """The p-value of the feature's relation to the target, before any search."""

    @property
    def max_bins(self) -> int:
        return self.rules.max_bins or DEFAULT_MAX_BINS

    @property
    def closed(self) -> Closed:
        return self.rules.closed or "left"

    @property
    def trends(self) -> tuple[Trend, ...]:
        return TRENDS_BY_MONOTONIC_RULE[self.rules.monotonic or "auto"]

    @property
    def is_insignificant(self) -> bool:
        return self.p_value > _INSIGNIFICANT_P_VALUE

    @property
    def has_size_rules(self) -> bool:
        return self.rules.min_bin_size is not None or self.rules.min_events is not None

    def compute_rare_threshold(self, histogram: Histogram) -> float:
        """Return the sample size below which a value is too rare to be a bin."""
        return min(_RARE_VALUE_ROWS, _RARE_VALUE_SHARE * float(self.target.get_sample_sizes(histogram).sum()))

    def find_prebins(self, histogram: Histogram) -> IndexArray:
        """Return the first cell index of each pre-bin. A small sample gets fewer, which limits overfitting."""
        sample_size = self.target.get_sample_sizes(histogram).sum()
        prebin_count = int(np.clip(sample_size // _ROWS_PER_PREBIN, _MIN_PREBINS, _MAX_PREBINS))
        return find_prebin_starts(histogram.weight, max(prebin_count, 2 * self.max_bins))

    def find_smallest_tail_starts(self, histogram: Histogram) -> IndexArray:
        """Return the cell indices that make the first and the last bin as small as allowed.

        Risk is often concentrated in a tail, where a pre-bin that is slightly too small would double the bin's size.
        """
        sums = np.cumsum([self.target.get_sample_sizes(histogram), histogram.weight, histogram.events], axis=1)
        sample_sizes, weights, events = np.stack([sums[:, :-1], sums[:, -1:] - sums[:, :-1]], axis=1)
        is_allowed = self.is_large_enough(
            sample_sizes=sample_sizes, weights=weights, events=events, ordinary_weight=sums[1, -1]
        )
        starts = np.flatnonzero(is_allowed.all(axis=0)) + 1
        return starts[[0, -1]] if len(starts) else starts

    def find_allowed_bins(self, histogram: Histogram) -> BoolArray:
        """Return the matrix whose element [start, end] says whether those cells are large enough to be a bin."""
        return self.is_large_enough(
            sample_sizes=sum_between_edges(self.target.get_sample_sizes(histogram)),
            weights=sum_between_edges(histogram.weight),
            events=sum_between_edges(histogram.events),
            ordinary_weight=float(histogram.weight.sum()),
        )

    def find_partition(self, histogram: Histogram, trends: Collection[Trend], *, keep_cuts: bool = False) -> IndexArray:
        """Return the first cell index of each bin. With `keep_cuts`, merge cells only to satisfy the rules."""
        effective = self.target.scale_to_effective_size(histogram)
        starts = find_optimal_partition(
            effective,
            is_allowed=self.find_allowed_bins(histogram),
            max_bins=self.max_bins,
            trends=trends,
            penalties=self._choose_penalties(effective, trends, keep_cuts=keep_cuts),
        )
        if len(starts) > 1 or self.p_value > _HIGHLY_SIGNIFICANT_P_VALUE or self.has_size_rules:
            return starts
        # The default minimum size must not hide a rare but strong signal, such as a bankruptcy in 1% of the rows.
        relaxed_search = replace(self, rules=self.rules.replace(min_bin_size=SPARSE_BIN_ROWS))
        return relaxed_search.find_partition(histogram, trends)

    def validate_bin_sizes(self, feature_name: str, explicit_bins: Sequence[Bin], labels: Sequence[str]) -> None:
        """Raise InputError if a bin from the `cuts` or `groups` rule violates `min_bin_size` or `min_events`."""
        if not self.has_size_rules:
            return
        for bin, label in zip(explicit_bins, labels, strict=True):
            is_large_enough = self.is_large_enough(
                sample_sizes=np.array(self.target.convention.get_sample_size(bin)),
                weights=np.array(bin.weight),
                events=np.array(bin.events),
                ordinary_weight=0,
            )
            if not is_large_enough:
                raise InputError(
                    f"The bin {label} of {feature_name!r} has {bin.rows:,} rows and {bin.events:,g} events, which "
                    "conflicts with min_bin_size or min_events. Change the cuts or groups, or remove that rule."
                )

    def _choose_penalties(self, effective: Histogram, trends: Collection[Trend], *, keep_cuts: bool) -> Penalties:
        if keep_cuts:
            penalties = _KEEP_CUTS_PENALTIES
        elif self.is_insignificant:
            penalties = _INSIGNIFICANT_FEATURE_PENALTIES
        else:
            penalties = _DEFAULT_PENALTIES
        # A turn that the `monotonic` rule requests has no penalty. Only "auto" allows both kinds of turn.
        if not ("peak" in trends and "valley" in trends):
            return penalties
        # A larger sample has more ways to turn by chance.
        log_sample_size = math.log(max(effective.weight.sum(), 1))
        return replace(penalties, per_turn=max(_MIN_TURN_PENALTY, _TURN_PENALTY_PER_LOG_ROW * log_sample_size))

    def is_large_enough(
        self, *, sample_sizes: FloatArray, weights: FloatArray, events: FloatArray, ordinary_weight: float
    ) -> BoolArray:
        """Return a mask of the bins that satisfy `min_bin_size` and `min_events`, or their defaults."""
        min_bin_size = self.rules.min_bin_size
        if min_bin_size is None:
            has_min_size = weights >= self._compute_default_min_weight(ordinary_weight) * _ROUNDING_TOLERANCE_FACTOR
        elif min_bin_size >= 1:
            has_min_size = sample_sizes >= min_bin_size
        else:
            has_min_size = weights >= min_bin_size * self.total_weight * _ROUNDING_TOLERANCE_FACTOR
        event_ratio, _ = self.target.effective_size_ratios
        effective_events = events * event_ratio * self.target.dispersion
        has_min_events = effective_events >= (self.rules.min_events or 0) * _ROUNDING_TOLERANCE_FACTOR
        return has_min_size & has_min_events & (weights > 0)

    def _compute_default_min_weight(self, ordinary_weight: float) -> float:
        # If most rows are missing or special, a share of the ordinary rows alone is too small to be reliable.
        lower_bound = min(_MIN_SHARE_OF_TOTAL_WEIGHT * self.total_weight, ordinary_weight / 10)
        return max(_MIN_SHARE_OF_ORDINARY_WEIGHT * ordinary_weight, lower_bound)


def check_distinct_value_limit(feature_name: str, value_count: int) -> None:
    """Raise InputError if the method "none", which makes one bin for each value, would make too many bins."""
    limits.check_limit(
        limits.MAX_BINS, value_count, f"Values of {feature_name!r}", "Choose a method other than 'none'."
    )
