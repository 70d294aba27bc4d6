"""The thresholds past which scoring input is considered broken rather than drifted.

`transform`, `score` and the generated dbt tests all evaluate these checks. docs/data.md lists the thresholds.
"""

import enum
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from woesql.schema.feature import Feature
from woesql.schema.inputs import NumberConversion
from woesql.schema.model_spec import ModelSpec
from woesql.schema.statistics import sum_statistics

_MIN_BATCH_ROWS = 50
_MIN_SMALL_BATCH_ROWS = 5
_MIN_PERCENT_ROWS = 3
_MIN_ODDS_RATIO = 5
_MIN_MISSING_ODDS_RATIO = 18
"""Being missing is often predictive, so a selection such as the defaulted loans can have far more missing values."""
_MIN_STANDARD_ERRORS = 5

_MAX_INVALID_SHARE = 0.2
"""The share of a feature's values that can become missing, or fall far outside the training range."""
_MAX_UNSEEN_SHARE = 0.5
_MAX_SMALL_BATCH_SHARE = 0.75
_MAX_WRONG_UNITS_SHARE = 0.9
_MAX_SHARE_WITHOUT_COUNTS = 1 - 1e-9
"""Without training counts, a check fails only if every row violates it."""

_RANGE_MARGIN = 2
"""A value is out of range if it is beyond a positive training bound by this factor."""
_UNIT_FACTOR = 20
_QUARTILE = 0.25
_MAX_FRACTION = 1.5
"""A ratio such as utilisation can slightly exceed 1."""
_MIN_PERCENTAGE = 2


class InputProblem(enum.StrEnum):
    MISSING = "missing"
    UNSEEN = "unseen"
    OUT_OF_RANGE = "out of range"
    WRONG_UNITS = "wrong units"
    FRACTIONS = "fractions"
    PERCENTAGES = "percentages"


@dataclass(frozen=True)
class RowFilter:
    """Selects rows by the value of one feature."""

    feature: Feature
    kind: Literal["all", "missing", "unseen", "ordinary", "nonzero"]
    """An ordinary value is a number that is not a special code. A nonzero value is an ordinary value other than 0."""
    above: float | None = None
    below: float | None = None


@dataclass(frozen=True)
class InputCheck:
    """Fails if `population` has at least `min_rows` rows and more than `max_share` of them match `violations`."""

    problem: InputProblem
    violations: RowFilter
    population: RowFilter
    max_share: float
    min_rows: int
    training_share: float | None = None

    @property
    def feature(self) -> Feature:
        return self.violations.feature

    def exceeds_threshold(self, row_counts: Mapping[RowFilter, int]) -> bool:
        population_count = row_counts[self.population]
        return population_count >= self.min_rows and row_counts[self.violations] > population_count * self.max_share


def build_input_checks(
    spec: ModelSpec,
    features: Sequence[Feature],
    percent_features: Collection[Feature] = (),
    absent_shares: Mapping[Feature, float] = frozendict(),
) -> list[InputCheck]:
    """Return the checks for the input of `features`.

    The input of `percent_features` has percent signs. `absent_shares` gives the share of the input's rows that are in
    files without the feature's column.
    """
    # A segment's counts describe only its own rows, so they are no baseline for a whole batch.
    baseline_features = [*spec.features, spec.segments.router] if spec.segments else spec.features
    baseline_by_name = {feature.name: feature for feature in reversed(baseline_features)}
    checks: list[InputCheck] = []
    feature_by_name = {feature.name: feature for feature in features}
    checked_names = set(feature_by_name)
    for feature in feature_by_name.values():
        baseline = baseline_by_name.get(feature.name)
        if feature.axes:
            for axis_index, axis in enumerate(feature.axes):
                # A feature of its own has exact counts, which make better checks.
                if axis.name not in checked_names:
                    checked_names.add(axis.name)
                    checks += build_percent_checks(axis, has_percent_signs=axis in percent_features)
                    checks += _build_axis_checks(feature, axis_index, has_counts=feature == baseline)
            continue
        checks += build_percent_checks(baseline or feature, has_percent_signs=feature in percent_features)
        if baseline is None or not baseline.totals.rows:
            checks += _build_checks_without_counts(feature)
            continue
        checks.append(_build_missing_check(baseline, absent_shares.get(feature, 0)))
        if baseline.type == "numeric":
            checks += _build_range_checks(baseline)
            checks += _build_unit_checks(baseline)
        elif len({bin.woe for bin in baseline.bins if bin.kind != "missing"}) > 1:
            checks.append(_build_unseen_check(baseline))
    return checks


