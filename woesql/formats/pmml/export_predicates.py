"""Writes bins as PMML predicates."""

import re
from collections.abc import Collection, Sequence

from woesql.common.text import format_value
from woesql.formats.pmml.elements import E, Element, create_reference
from woesql.formats.pmml.export_expressions import translate_expression
from woesql.formats.pmml.export_fields import CAPITAL_SIGMA, FieldCatalog, normalize_text
from woesql.schema.base import Value
from woesql.schema.feature import Feature
from woesql.schema.inputs import ColumnInput
from woesql.sql.rectangles import is_within

_PLAIN_ARRAY_ITEM = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')
"""A value that every engine reads unchanged from an Array. Engines differ on quotes, backslashes and whitespace."""


def build_bin_predicate(feature: Feature, bin_index: int, fields: FieldCatalog) -> Element:
    """Return a predicate that is true for exactly the rows in one bin, whatever the order of evaluation."""
    axis_bins = feature.bins[bin_index].axis_bins
    if not (feature.axes and axis_bins):
        return _match_bins(feature, [bin_index], _derive_binned_field(feature, fields))
    predicates = [
        _match_bins(axis, bin_indices, _derive_binned_field(axis, fields))
        for axis, bin_indices in zip(feature.axes, axis_bins, strict=True)
        if len(bin_indices) < len(axis.bins)
    ]
    return _combine("and", predicates)


def _derive_binned_field(feature: Feature, fields: FieldCatalog) -> str:
    """Return the name of the field that the bins of `feature` are compared with."""
    source = feature.value_input
    if isinstance(source, ColumnInput):
        name = source.column
    else:
        dtype = "text" if source.dtype == "text" else "number"
        key = (source.expression, source.operands)
        name = fields.derive_field(key, feature.name, dtype, lambda: translate_expression(source, feature.name, fields))
    if source.dtype != "text":
        return name
    matching = source.text_matching
    has_sigma = any(CAPITAL_SIGMA in str(key).upper() for key in feature.bin_index_by_key)
    return fields.derive_field(
        (name, matching, has_sigma),
        f"{name}_key",
        "text",
        lambda: normalize_text(create_reference(name), matching, has_sigma=has_sigma),
    )


def _match_bins(feature: Feature, bin_indices: Collection[int], field: str) -> Element:
    alternatives = []
    if feature.missing_bin_index in bin_indices:
        alternatives.append(E.SimplePredicate(field=field, operator="isMissing"))
        if feature.dtype == "text":
            alternatives.append(_compare(field, "equal", ""))
    index_by_key = _index_keys(feature)
    if keys := [key for key, index in index_by_key.items() if index in bin_indices]:
        alternatives.append(_test_membership(field, keys, is_member=True))

    # Ranges and the unseen bin hold the values that are not listed.
    lower_operator = "greaterThan" if feature.closed == "right" else "greaterOrEqual"
    upper_operator = "lessOrEqual" if feature.closed == "right" else "lessThan"
    for lower, upper in feature.find_range_runs(bin_indices):
        conditions = [] if lower is None else [_compare(field, lower_operator, lower)]
        if upper is not None:
            conditions.append(_compare(field, upper_operator, upper))
        codes = [code for code in index_by_key if is_within(float(code), lower, upper)]
        conditions = conditions or [E.SimplePredicate(field=field, operator="isNotMissing")]
        if codes:
            conditions.append(_test_membership(field, codes, is_member=False))
        alternatives.append(_combine("and", conditions))
    if any(feature.bins[index].kind == "unseen" for index in bin_indices):
        conditions = [E.SimplePredicate(field=field, operator="isNotMissing")]
        if index_by_key:
            conditions.append(_test_membership(field, list(index_by_key), is_member=False))
        if feature.dtype == "text":
            conditions.append(_compare(field, "notEqual", ""))
        alternatives.append(_combine("and", conditions))
    return _combine("or", alternatives)


def _index_keys(feature: Feature) -> dict[Value, int]:
    """Return the bin index of each value that the normalized field can have."""
    if feature.expression and feature.dtype == "boolean":
        return {float(key): index for key, index in feature.bin_index_by_key.items()}
    index_by_key = dict(feature.bin_index_by_key)
    if feature.text_matching == "ignore_case":
        # PMML's `lowercase` also converts the capitals that woesql leaves unchanged, such as a dotted I.
        for key, index in feature.bin_index_by_key.items():
            index_by_key.setdefault(str(key).lower(), index)
    return index_by_key


def _test_membership(field: str, values: Sequence[Value], *, is_member: bool) -> Element:
    array_values = [value for value in values if _fits_array(value)] if len(values) > 1 else []
    other_values = [value for value in values if not (array_values and _fits_array(value))]
    predicates = [_compare(field, "equal" if is_member else "notEqual", value) for value in other_values]
    if array_values:
        is_text = isinstance(array_values[0], str)
        items = " ".join(f'"{value}"' if is_text else format_value(value) for value in array_values)
        array = E.Array(items, n=str(len(array_values)), type="string" if is_text else "real")
        predicates.append(E.SimpleSetPredicate(array, field=field, booleanOperator="isIn" if is_member else "isNotIn"))
    return _combine("or" if is_member else "and", predicates)


def _fits_array(value: Value) -> bool:
    return bool(_PLAIN_ARRAY_ITEM.fullmatch(value)) if isinstance(value, str) else not isinstance(value, bool)


def _compare(field: str, operator: str, value: Value) -> Element:
    predicate: Element = E.SimplePredicate(field=field, operator=operator, value=format_value(value))
    return predicate


def _combine(operator: str, predicates: Sequence[Element]) -> Element:
    if len(predicates) == 1:
        return predicates[0]
    combined: Element = E.CompoundPredicate(*predicates, booleanOperator=operator) if predicates else E("True")
    return combined
