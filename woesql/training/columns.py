"""Chooses the columns to bin, and resolves the rules that apply to each."""

import itertools
from collections.abc import Sequence

from woesql.binning.inputs import ColumnSpec
from woesql.common import limits
from woesql.common.errors import InputError
from woesql.common.text import normalize_column_name
from woesql.datasets.base import Dataset
from woesql.engines.column_types import DTYPE_BY_COLUMN_TYPE
from woesql.schema.base import PYTHON_TYPES, Dtype
from woesql.schema.model_spec import SkipReason
from woesql.schema.rules import FeatureRules, Rules

_SKIP_REASON_BY_COLUMN_TYPE: frozendict[str, SkipReason] = frozendict(date=SkipReason.DATES, empty=SkipReason.EMPTY)


def choose_columns(
    dataset: Dataset,
    rules: Rules,
    *,
    features: Sequence[object] | None,
    exclude: Sequence[object],
    target_columns: Sequence[str],
) -> tuple[list[ColumnSpec], dict[str, SkipReason]]:
    """Return the columns to bin, and the reason for each column that is skipped because of its type.

    `target_columns` are the stored names of the target, the weight and the trials.
    """
    requested_names = [dataset.columns.resolve(name) for name in features or ()]
    for name in requested_names:
        if name in target_columns:
            raise InputError(
                f"{name!r} is the target, the weight or the trials, so it cannot be a feature too. "
                "Remove it from features."
            )
    excluded_names = {*map(dataset.columns.resolve, exclude), *target_columns}
    candidate_names = _list_candidate_names(dataset, rules) if features is None else dict.fromkeys(requested_names)
    names = [name for name in candidate_names if name not in excluded_names]
    limits.check_limit(limits.MAX_FEATURES, len(names), "Columns to fit", "Choose fewer with features= or --features.")

    operands = [operand for derived in dataset.columns.derived_inputs.values() for operand in derived.operands]
    date_names = {operand.column for operand in operands if operand.dtype == "date"}
    columns = []
    skipped = {}
    for name in names:
        column_type = "date" if name in date_names else dataset.columns.types[name]
        if column_type not in DTYPE_BY_COLUMN_TYPE:
            skipped[name] = _SKIP_REASON_BY_COLUMN_TYPE.get(column_type, SkipReason.UNSUPPORTED_TYPE)
            continue
        is_explicit = name in requested_names or name in rules.features or rules.defaults.method == "none"
        columns.append(create_column_spec(dataset, name, rules, is_explicit=is_explicit))
    return columns, skipped


def create_column_spec(dataset: Dataset, name: str, rules: Rules, *, is_explicit: bool = True) -> ColumnSpec:
    """Return the column with the stored name `name`, and the rules that apply to it."""
    column_type = dataset.columns.types[name]
    dtype = DTYPE_BY_COLUMN_TYPE.get(column_type)
    if dtype is None:
        reason = _SKIP_REASON_BY_COLUMN_TYPE.get(column_type, SkipReason.UNSUPPORTED_TYPE)
        raise InputError(f"The column {name!r} in {dataset.name} cannot be binned: {reason}. Choose another column.")
    if derived := dataset.columns.derived_inputs.get(name):
        return ColumnSpec(name, dtype, resolve_column_rules(name, dtype, rules), is_explicit, derived=derived)
    return ColumnSpec(
        name=dataset.columns.resolve_usable(name),
        dtype=dtype,
        rules=resolve_column_rules(name, dtype, rules),
        is_explicit=is_explicit,
        missing_codes=dataset.missing_codes.get(name, ()),
        conversion=dataset.conversions.get(name),
    )


def resolve_rule_names(rules: Rules, dataset: Dataset) -> Rules:
    """Return `rules` with each feature's rules under the name that `dataset` stores for its column."""
    source_names = {normalize_column_name(name) for name in dataset.columns.all_names}
    rules_by_stored_name = {}
    for name, feature_rules in rules.features.items():
        if feature_rules.columns:
            rules_by_stored_name[name] = feature_rules
            continue
        is_unloaded_column = normalize_column_name(name) in source_names and not dataset.columns.has(name)
        try:
            stored_name = name if is_unloaded_column else dataset.columns.resolve(name)
        except InputError as error:
            raise InputError(f"The rules name a feature that is not in the data. {error}") from error
        if stored_name in rules_by_stored_name:
            raise InputError(f"The rules name {stored_name!r} twice, in two spellings. Remove one.")
        rules_by_stored_name[stored_name] = feature_rules
    return rules.replace(features=rules_by_stored_name)


def find_required_dtypes(rules: Rules) -> dict[str, Dtype]:
    """Return the dtype that `rules` imply for a file's columns, such as numbers despite leading zeros."""
    dtypes: dict[str, Dtype] = {}
    for name, feature_rules in rules.list_input_rules():
        listed_values = itertools.chain(*feature_rules.groups or (), feature_rules.order or ())
        if feature_rules.type == "numeric" or feature_rules.cuts is not None:
            dtypes[normalize_column_name(name)] = "number"
        elif any(isinstance(value, str) for value in listed_values):
            dtypes[normalize_column_name(name)] = "text"
    return dtypes


def _list_candidate_names(dataset: Dataset, rules: Rules) -> list[str]:
    """Return the columns that the [fit] table lists and those that have rules, or all columns if it lists none."""
    if rules.fit is None or rules.fit.columns is None:
        return list(dataset.columns.types)
    names = [dataset.columns.resolve(name) for name in rules.fit.columns if dataset.columns.has(name)]
    return list(dict.fromkeys([*names, *(name for name, rule in rules.features.items() if not rule.columns)]))


def resolve_column_rules(name: str, dtype: Dtype, rules: Rules) -> FeatureRules:
    """Merge the column's rules with the defaults that apply to its type. An inapplicable default is ignored."""
    feature_rules = rules.get_feature_rules(name)
    merged_rules = rules.resolve_feature_rules(name)
    if feature_rules.expression and dtype == "number":
        # Codes are in the operands. A difference that happens to be -9 is an ordinary value.
        merged_rules = merged_rules.replace(special=feature_rules.special or ())
    elif merged_rules.special and not feature_rules.special:
        applicable_groups = [group for group in merged_rules.special if isinstance(group[0], PYTHON_TYPES[dtype])]
        merged_rules = merged_rules.replace(special=applicable_groups or None)
    if ColumnSpec(name, dtype, merged_rules).is_numeric:
        return merged_rules
    _validate_categorical_rules(name, dtype, feature_rules)
    method = "none" if merged_rules.method == "none" else None
    return merged_rules.replace(cuts=None, closed=None, type="categorical", method=method)


def _validate_categorical_rules(name: str, dtype: Dtype, feature_rules: FeatureRules) -> None:
    """Raise InputError if a categorical column has a rule of its own that applies only to numeric features."""
    is_numeric_by_key = {
        "type": feature_rules.type == "numeric",
        "cuts": feature_rules.cuts is not None,
        "method": feature_rules.method in ("quantile", "uniform"),
        "closed": feature_rules.closed is not None,
        "monotonic": feature_rules.monotonic not in (None, "auto", "none") and feature_rules.order is None,
    }
    for key, is_numeric_rule in is_numeric_by_key.items():
        if is_numeric_rule:
            description = "is categorical" if dtype == "number" else f"holds {dtype} values"
            advice = "Remove the rule, or rank the categories with order." if key == "monotonic" else "Remove the rule."
            raise InputError(
                f"The rule {key} = {getattr(feature_rules, key)!r} is for numbers, but {name!r} {description}. {advice}"
            )
