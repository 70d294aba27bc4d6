"""Fits the two-way bins that a `columns` rule defines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from woesql.binning.annotations import apply_annotations
from woesql.binning.features import bin_column
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.common.errors import InputError
from woesql.common.text import normalize_column_name
from woesql.datasets.base import Dataset
from woesql.datasets.counts import count_bins
from woesql.schema.base import translate_validation_errors
from woesql.schema.feature import Bin, Feature
from woesql.schema.rules import FeatureRules, Rules, Sign
from woesql.schema.rules_file import build_feature_rules
from woesql.training.columns import create_column_spec
from woesql.training.histograms import ColumnHistogram, count_columns, detect_boolean_column
from woesql.training.pairs import fit_pair
from woesql.training.profile import Profile
from woesql.training.refit import recompute_from_counts

_INPUT_KEYS = (
    "expression",
    "operand_special",
    "type",
    "order",
    "closed",
    "special",
    "special_woe",
    "case_sensitive",
    "allow_absent",
)
"""The rules that say what an input's values mean. They also apply where the input is an axis."""


@dataclass(frozen=True)
class PairSpec:
    """Two inputs to bin together, and the rules to bin them by."""

    name: str
    rules: FeatureRules
    axes: tuple[ColumnSpec, ColumnSpec]


def choose_pairs(
    dataset: Dataset,
    rules: Rules,
    *,
    features: Sequence[object] | None,
    exclude: Sequence[object],
    target_columns: Sequence[str],
) -> list[PairSpec]:
    """Return the pairs that `rules` define, unless `features` omits them or `exclude` lists them."""
    requested_keys = set(map(normalize_column_name, rules.features if features is None else features))
    requested_keys -= set(map(normalize_column_name, exclude))
    pairs = []
    for name, feature_rules in rules.features.items():
        if not feature_rules.columns or normalize_column_name(name) not in requested_keys:
            continue
        if dataset.columns.has(name):
            raise InputError(f"The two-way bins {name!r} have the name of a column in {dataset.name}. Rename them.")
        axis_rules = feature_rules.axes or (FeatureRules(), FeatureRules())
        first, second = (
            _create_axis_spec(dataset, rules, *axis) for axis in zip(feature_rules.columns, axis_rules, strict=True)
        )
        for axis in (first, second):
            if axis.name in target_columns:
                raise InputError(
                    f"The rule columns for {name!r} lists {axis.name!r}, which is the target, the weight or the "
                    "trials. Choose another input."
                )
        pairs.append(PairSpec(name, rules.resolve_feature_rules(name), (first, second)))
    return pairs


def remove_pair_names(names: Sequence[object], rules: Rules) -> list[object]:
    pair_keys = {normalize_column_name(name) for name, feature_rules in rules.features.items() if feature_rules.columns}
    return [name for name in names if normalize_column_name(name) not in pair_keys]


def build_pair_search_rules(axes: tuple[Feature, Feature]) -> FeatureRules:
    """Return the rules that search again for two-way bins on the inputs of `axes`."""
    axis_rules = [_select_input_rules(build_feature_rules(axis, FeatureRules())) for axis in axes]
    return FeatureRules.model_validate({"columns": [axis.name for axis in axes], "axes": axis_rules})


def fit_pair_by_rules(dataset: Dataset, profile: Profile, pair: PairSpec, sign: Sign) -> Feature:
    """Return the two-way bins of `pair`. `profile` must have the range of each numeric axis."""
    target = profile.create_target_context(sign)
    first, second = (detect_boolean_column(axis, dataset, profile) for axis in pair.axes)
    pair = replace(pair, axes=(first, second))
    if pair.rules.rectangles is None:
        feature = fit_pair(dataset, profile, target, name=pair.name, rules=pair.rules, axes=pair.axes)
    else:
        feature = _count_rectangles(dataset, profile, pair, target)
        if pair.rules.searched:
            feature = feature.replace(p_value=_compute_p_value_before_search(dataset, profile, pair, target))
    return apply_annotations(feature, pair.rules)


def _create_axis_spec(dataset: Dataset, rules: Rules, name: str, axis_rules: FeatureRules) -> ColumnSpec:
    stored_name = dataset.columns.resolve(name)
    input_rules = rules.get_feature_rules(stored_name)
    has_explicit_bins = axis_rules.cuts is not None or axis_rules.groups is not None
    inherited_rules = _select_input_rules(input_rules)
    if has_explicit_bins:
        inherited_rules = inherited_rules.replace(type=None, order=None, closed=None, special_woe=None)
    with translate_validation_errors(f"Rules for the axis {name!r}"):
        merged_rules = inherited_rules.replace(**axis_rules.get_explicit_values())
    return create_column_spec(dataset, stored_name, rules.replace(features={stored_name: merged_rules}))


def _select_input_rules(rules: FeatureRules) -> FeatureRules:
    input_rules = FeatureRules(**{key: getattr(rules, key) for key in _INPUT_KEYS})
    return input_rules if rules.groups is None else input_rules.replace(type="categorical")


def _count_rectangles(dataset: Dataset, profile: Profile, pair: PairSpec, target: TargetContext) -> Feature:
    """Return the two-way bins that the `rectangles` rule gives, with the counts of `dataset`."""
    first, second = (_create_axis(counted, target) for counted in count_columns(dataset, profile, pair.axes))
    with translate_validation_errors(f"Rules for {pair.name!r}"):
        feature = Feature(
            name=pair.name,
            type="pair",
            method="given",
            smoothing=pair.rules.smoothing,
            axes=(first, second),
            bins=tuple(Bin(kind="rectangle", axis_bins=axis_bins) for axis_bins in pair.rules.rectangles or ()),
        )
    [counted_feature] = count_bins(dataset, [feature], profile.target_encoding)
    return recompute_from_counts(counted_feature, target)


def _compute_p_value_before_search(
    dataset: Dataset, profile: Profile, pair: PairSpec, target: TargetContext
) -> float | None:
    """Return the p-value that a search would report, because a test of rectangles that a search chose is biased."""
    first, second = (
        replace(axis, rules=axis.rules.replace(cuts=None, groups=None, missing=None, unseen=None)) for axis in pair.axes
    )
    rules = FeatureRules(columns=pair.rules.columns)
    return fit_pair(dataset, profile, target, name=pair.name, rules=rules, axes=(first, second)).p_value


def _create_axis(counted: ColumnHistogram, target: TargetContext) -> Feature:
    """Return an axis with exactly the bins that its rules list, so that the indices of the rectangles are valid."""
    column = counted.column
    feature = bin_column(counted.histogram, column, target, histogram_cuts=counted.spec.cuts).feature
    unlisted_groups = [bin for bin in feature.bins if bin.kind == "group"][len(column.explicit_groups) :]
    bins = [
        Bin(kind=bin.kind, values=bin.values, below=bin.below, with_missing=bin.with_missing, woe_from=bin.woe_from)
        for bin in feature.bins
        if bin not in unlisted_groups
    ]
    return feature.replace(bins=bins, trend=None, p_value=None, smoothing=None, pooled_missing_rows=0)
