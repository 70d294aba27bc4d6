"""Creates two-way bins from the sums in each cell of a grid."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from woesql.binning.histogram import BoolArray, FloatArray, IndexArray
from woesql.binning.inputs import TargetContext
from woesql.binning.pair_axes import PairAxis
from woesql.binning.pair_grid import PairGrid, compute_gain_per_iv, compute_rows_per_weight
from woesql.binning.rectangles import InteractionTest, Rectangle, RectangleSearch, measure_interaction
from woesql.binning.search import BinSearch
from woesql.metrics.woe import SPARSE_BIN_ROWS, WoeConvention
from woesql.schema.feature import Bin, Feature
from woesql.schema.rules import FeatureRules, WoePolicy
from woesql.schema.statistics import TargetStatistics

_MIN_PENALTY_IV = 1e-4
"""In a large sample almost any split is significant, so a unit of penalty is worth at least this much IV."""
_FIXED_POLICIES: tuple[Literal["riskiest", "neutral"], ...] = ("riskiest", "neutral")


class PairResult(NamedTuple):
    feature: Feature
    gain: float
    """Twice the log-likelihood that the rectangles add to the model of the grid, less their penalties."""
    log_odds_ratios: FloatArray
    """The log of each bin's observed odds over the odds that the model of the grid expects."""


class PairBinner:
    """Partitions the cells of two axes. `sums` is indexed as `PairGrid.sums` is.

    An axis bin that a rule makes neutral or riskiest, or that has too few rows, takes no part in the search.
    """

    def __init__(self, sums: FloatArray, axes: tuple[PairAxis, PairAxis], target: TargetContext) -> None:
        self._sums = sums
        self._axes = axes
        self._target = target
        joined_sums = _add_joined_bins(_add_joined_bins(sums, axes[0].feature).swapaxes(1, 2), axes[1].feature)
        joined_sums = joined_sums.swapaxes(1, 2)
        sample_sizes = self._get_sample_sizes(joined_sums)
        self._policies = (
            _list_policies(axes[0].feature, sample_sizes.sum(axis=1)),
            _list_policies(axes[1].feature, sample_sizes.sum(axis=0)),
        )
        self._searched_bins = (self._list_searched_bins(0), self._list_searched_bins(1))
        _, events, non_events, *_ = sums.sum(axis=(1, 2))
        self._total_weight = float(events + non_events)
        self._penalty_scale = max(1, _MIN_PENALTY_IV * compute_gain_per_iv(target, events, non_events))
        rows_per_weight = compute_rows_per_weight(target, events / self._total_weight)
        grid = PairGrid(joined_sums, (axes[0].to_grid_axis(), axes[1].to_grid_axis()), target, rows_per_weight)
        self._grid = grid.select_cells(*self._searched_bins)

    def measure_interaction(self) -> InteractionTest:
        if min(self._grid.sums.shape[1:]) < 2:
            return InteractionTest(0, 0)
        return measure_interaction(self._grid)

    def create_pair(self, name: str, rules: FeatureRules) -> PairResult:
        """Return the best rectangles that the size rules and `max_bins` allow, with their counts and WoE."""
        gain, rectangles = self._find_rectangles(rules)
        rectangles += self._list_fixed_rectangles()
        bin_sums = np.array([self._sums[:, rows][:, :, columns].sum(axis=(1, 2)) for rows, columns in rectangles]).T

        grid = np.zeros(self._sums.shape[1:], dtype=int)
        for index, rectangle in enumerate(rectangles):
            grid[np.ix_(*rectangle)] = index
        first_axis, row_indices = self._axes[0].merge_bins(list(map(tuple, grid)))
        second_axis, column_indices = self._axes[1].merge_bins(list(map(tuple, grid.T)))
        bins = [
            Bin(
                kind="rectangle",
                axis_bins=(_map_indices(rows, row_indices), _map_indices(columns, column_indices)),
                **dict(TargetStatistics.from_sums(*sums[:3])),
            )
            for (rows, columns), sums in zip(rectangles, bin_sums.T, strict=True)
        ]
        pair = Feature(
            name=name,
            type="pair",
            method="tree",
            smoothing=rules.smoothing,
            axes=(first_axis, second_axis),
            bins=tuple(bins),
        )
        convention = self._target.convention
        pair = convention.assign_woe(assign_rectangle_policies(pair, convention))
        return PairResult(pair, gain, _apply_policies(self._grid.compute_log_odds_ratios(bin_sums), pair))

    def _find_rectangles(self, rules: FeatureRules) -> tuple[float, list[Rectangle]]:
        if not self._grid.sums.size:
            return 0, []
        search = BinSearch(rules, self._target, self._total_weight)
        searched_weight = float(self._grid.sums[1:3].sum())

        def is_large_enough(sums: FloatArray) -> BoolArray:
            _, events, non_events, *_ = sums
            sample_sizes = self._get_sample_sizes(sums)
            satisfies_rules = search.is_large_enough(
                sample_sizes=sample_sizes, weights=events + non_events, events=events, ordinary_weight=searched_weight
            )
            return satisfies_rules & (sample_sizes >= SPARSE_BIN_ROWS)

        rectangle_search = RectangleSearch(self._grid, search.max_bins, is_large_enough, self._penalty_scale)
        gain, rectangles = rectangle_search.find_partition()
        return gain, [(self._expand_bins(0, rows), self._expand_bins(1, columns)) for rows, columns in rectangles]

    def _list_fixed_rectangles(self) -> list[Rectangle]:
        """Return the rectangles of the bins that are not searched. Where two policies meet, "riskiest" applies."""
        rectangles = []
        row_policies, column_policies = map(np.array, self._policies)
        has_free_row = np.ones(len(row_policies), dtype=bool)
        has_free_column = np.ones(len(column_policies), dtype=bool)
        for policy in _FIXED_POLICIES:
            rectangles.append((np.flatnonzero(row_policies == policy), np.flatnonzero(has_free_column)))
            has_free_row &= row_policies != policy
            rectangles.append((np.flatnonzero(has_free_row), np.flatnonzero(column_policies == policy)))
            has_free_column &= column_policies != policy
        return [(rows, columns) for rows, columns in rectangles if len(rows) and len(columns)]

    def _list_searched_bins(self, axis_index: int) -> IndexArray:
        source_indices = _list_source_indices(self._axes[axis_index].feature)
        is_source = np.equal(source_indices, range(len(source_indices)))
        return np.flatnonzero(is_source & (np.array(self._policies[axis_index]) == "own"))

    def _expand_bins(self, axis_index: int, searched_indices: IndexArray) -> IndexArray:
        """Return the axis bins at these indices of the searched bins, and the bins that join them."""
        source_indices = _list_source_indices(self._axes[axis_index].feature)
        return np.flatnonzero(np.isin(source_indices, self._searched_bins[axis_index][searched_indices]))

    def _get_sample_sizes(self, sums: FloatArray) -> FloatArray:
        count, events, non_events, *_ = sums
        return np.asarray(events + non_events if self._target.convention.frequency_weights else count)


