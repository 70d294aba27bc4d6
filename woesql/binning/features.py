"""The entry point of binning: from one column's histogram and rules to a feature with WoE."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from woesql.binning.annotations import apply_annotations
from woesql.binning.categorical import create_categorical_bins
from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.numeric import classify_trend, create_numeric_bins, satisfies_trend, validate_trend
from woesql.binning.policies import add_missing_codes, apply_missing_policy, apply_special_policy, apply_unseen_policy
from woesql.binning.search import BinSearch
from woesql.binning.significance import round_p_value
from woesql.schema.base import translate_validation_errors
from woesql.schema.feature import Bin, Feature
from woesql.schema.rules import JoinPolicy

_MAX_RANGE_MAGNITUDE = 1e100


class BinningResult(NamedTuple):
    feature: Feature
    warning: str | None
    """A message about the column's values, such as that spellings were merged. It is stored in the model's notes."""


def bin_column(
    histogram: Histogram, column: ColumnSpec, target: TargetContext, *, histogram_cuts: Sequence[float] | None = None
) -> BinningResult:
    """Bin `histogram` by `column.rules`, and compute the WoE of each bin.

    The cells of `histogram` must be sorted by value. Cells are never split, so each special code needs a cell of its
    own, and each explicit cut must fall between two cells.

    `histogram_cuts` are the cell boundaries, if the histogram was counted between fixed cuts. Bins then end at those
    boundaries. The method "uniform" requires such a histogram, with cells of equal width.
    """
    search = BinSearch(column.rules, target, total_weight=float(histogram.weight.sum()))
    if column.is_numeric:
        feature = _create_numeric_feature(histogram, column, search, histogram_cuts)
        warning = None
    else:
        bins, p_value, warning = create_categorical_bins(histogram, column, search)
        feature = _create_feature(column, bins, p_value)
    if column.is_ordinal:
        validate_trend(feature.bins, column)
        feature = feature.replace(trend=classify_trend(feature.bins))
    feature = apply_unseen_policy(feature, column.rules.unseen)
    feature = apply_special_policy(feature, column.rules.special_woe)
    feature = add_missing_codes(feature, column.missing_codes)
    feature = apply_annotations(feature, column.rules)
    return BinningResult(target.convention.assign_woe(feature), warning)


def _create_numeric_feature(
    histogram: Histogram, column: ColumnSpec, search: BinSearch, histogram_cuts: Sequence[float] | None
) -> Feature:
    feature = _create_feature(column, *create_numeric_bins(histogram, column, search, histogram_cuts))
    policy = column.rules.missing
    joins_range = feature.bins[feature.missing_bin_index].kind == "range"
    is_trend_broken = joins_range and not satisfies_trend(feature.bins, column)
    if is_trend_broken and isinstance(policy, JoinPolicy) and isinstance(policy.join, float):
        bins, p_value = create_numeric_bins(histogram, column, search, histogram_cuts, missing_as=policy.join)
        feature = _create_feature(column, bins, p_value)
    validate_trend(feature.bins, column)
    # These two fields cannot invalidate the bins, so the copy is not validated again.
    return feature.model_copy(
        update={"trend": classify_trend(feature.bins), "training_range": _find_training_range(histogram, feature)}
    )


def _find_training_range(histogram: Histogram, feature: Feature) -> tuple[float, float] | None:
    """Return the range of the ordinary values, or None if it is unbounded. Rounding hides the rows' values."""
    _, present = histogram.split_missing()
    ordinary = present[~present.match_values(list(feature.bin_index_by_value))]
    bounds = np.concatenate([ordinary.low, ordinary.high])
    if not len(bounds) or np.abs(bounds).max() >= _MAX_RANGE_MAGNITUDE:
        return None
    return _round_bound(bounds.min()), _round_bound(bounds.max())


def _round_bound(bound: float) -> float:
    # Rounding to 6 digits first gives the same result for a column that is stored as 32-bit floats.
    return float(f"{float(f'{bound:.6g}'):.2g}")


def _create_feature(column: ColumnSpec, bins: Sequence[Bin], p_value: float) -> Feature:
    rules = column.rules
    has_explicit_bins = rules.cuts is not None or rules.groups is not None
    with translate_validation_errors(f"Cannot bin {column.name!r}"):
        feature = Feature(
            name=column.name,
            type="numeric" if column.is_numeric else "categorical",
            dtype=column.dtype,
            expression=column.derived.expression if column.derived else None,
            operands=column.derived.operands if column.derived else (),
            method="given" if has_explicit_bins else (rules.method or "optimal"),
            closed=column.closed if column.is_numeric else "left",
            conversion=column.conversion,
            text_matching=column.text_matching,
            smoothing=rules.smoothing,
            p_value=round_p_value(p_value),
            bins=tuple(bins),
        )
    return apply_missing_policy(feature, rules.missing)
