"""Computes derived features as columns of a dataset, and checks the dates that they read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from woesql.common.errors import InputError
from woesql.datasets.base import Dataset
from woesql.datasets.conditions import ISO_DATE_EXAMPLE, find_format_mismatches
from woesql.schema.inputs import ExpressionInput, Operand
from woesql.sql import statements


def build_derivation_query(
    dataset: Dataset, derived_inputs: Mapping[str, ExpressionInput], stored_columns: Sequence[str] = ()
) -> str:
    """Return a query for `stored_columns`, followed by the value of each of `derived_inputs`."""
    operands = [operand for derived in derived_inputs.values() for operand in derived.operands]
    relation = replace(
        dataset.get_relation((), [operand.column for operand in operands]),
        text_date_columns=dataset.columns.list_text_dates(operands, dataset.engine.dialect),
    )
    # A column that could not be parsed is passed on, and raises its error only if it is used.
    relation = replace(relation, columns={name: name for name in stored_columns} | dict(relation.columns))
    return statements.build_derived_columns_query(relation, derived_inputs, stored_columns)


def check_text_dates(dataset: Dataset, operands: Iterable[Operand]) -> None:
    """Raise InputError unless each date operand that is stored as text has the form YYYY-MM-DD.

    An engine would read other text as NULL, or guess whether the day or the month comes first.
    """
    present_operands = [operand for operand in operands if dataset.columns.has(operand.column)]
    for name in sorted(dataset.columns.list_text_dates(present_operands, dataset.engine.dialect)):
        example, _ = find_format_mismatches(dataset, name, ISO_DATE_EXAMPLE)
        if example is not None:
            raise InputError(
                f"An expression reads {name!r} as a date, but in {dataset.name} it has {example!r:.40}. "
                "Store the column as dates or as text in the form YYYY-MM-DD or, for a file, give its --date-format."
            )
