"""The sums in each cell of a grid of two inputs, and how far a group of cells is from what a model expects."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.special import xlogy

from woesql.binning.histogram import BoolArray, FloatArray, IndexArray
from woesql.binning.inputs import TargetContext

GRID_STATISTICS: tuple[Literal["count", "events", "non_events", "expected_events", "variance"], ...] = (
    "count",
    "events",
    "non_events",
    "expected_events",
    "variance",
)
"""The first dimension of every array of sums. The last two are the sums of w * p and w * p * (1 - p) under a model."""

_DECIMALS = 6
"""Gains and sort keys are rounded, so that ties do not depend on the order in which an engine added the rows."""
_MIN_DIVISOR = 1e-12
_MIN_ADJUSTED_SHARE = 0.1


@dataclass(frozen=True)
class GridAxis:
    """The properties of each bin of one input that decide how a rectangle can be split along it."""

    is_ordered: BoolArray
    """A rectangle covers one run of the ordered bins, and any of the others."""
    cut_penalties: FloatArray
    """The penalty for a split just before each ordered bin."""

    def __getitem__(self, indices: IndexArray) -> Self:
        return type(self)(self.is_ordered[indices], self.cut_penalties[indices])

    def list_splits(self, keys: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return a 0/1 matrix with a row for one side of each candidate split, and each split's penalty.

        A side is a prefix of the ordered bins, with the unordered bins that have the lowest or the highest `keys`.
        """
        ordered = np.flatnonzero(self.is_ordered)
        unordered = np.flatnonzero(~self.is_ordered)
        unordered = unordered[np.argsort(keys[unordered].round(_DECIMALS), kind="stable")]
        unordered_sides = _list_prefixes(unordered, len(keys))
        if len(ordered):
            unordered_sides = np.concatenate([unordered_sides, _list_prefixes(unordered[::-1], len(keys))[1:-1]])
        sides = _list_prefixes(ordered, len(keys))[:, np.newaxis] + unordered_sides
        penalties = np.zeros(len(ordered) + 1)
        penalties[1:-1] = self.cut_penalties[ordered[1:]]
        # Sorting categories by their residuals gains about 2 / pi for each of them by chance.
        penalties += max(len(unordered) - 2, 0) * 2 / np.pi
        return sides.reshape(-1, len(keys)), np.repeat(penalties, len(unordered_sides))