def assign_rectangle_policies(pair: Feature, convention: WoeConvention) -> Feature:
    """Set the source of the WoE of each rectangle that covers only missing, special or unseen values of an axis."""
    bins = []
    for bin in pair.bins:
        policies: set[object] = set()
        for axis, indices in zip(pair.axes or (), bin.axis_bins or (), strict=True):
            axis_bins = [axis.bins[index] for index in indices]
            if not any(axis_bin.is_ordinary for axis_bin in axis_bins):
                policies.update(axis_bin.woe_from for axis_bin in axis_bins)
                if convention.get_sample_size(bin) < SPARSE_BIN_ROWS * len(axis_bins):
                    policies.add("neutral")
        bins.append(bin.replace(woe_from=next((policy for policy in _FIXED_POLICIES if policy in policies), "counts")))
    return pair.replace(bins=bins)


def _list_source_indices(axis: Feature) -> list[int]:
    """Return the index of the bin from which each bin takes its WoE."""
    return [bin.woe_from if isinstance(bin.woe_from, int) else index for index, bin in enumerate(axis.bins)]


def _add_joined_bins(sums: FloatArray, row_axis: Feature) -> FloatArray:
    joined_sums = np.zeros_like(sums)
    np.add.at(joined_sums, (slice(None), _list_source_indices(row_axis)), sums)
    return joined_sums


def _list_policies(axis: Feature, sample_sizes: FloatArray) -> list[WoePolicy]:
    policies: list[WoePolicy] = []
    for index in _list_source_indices(axis):
        bin = axis.bins[index]
        if bin.woe_from in ("neutral", "riskiest"):
            policies.append(bin.woe_from)
        else:
            policies.append("own" if bin.is_ordinary or sample_sizes[index] >= SPARSE_BIN_ROWS else "neutral")
    return policies


def _apply_policies(log_odds: FloatArray, pair: Feature) -> FloatArray:
    sources = np.array([bin.woe_from for bin in pair.bins])
    log_odds = np.where(sources == "counts", log_odds, 0)
    return np.where(sources == "riskiest", log_odds.max(), log_odds)


def _map_indices(indices: IndexArray, new_indices: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted({new_indices[index] for index in indices}))
