"""The axes of two-way bins: finer than a feature's own bins for the search, and coarser for the result."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np

from woesql.binning.pair_grid import GridAxis
from woesql.schema.feature import Bin, Feature

MAX_AXIS_BINS = 110
"""The search takes time in proportion to the number of cells."""

_PENALTY_PER_DIGIT = 1.0
_AXIS_FIELDS = (
    "name",
    "type",
    "dtype",
    "expression",
    "operands",
    "method",
    "closed",
    "conversion",
    "text_matching",
    "training_range",
)


@dataclass(frozen=True)
class PairAxis:
    """An input of two-way bins."""

    feature: Feature
    """The bins between which a rectangle can end."""
    is_ordinal: bool = False
    """Whether the groups of categories are in order, so that a rectangle must cover a run of them."""
    added_cuts: frozenset[float] = frozenset()
    """The cuts that the input's own bins do not have."""

    def add_cuts(self, cuts: Collection[float]) -> Self:
        """Return the axis with `cuts` in addition to its own, unless missing values joined one of its ranges."""
        added_cuts = frozenset(cuts).difference(self.feature.cuts)
        if not added_cuts or any(bin.kind == "range" and bin.with_missing for bin in self.feature.bins):
            return self
        bins = [bin for bin in self.feature.bins if bin.kind != "range"]
        bins += [Bin(kind="range", below=cut) for cut in (*sorted([*self.feature.cuts, *added_cuts]), None)]
        return replace(self, feature=self.feature.replace(bins=bins), added_cuts=added_cuts)

    def to_grid_axis(self) -> GridAxis:
        """Return the axis for a search, which prefers the input's own cuts and then those with the fewest digits."""
        bins = self.feature.bins
        is_ordered = np.array([bin.kind == "range" or (self.is_ordinal and bin.kind == "group") for bin in bins])
        cut_penalties = np.zeros(len(bins))
        for index, bin in enumerate(bins):
            if bin.below in self.added_cuts:
                digit_count = len(Decimal(repr(bin.below)).normalize().as_tuple().digits)
                cut_penalties[index + 1] = digit_count * _PENALTY_PER_DIGIT
        return GridAxis(is_ordered, cut_penalties)

    def merge_bins(self, keys: Sequence[Hashable]) -> tuple[Feature, list[int]]:
        """Return the stored form of the axis, and the new index of each bin.

        Ordinary bins with the same key are merged if one range or group can replace them.
        """
        bins: list[Bin] = []
        new_indices = []
        index_by_key: dict[Hashable, int] = {}
        for bin, key in zip(self.feature.bins, keys, strict=True):
            index = index_by_key.get(key) if bin.is_ordinary else None
            if index is not None and (index == len(bins) - 1 or (bin.kind == "group" and not self.is_ordinal)):
                bins[index] = _merge_two_bins(bins[index], bin, sort_values=not self.is_ordinal)
            else:
                index = len(bins)
                bins.append(bin)
            if bin.is_ordinary:
                index_by_key[key] = index
            new_indices.append(index)
        return _create_axis_feature(self.feature, bins, new_indices), new_indices


def _merge_two_bins(first: Bin, second: Bin, *, sort_values: bool) -> Bin:
    values = first.values + second.values
    return first.replace(
        values=sorted(values) if sort_values else values,
        below=second.below,
        with_missing=first.with_missing or second.with_missing,
    )


def _create_axis_feature(feature: Feature, bins: Sequence[Bin], new_indices: Sequence[int]) -> Feature:
    """Return a feature with the input of `feature`, and `bins` without their counts, WoE and reasons."""
    axis_bins = []
    for bin in bins:
        woe_from = "counts" if bin.woe_from == "given" else bin.woe_from
        axis_bin = Bin(
            kind=bin.kind,
            values=bin.values,
            below=bin.below,
            with_missing=bin.with_missing,
            woe_from=new_indices[woe_from] if isinstance(woe_from, int) else woe_from,
        )
        axis_bins.append(axis_bin)
    return Feature(**{key: getattr(feature, key) for key in _AXIS_FIELDS}, bins=tuple(axis_bins))
