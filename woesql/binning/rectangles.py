"""Tests a grid of two inputs for an interaction, and partitions it into rectangles with a decision tree."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from woesql.binning.histogram import BoolArray, FloatArray, IndexArray
from woesql.binning.pair_grid import GridAxis, PairGrid

_PENALTY_PER_RECTANGLE = 4.0
_MAX_QUADRANT_SPLITS = 100

type Rectangle = tuple[IndexArray, IndexArray]
"""The indices of a rectangle's bins on each axis."""


class InteractionTest(NamedTuple):
    statistic: float
    """The largest gain of any four quadrants over the main effects."""
    log_p_value: float
    """The logarithm of its p-value, with a Bonferroni correction for the number of ways to form quadrants."""


class Partition(NamedTuple):
    gain: float
    """The gain of the rectangles, less their penalties."""
    rectangles: list[Rectangle]


class _Split(NamedTuple):
    gain: float
    children: tuple[Rectangle, Rectangle]


def measure_interaction(grid: PairGrid) -> InteractionTest:
    """Test whether the effect of one input depends on the other, whatever effect each has on its own."""
    residual_grid = grid.remove_main_effects()
    _, quadrant_sums = residual_grid.sum_quadrants(_MAX_QUADRANT_SPLITS)
    statistic = float(residual_grid.compute_gains(quadrant_sums).sum(axis=(0, 1)).max())
    log_split_count = sum(map(_compute_log_split_count, grid.axes))
    log_p_value = math.log(2) + float(log_ndtr(-math.sqrt(max(statistic, 0)))) + log_split_count
    return InteractionTest(statistic, log_p_value)


@dataclass(frozen=True)
class RectangleSearch:
    grid: PairGrid
    max_rectangles: int
    is_large_enough: Callable[[FloatArray], BoolArray]
    """Takes the sums of groups of cells, and says whether each can be a rectangle."""
    penalty_scale: float
    """The factor for the penalties of rectangles and of splits."""

    def find_partition(self) -> Partition:
        """Return the best of the trees that grow greedily from a few first splits."""
        _, row_count, column_count = self.grid.sums.shape
        root = (np.arange(row_count), np.arange(column_count))
        first_splits = [self._find_best_split(root), *self._list_quadrant_splits(root)]
        partitions = [self._grow_tree(root, split) for split in first_splits if split]
        return max(partitions, key=lambda partition: partition.gain, default=Partition(0, [root]))

    def _grow_tree(self, root: Rectangle, first_split: _Split) -> Partition:
        """Split until `max_rectangles` is reached, and return the best stage. A weak split can enable a strong one."""
        best = Partition(0, [root])
        leaves = [root]
        splits: list[_Split | None] = [first_split]
        total_gain = 0.0
        while len(leaves) < self.max_rectangles and any(splits):
            indexed_splits = [(index, split) for index, split in enumerate(splits) if split]
            index, split = max(indexed_splits, key=lambda indexed_split: indexed_split[1].gain)
            leaves[index : index + 1] = split.children
            splits[index : index + 1] = map(self._find_best_split, split.children)
            total_gain = round(total_gain + split.gain - _PENALTY_PER_RECTANGLE * self.penalty_scale, 5)
            if total_gain > best.gain:
                best = Partition(total_gain, list(leaves))
        return best

    def _find_best_split(self, rectangle: Rectangle) -> _Split | None:
        best = None
        cells = self.grid.select_cells(*rectangle)
        for axis_index, grid in enumerate((cells, cells.transpose())):
            sides, penalties = grid.list_row_splits()
            gains = self._compute_split_gains(grid, sides) - penalties * self.penalty_scale
            index = int(gains.argmax())
            if gains[index] > (best.gain if best else 0):
                best = _Split(float(gains[index]), _split_rectangle(rectangle, axis_index, sides[index]))
        return best

    def _list_quadrant_splits(self, root: Rectangle) -> Iterator[_Split]:
        """Yield the split of each axis that gains most once both of its sides are split along the other axis.

        A greedy first split misses an interaction of inputs that do not matter on their own.
        """
        for axis_index, grid in enumerate((self.grid, self.grid.transpose())):
            sides, quadrant_sums = grid.sum_quadrants(_MAX_QUADRANT_SPLITS)
            quadrant_gains = np.where(self.is_large_enough(quadrant_sums), grid.compute_gains(quadrant_sums), -np.inf)
            gains = quadrant_gains.sum(axis=1).max(axis=2).sum(axis=0).round(5)
            index = int(gains.argmax())
            if np.isfinite(gains[index]):
                [gain] = self._compute_split_gains(grid, sides[[index]])
                yield _Split(float(gain), _split_rectangle(root, axis_index, sides[index]))

    def _compute_split_gains(self, grid: PairGrid, sides: FloatArray) -> FloatArray:
        """Return the gain of each split of the first axis, or -inf if one of its sides is too small."""
        row_sums = grid.sums.sum(axis=2)
        child_sums = np.stack([row_sums @ sides.T, row_sums @ (1 - sides).T], axis=1)
        child_gains = np.where(self.is_large_enough(child_sums), grid.compute_gains(child_sums), -np.inf)
        return np.asarray(child_gains.sum(axis=0) - grid.compute_gains(row_sums.sum(axis=1)))


def _split_rectangle(rectangle: Rectangle, axis_index: int, side: FloatArray) -> tuple[Rectangle, Rectangle]:
    rows, columns = rectangle
    is_on_side = side > 0
    if axis_index == 0:
        return (rows[is_on_side], columns), (rows[~is_on_side], columns)
    return (rows, columns[is_on_side]), (rows, columns[~is_on_side])


def _compute_log_split_count(axis: GridAxis) -> float:
    """Return the logarithm of the number of ways to split the bins of `axis` in two."""
    ordered_count = int(axis.is_ordered.sum())
    unordered_count = len(axis.is_ordered) - ordered_count
    split_count = ordered_count * 2**unordered_count - 1 if ordered_count else 2 ** (unordered_count - 1) - 1
    return math.log(max(split_count, 1))
