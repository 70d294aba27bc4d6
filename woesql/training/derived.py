"""Adds the derived features of the rules to a dataset, so that they are fitted like stored columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from woesql.binning.cuts import add_float32_representations
from woesql.binning.inputs import ColumnSpec
from woesql.common.errors import InputError
from woesql.common.text import format_list, format_value, normalize_column_name
from woesql.datasets.base import Dataset
from woesql.datasets.derived import check_text_dates
from woesql.engines.column_types import DTYPE_BY_COLUMN_TYPE
from woesql.schema.expressions import ExpressionError, infer_operand_dtypes, list_expression_columns, parse_expression
from woesql.schema.feature import Feature, expand_pairs
from woesql.schema.inputs import ColumnDtype, ExpressionInput, Operand
from woesql.schema.rules import FeatureRules, Rules
from woesql.training.columns import create_column_spec
from woesql.training.histograms import count_columns, detect_boolean_column
from woesql.training.profile import compute_profile
from woesql.training.target_options import TargetOptions


def find_operand_dtypes(rules: Rules, text_columns: Sequence[str] = ()) -> dict[str, ColumnDtype]:
    """Return the types that the expressions in `rules` imply for their operands, by normalized name."""
    dtypes: dict[str, ColumnDtype] = {}
    for name, feature_rules in _list_definitions(rules).items():
        with _translate_errors(name):
            dtypes = infer_operand_dtypes(feature_rules.expression or "", text_columns) | dtypes
    return dtypes


def add_derived_columns(
    dataset: Dataset, target: TargetOptions, rules: Rules, previous_features: Sequence[Feature] = ()
) -> Dataset:
    """Return `dataset` with a column for each expression in `rules`.

    One of `previous_features` keeps its operands, so that a subset of the rows gets the same special codes.
    """
    definitions = _list_definitions(rules)
    if not definitions:
        return dataset
    previous_inputs = {
        feature.name: feature.input
        for feature in expand_pairs(previous_features)
        if isinstance(feature.input, ExpressionInput) and feature.name in definitions
    }
    columns_by_name = {name: _resolve_operands(dataset, target, name, definitions) for name in definitions}
    new_columns = [column for name in definitions if name not in previous_inputs for column in columns_by_name[name]]
    operands = _create_operands(dataset, target, rules, list(dict.fromkeys(new_columns)))
    derived_inputs = {
        name: previous_inputs.get(name)
        or _create_input(name, feature_rules, [operands[column] for column in columns_by_name[name]])
        for name, feature_rules in definitions.items()
    }
    check_text_dates(dataset, operands.values())
    return dataset.derive_columns(derived_inputs)


def describe_operand_codes(features: Sequence[Feature], rules: Rules) -> list[str]:
    """Return a note for each derived feature that reads codes as missing which its `operand_special` does not list."""
    definitions = _list_definitions(rules)
    notes = {}
    for feature in expand_pairs(features):
        listed_keys = _get_listed_codes(definitions.get(feature.name, FeatureRules()))
        codes = [
            f"{operand.column} = {', '.join(map(format_value, operand.special))}"
            for operand in feature.operands
            if operand.special and normalize_column_name(operand.column) not in listed_keys
        ]
        if codes:
            notes[feature.name] = (
                f"{feature.name}: its expression reads these special codes as missing: {'; '.join(codes)}. "
                "To choose the codes, set operand_special."
            )
    return list(notes.values())


@contextmanager
def _translate_errors(feature_name: str) -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        raise InputError(f"The expression of {feature_name!r} {error}") from None


def _list_definitions(rules: Rules) -> dict[str, FeatureRules]:
    """Return the rules of each derived feature or axis, by name."""
    definitions: dict[str, FeatureRules] = {}
    for name, feature_rules in rules.list_input_rules():
        if (
            feature_rules.expression
            and definitions.setdefault(name, feature_rules).expression != feature_rules.expression
        ):
            raise InputError(f"The rules give two expressions for {name!r}. Remove one, or rename it.")
    return definitions


def _resolve_operands(
    dataset: Dataset, target: TargetOptions, name: str, definitions: Mapping[str, FeatureRules]
) -> list[str]:
    """Return the stored name of each column that the expression of `name` reads."""
    target_keys = set(map(normalize_column_name, target.columns))
    derived_keys = set(map(normalize_column_name, definitions))
    if normalize_column_name(name) in target_keys:
        raise InputError(
            f"The derived feature {name!r} has the name of the target, the weight or the trials. Rename it."
        )
    with _translate_errors(name):
        columns = list_expression_columns(definitions[name].expression or "")
    for column in columns:
        key = normalize_column_name(column)
        if key in target_keys:
            role = "the target column" if key == normalize_column_name(target.column) else "the weight or the trials"
            raise InputError(
                f"The expression of {name!r} reads {column!r}, which is {role} and is not known when a row is scored. "
                "Remove it from the expression."
            )
        if key in derived_keys:
            advice = "Rename that feature." if dataset.columns.has(column) else "Repeat its expression in parentheses."
            raise InputError(
                f"The expression of {name!r} reads {column!r}, which is the name of a derived feature, but it can "
                f"read only stored columns. {advice}"
            )
    try:
        return [dataset.columns.resolve_usable(column) for column in columns]
    except InputError as error:
        raise InputError(f"The expression of {name!r} cannot be computed. {error}") from error


def _create_operands(dataset: Dataset, target: TargetOptions, rules: Rules, names: Sequence[str]) -> dict[str, Operand]:
    """Return each of the stored columns `names` with its type, and the codes that are given or detected for it."""
    column_types = dataset.columns.types
    implied_dtypes = find_operand_dtypes(rules, [name for name in names if column_types[name] in ("text", "date")])
    operands = {}
    for name in names:
        column_type = column_types[name]
        implied_dtype = implied_dtypes.get(normalize_column_name(name))
        dtype: ColumnDtype | None = DTYPE_BY_COLUMN_TYPE.get(column_type)
        if column_type == "date" or (column_type == "text" and implied_dtype == "date"):
            dtype = "date"
        elif column_type == "empty":
            dtype = implied_dtype or "number"
        elif dtype is None:
            raise InputError(
                f"An expression reads {name!r}, but its type in {dataset.name} is not supported. "
                "Convert it to numbers, text, booleans or dates."
            )
        operands[name] = Operand(column=name, dtype=dtype, conversion=dataset.conversions.get(name))

    def inspect_batch(batch_dataset: Dataset, batch: Sequence[str]) -> list[Operand]:
        return _inspect_numbers(batch_dataset, target, rules, [operands[name] for name in batch])

    numeric_names = [name for name in names if DTYPE_BY_COLUMN_TYPE.get(column_types[name]) == "number"]
    return operands | {one.column: one for batch in dataset.map_batches(numeric_names, inspect_batch) for one in batch}


def _inspect_numbers(
    dataset: Dataset, target: TargetOptions, rules: Rules, operands: Sequence[Operand]
) -> list[Operand]:
    """Return numeric `operands` with the special codes that they would have as features of their own."""
    profile = compute_profile(dataset, target, [operand.column for operand in operands])
    columns = [
        detect_boolean_column(_create_code_spec(dataset, one.column, rules), dataset, profile) for one in operands
    ]
    undecided_columns = [column for column in columns if column.detects_sentinels]
    counted_columns = count_columns(dataset, profile, undecided_columns) if undecided_columns else []
    detected_codes = {counted.column.name: counted.sentinel_codes for counted in counted_columns}
    inspected = []
    for operand, column in zip(operands, columns, strict=True):
        given_codes = [code for codes in column.special_groups for code in codes]
        codes = [*given_codes, *detected_codes.get(column.name, ()), *column.missing_codes]
        special = () if column.dtype == "boolean" else sorted(add_float32_representations(codes))
        inspected.append(operand.replace(dtype=column.dtype, special=special))
    return inspected


def _create_code_spec(dataset: Dataset, name: str, rules: Rules) -> ColumnSpec:
    """Return the column with only its `special` rule, since other rules can turn the detection of codes off."""
    column = create_column_spec(dataset, name, rules)
    return replace(column, rules=FeatureRules(special=column.rules.special))


def _get_listed_codes(feature_rules: FeatureRules) -> dict[str, tuple[float, ...]]:
    return {normalize_column_name(name): codes for name, codes in (feature_rules.operand_special or {}).items()}


def _create_input(name: str, feature_rules: FeatureRules, operands: Sequence[Operand]) -> ExpressionInput:
    expression = feature_rules.expression or ""
    listed_codes = _get_listed_codes(feature_rules)
    numeric_keys = {normalize_column_name(operand.column) for operand in operands if operand.dtype == "number"}
    if unknown_keys := sorted(listed_codes.keys() - numeric_keys):
        raise InputError(
            f"The rule operand_special for {name!r} lists {format_list(unknown_keys)}, which is not a numeric column "
            "of its expression. Correct the name."
        )
    with _translate_errors(name):
        tree = parse_expression(expression, tuple(operands))
    # A code of the feature also applies to its operands, unless the expression returns it or it is an ordinary 0 or 1.
    results = [node for node in tree.walk() if node.op in ("case", "coalesce")]
    result_values = {0, 1, *(arg.value for node in results for arg in node.args if arg.op == "constant")}
    own_codes = [code for codes in feature_rules.special or () for code in codes if isinstance(code, float)]
    shared_codes = [code for code in own_codes if code not in result_values]
    final_operands = []
    for operand in operands:
        if operand.dtype == "number":
            codes = listed_codes.get(normalize_column_name(operand.column), (*operand.special, *shared_codes))
            operand = operand.replace(special=sorted(add_float32_representations(codes)))
        final_operands.append(operand)
    assert tree.dtype is not None and tree.dtype != "date"
    return ExpressionInput(expression, tuple(final_operands), tree.dtype)