def build_percent_checks(feature: Feature, *, has_percent_signs: bool) -> list[InputCheck]:
    """Return a check if only one of training and input had percent signs, since 12.5% is read as 12.5, not 0.125."""
    if feature.expression or not feature.cuts or is_percentage(feature.conversion) == has_percent_signs:
        return []
    nonzero = RowFilter(feature, "nonzero")
    if has_percent_signs and feature.cuts[-1] <= 1:
        return [InputCheck(InputProblem.PERCENTAGES, replace(nonzero, above=_MIN_PERCENTAGE), nonzero, 0, 1)]
    if not has_percent_signs and feature.cuts[-1] > _MIN_PERCENTAGE:
        fractions = replace(nonzero, above=-_MAX_FRACTION, below=_MAX_FRACTION)
        small_cuts = [cut for cut in feature.cuts if cut <= 2 * _MAX_FRACTION]
        training_share = _get_share_below(feature, small_cuts[-1]) if small_cuts else 0
        return [
            _build_check(
                InputProblem.FRACTIONS, fractions, nonzero, training_share, _MAX_SMALL_BATCH_SHARE, _MIN_PERCENT_ROWS
            )
        ]
    return []


def is_percentage(conversion: NumberConversion | None) -> bool:
    return conversion is not None and "%" in conversion.dropped


def _build_check(
    problem: InputProblem,
    violations: RowFilter,
    population: RowFilter,
    training_share: float,
    max_share: float,
    min_rows: int = _MIN_BATCH_ROWS,
    min_odds_ratio: float = _MIN_ODDS_RATIO,
) -> InputCheck:
    """Raise `max_share` and `min_rows` until rows that are distributed as in training cannot plausibly fail."""
    scaled_share = min_odds_ratio * training_share
    max_share = round(max(max_share, scaled_share / (scaled_share + 1 - training_share)), 4)
    check = InputCheck(problem, violations, population, max_share, min_rows, training_share)
    return replace(check, min_rows=max(min_rows, _compute_min_rows(training_share, max_share)))


def _compute_min_rows(training_share: float, max_share: float) -> int:
    """Return the sample size at which `max_share` is _MIN_STANDARD_ERRORS above `training_share`."""
    if max_share <= training_share:
        return 0
    variance = training_share * (1 - training_share)
    return math.ceil(variance * (_MIN_STANDARD_ERRORS / (max_share - training_share)) ** 2)


def _build_checks_without_counts(feature: Feature) -> Iterator[InputCheck]:
    all_rows = RowFilter(feature, "all")
    yield InputCheck(
        InputProblem.MISSING, RowFilter(feature, "missing"), all_rows, _MAX_SHARE_WITHOUT_COUNTS, _MIN_BATCH_ROWS
    )
    if feature.type == "categorical":
        yield InputCheck(
            InputProblem.UNSEEN, RowFilter(feature, "unseen"), all_rows, _MAX_SHARE_WITHOUT_COUNTS, _MIN_BATCH_ROWS
        )


def _build_axis_checks(pair: Feature, axis_index: int, *, has_counts: bool) -> Iterator[InputCheck]:
    """Yield the checks for one input of `pair`, whose rectangles give upper bounds on the training shares."""
    axis = pair.axes_or_self[axis_index]
    yield from _build_checks_without_counts(axis)
    if not (has_counts and pair.totals.rows):
        return
    yield from _build_range_checks(axis)
    all_rows = RowFilter(axis, "all")
    missing_share = _get_covering_share(pair, axis_index, axis.missing_bin_index)
    max_share = missing_share + (1 - missing_share) * _MAX_INVALID_SHARE
    missing = RowFilter(axis, "missing")
    check = _build_check(
        InputProblem.MISSING, missing, all_rows, missing_share, max_share, min_odds_ratio=_MIN_MISSING_ODDS_RATIO
    )
    yield replace(check, training_share=None)
    if axis.type == "categorical":
        category_share = min(len(axis.bin_index_by_value) / pair.totals.rows, 1)
        unseen_share = max(category_share, _get_covering_share(pair, axis_index, -1))
        check = _build_check(InputProblem.UNSEEN, RowFilter(axis, "unseen"), all_rows, unseen_share, _MAX_UNSEEN_SHARE)
        yield replace(check, training_share=None)


def _get_covering_share(pair: Feature, axis_index: int, bin_index: int) -> float:
    covering = sum_statistics(pair.list_covering_bins(axis_index, bin_index))
    return min(max(covering.rows / pair.totals.rows, covering.weight / (pair.totals.weight or 1)), 1)