@dataclass(frozen=True)
class PairGrid:
    """Sums that are indexed by `GRID_STATISTICS`, by the bin of the first axis and by the bin of the second."""

    sums: FloatArray
    axes: tuple[GridAxis, GridAxis]
    target: TargetContext
    rows_per_weight: float
    """The number of independent rows that one unit of weight represents."""

    def select_cells(self, rows: IndexArray, columns: IndexArray) -> Self:
        return replace(self, sums=self.sums[:, rows][:, :, columns], axes=(self.axes[0][rows], self.axes[1][columns]))

    def transpose(self) -> Self:
        return replace(self, sums=self.sums.transpose(0, 2, 1), axes=(self.axes[1], self.axes[0]))

    def compute_gains(self, sums: FloatArray) -> FloatArray:
        """Return twice the log-likelihood that each group gains from its own log-odds. It is chi-squared by chance.

        The score test would be simpler, but it exaggerates a few events in a group that expects almost none.
        """
        _, events, non_events, expected_events, variance = np.maximum(sums, 0)
        weight = np.maximum(events + non_events, _MIN_DIVISOR / self.rows_per_weight)
        expected_rate = np.clip(expected_events / weight, _MIN_DIVISOR, 1 - _MIN_DIVISOR)
        event_ratio, non_event_ratio = self.target.effective_size_ratios
        observed = np.array([events * event_ratio, non_events * non_event_ratio])
        expected = np.array([expected_rate * event_ratio, (1 - expected_rate) * non_event_ratio])
        expected *= np.maximum(observed.sum(axis=0), _MIN_DIVISOR) / expected.sum(axis=0)
        deviance = 2 * xlogy(observed, observed / expected).sum(axis=0)
        # Rows with different probabilities have less variance than the binomial distribution that `deviance` assumes.
        binomial_variance = weight * expected_rate * (1 - expected_rate)
        gains = deviance * binomial_variance / (variance + 1 / self.rows_per_weight)
        if event_ratio != non_event_ratio:
            # Most of the variance comes from rows nearer to a probability of 1/2, where the classes mix differently.
            # This is their mean probability if the probabilities in the group have a beta distribution.
            heterogeneity = np.clip(1 - variance / binomial_variance, 0, 1)
            typical_rate = (expected_rate * (1 - heterogeneity) + heterogeneity) / (1 + heterogeneity)
            gains *= compute_rows_per_weight(self.target, typical_rate) / compute_rows_per_weight(
                self.target, expected_rate
            )
        return np.asarray(gains).round(_DECIMALS)

    def compute_log_odds_ratios(self, sums: FloatArray) -> FloatArray:
        """Return the log of each group's observed odds over its expected odds, after adding one expected row."""
        _, events, non_events, expected_events, _ = sums
        weight = np.maximum(events + non_events, _MIN_DIVISOR / self.rows_per_weight)
        expected_rate = np.clip(expected_events / weight, _MIN_DIVISOR, 1 - _MIN_DIVISOR)
        event_ratio = events * self.rows_per_weight / expected_rate + 1
        non_event_ratio = non_events * self.rows_per_weight / (1 - expected_rate) + 1
        return np.asarray(np.log(event_ratio / non_event_ratio))

    def list_row_splits(self) -> tuple[FloatArray, FloatArray]:
        """Return the candidate splits of the first axis, with its unordered bins sorted by their own residuals."""
        return self.axes[0].list_splits(self.compute_log_odds_ratios(self.sums.sum(axis=2)))

    def sum_quadrants(self, max_split_count: int) -> tuple[FloatArray, FloatArray]:
        """Return splits of the first axis, and the sums of the quadrants that each forms with splits of the second.

        The sums are indexed by statistic, side of the first split, side of the second, first split and second split.
        """
        _, events, _, expected_events, variance = self.sums * self.rows_per_weight
        row_scales = np.sqrt(variance.sum(axis=1) + 1)
        column_scales = np.sqrt(variance.sum(axis=0) + 1)
        # The first singular vectors sort the unordered bins even if neither input matters on its own.
        left, _, right = np.linalg.svd((events - expected_events) / np.outer(row_scales, column_scales))
        sides = []
        for axis, keys in zip(self.axes, (left[:, 0] / row_scales, right[0] / column_scales), strict=True):
            # The sign of a singular vector is arbitrary.
            splits, _ = axis.list_splits(keys * np.sign(keys[np.abs(keys).round(_DECIMALS).argmax()]))
            splits = splits[np.unique(np.linspace(0, len(splits) - 1, max_split_count, dtype=int))]
            sides.append(np.array([splits, 1 - splits]))
        row_sums = sides[0] @ self.sums[:, np.newaxis]
        return sides[0][0], row_sums[:, :, np.newaxis] @ sides[1].transpose(0, 2, 1)

    def remove_main_effects(self) -> Self:
        """Return the grid with the expected events of a model that also has a coefficient for each bin of each axis."""
        count, events, non_events, expected_events, variance = self.sums
        residuals = events - expected_events
        hessian = np.block([[np.diag(variance.sum(axis=1)), variance], [variance.T, np.diag(variance.sum(axis=0))]])
        hessian += np.eye(len(hessian)) * 1e-3 / self.rows_per_weight
        effects = np.linalg.solve(hessian, np.concatenate([residuals.sum(axis=1), residuals.sum(axis=0)]))
        row_effects, column_effects = np.split(effects, [len(variance)])
        # One Newton step is linear, so it could make an expected count negative.
        adjusted_events = np.clip(
            expected_events + variance * np.add.outer(row_effects, column_effects),
            _MIN_ADJUSTED_SHARE * expected_events,
            events + non_events - _MIN_ADJUSTED_SHARE * (events + non_events - expected_events),
        )
        return replace(self, sums=np.array([count, events, non_events, adjusted_events, variance]))


def compute_rows_per_weight[Rate: (float, FloatArray)](target: TargetContext, event_rate: Rate) -> Rate:
    """Return the number of independent rows that one unit of weight represents in a test of the residuals."""
    event_ratio, non_event_ratio = target.effective_size_ratios
    return 1 / ((1 - event_rate) / event_ratio + event_rate / non_event_ratio)


def compute_gain_per_iv(target: TargetContext, events: float, non_events: float) -> float:
    """Return the factor that converts a small IV to a gain: the variance of the effective number of events."""
    weight = events + non_events
    return events * non_events / weight * compute_rows_per_weight(target, events / weight)


def _list_prefixes(indices: IndexArray, length: int) -> FloatArray:
    """Return a 0/1 matrix of `length` columns, with a row for each prefix of `indices`, from the empty one."""
    prefixes = np.zeros((len(indices) + 1, length))
    prefixes[:, indices] = np.tri(len(indices) + 1, len(indices), -1)
    return prefixes
