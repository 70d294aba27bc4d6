"""Fits the two-way bins of two given inputs."""

import math
from collections.abc import Sequence
from dataclasses import replace

from woesql.binning.features import bin_column
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.numeric import list_prebin_cuts
from woesql.binning.pair_axes import MAX_AXIS_BINS, PairAxis
from woesql.binning.pair_grid import GRID_STATISTICS
from woesql.binning.pairs import PairBinner
from woesql.binning.significance import round_p_value
from woesql.common import limits
from woesql.common.errors import InputError
from woesql.datasets.base import Dataset
from woesql.schema.feature import Feature
from woesql.schema.rules import FeatureRules
from woesql.sql.regression import Predictor
from woesql.training.design import Design
from woesql.training.histograms import ColumnHistogram, count_columns
from woesql.training.profile import Profile
from woesql.training.regression import create_null_predictor

_MAX_AXIS_GROUPS = 30
"""Categories that have the same overall event rate can still interact differently, so few of them are merged first."""


def fit_pair(
    dataset: Dataset,
    profile: Profile,
    target: TargetContext,
    *,
    name: str,
    rules: FeatureRules,
    axes: tuple[ColumnSpec, ColumnSpec],
) -> Feature:
    """Return the rectangles that best separate the classes. `profile` must have the range of each numeric axis."""
    for axis_rules in rules.axes or ():
        if axis_rules.monotonic not in (None, "auto", "none"):
            raise InputError(
                f"An axis of {name!r} has monotonic = {axis_rules.monotonic!r}, which two-way bins cannot guarantee. "
                "Remove that rule, or give the rectangles."
            )
    counted_axes = count_columns(dataset, profile, axes)
    first, second = (_create_axis(counted, target) for counted in counted_axes)
    predictor = create_null_predictor(counted_axes[0].histogram.overall_event_rate)
    [binner] = create_binners(Design(dataset, profile), predictor, [(first, second)], target)
    pair = binner.create_pair(name, rules).feature
    # None of these tests depends on the rectangles, so the search does not bias the p-value.
    p_values = [math.exp(min(binner.measure_interaction().log_p_value, 0))]
    p_values += [axis.feature.p_value for axis in (first, second) if axis.feature.p_value is not None]
    return pair.replace(p_value=round_p_value(min(min(p_values) * len(p_values), 1)))


def create_binners(
    design: Design, predictor: Predictor, pairs: Sequence[tuple[PairAxis, PairAxis]], target: TargetContext
) -> list[PairBinner]:
    """Return a binner for the residuals of `predictor` on each of `pairs`, from one scan."""
    grids = [(first.feature, second.feature) for first, second in pairs]
    grid_sums = design.sum_cells(predictor, grids, GRID_STATISTICS)
    return [PairBinner(sums, axes, target) for sums, axes in zip(grid_sums, pairs, strict=True)]


def _create_axis(counted: ColumnHistogram, target: TargetContext) -> PairAxis:
    column = counted.column
    if not len(counted.histogram):
        raise InputError(f"{column.name!r} has too many distinct values for two-way bins. Choose another input.")
    max_bins = None if column.is_numeric or column.rules.groups else _MAX_AXIS_GROUPS
    axis_rules = column.rules.replace(max_bins=max_bins, min_bin_size=None, min_events=None, monotonic=None)
    column = replace(column, rules=axis_rules)
    feature = bin_column(counted.histogram, column, target, histogram_cuts=counted.spec.cuts).feature
    limits.check_limit(MAX_AXIS_BINS, len(feature.bins), f"Bins of the axis {column.name!r}", "Give it fewer bins.")
    axis = PairAxis(feature, is_ordinal=column.rules.order is not None)
    if column.is_numeric and feature.method == "optimal":
        return axis.add_cuts(list_prebin_cuts(counted.histogram, column, target))
    return axis