def _build_missing_check(feature: Feature, absent_share: float) -> InputCheck:
    missing_bin = feature.bins[feature.missing_bin_index]
    # A weighted sample and the population that it represents are both valid input.
    training_share = max(missing_bin.rows / feature.totals.rows, missing_bin.weight / (feature.totals.weight or 1))
    if feature.pooled_missing_rows and missing_bin.rows:
        training_share *= feature.pooled_missing_rows / missing_bin.rows
    missing = RowFilter(feature, "missing")
    all_rows = RowFilter(feature, "all")
    present_share = 1 - training_share
    if absent_share:
        # Rows from a file without the column are not drift. They fail unless training had as many missing values.
        max_share = training_share + present_share * min(absent_share / 2, _MAX_INVALID_SHARE)
        return InputCheck(InputProblem.MISSING, missing, all_rows, max_share, _MIN_BATCH_ROWS, training_share)
    max_share = training_share + present_share * _MAX_INVALID_SHARE
    return _build_check(
        InputProblem.MISSING, missing, all_rows, training_share, max_share, min_odds_ratio=_MIN_MISSING_ODDS_RATIO
    )


def _build_unseen_check(feature: Feature) -> InputCheck:
    # By the Good-Turing estimate, new categories are at most as frequent as categories per training row.
    category_share = min(len(feature.bin_index_by_value) / feature.totals.rows, 1)
    training_share = max(category_share, feature.bins[-1].rows / feature.totals.rows)
    present_share = 1 - feature.bins[feature.missing_bin_index].rows / feature.totals.rows
    max_share = _MAX_UNSEEN_SHARE * (present_share if feature.bins[0].kind == "missing" else 1)
    check = _build_check(
        InputProblem.UNSEEN, RowFilter(feature, "unseen"), RowFilter(feature, "all"), training_share, max_share
    )
    return replace(check, training_share=None)


def _build_range_checks(feature: Feature) -> Iterator[InputCheck]:
    """Yield checks for values far outside the training range: some of a large batch, or most of a small one."""
    if feature.training_range is None:
        return
    low, high = feature.training_range
    ordinary = RowFilter(feature, "ordinary")
    nonzero = RowFilter(feature, "nonzero")
    # A count or a ratio whose training values start at 1 or below can plausibly be 0.
    too_low = replace(ordinary if low > 1 else nonzero, below=low / _RANGE_MARGIN if low > 0 else low - (high - low))
    too_high = replace(ordinary, above=max(high * _RANGE_MARGIN, 0) if low >= 0 else high + (high - low))
    # Zero is the same in every unit, so it must not dilute the share of values that are too high.
    for violations, population in ((too_low, ordinary), (too_high, nonzero if low >= 0 else ordinary)):
        yield InputCheck(
            InputProblem.OUT_OF_RANGE, violations, population, _MAX_SMALL_BATCH_SHARE, _MIN_SMALL_BATCH_ROWS
        )
        yield InputCheck(InputProblem.OUT_OF_RANGE, violations, population, _MAX_INVALID_SHARE, _MIN_BATCH_ROWS)


def _build_unit_checks(feature: Feature) -> Iterator[InputCheck]:
    """Yield checks for a batch whose values are nearly all _UNIT_FACTOR times smaller or larger than the cuts."""
    positive_cuts = [cut for cut in feature.cuts if cut > 0]
    if upper_cuts := [cut for cut in positive_cuts if _get_share_below(feature, cut) <= 1 - _QUARTILE]:
        bound = upper_cuts[-1] / _UNIT_FACTOR
        next_cut = min(cut for cut in feature.cuts if cut >= bound)
        nonzero = RowFilter(feature, "nonzero")
        too_small = replace(nonzero, above=-bound, below=bound)
        # The whole bin that contains `bound` is an upper bound on the training share.
        training_share = _get_share_below(feature, next_cut)
        yield _build_check(InputProblem.WRONG_UNITS, too_small, nonzero, training_share, _MAX_WRONG_UNITS_SHARE)
    if lower_cuts := [cut for cut in positive_cuts if _get_share_below(feature, cut) >= _QUARTILE]:
        bound = lower_cuts[0] * _UNIT_FACTOR
        previous_cut = max(cut for cut in feature.cuts if cut <= bound)
        ordinary = RowFilter(feature, "ordinary")
        training_share = 1 - _get_share_below(feature, previous_cut)
        too_large = replace(ordinary, above=bound)
        yield _build_check(InputProblem.WRONG_UNITS, too_large, ordinary, training_share, _MAX_WRONG_UNITS_SHARE)


def _get_share_below(feature: Feature, cut: float) -> float:
    """Return the share of the training rows in ranges that are below `cut`, which is one of the feature's cuts."""
    ranges = [bin for bin in feature.bins if bin.kind == "range"]
    rows_below = sum(bin.rows for bin in ranges if bin.below is not None and bin.below <= cut)
    return rows_below / (sum(bin.rows for bin in ranges) or 1)
