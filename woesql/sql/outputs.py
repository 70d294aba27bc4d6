"""The DuckDB queries that support writing a result to a file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from woesql.common import escaping
from woesql.sql.render import Relation, render_template


def build_csv_query(relation: Relation, columns: Sequence[str], escaped_columns: Collection[str]) -> str:
    """Return a query for `columns` that applies `escape_formula` to every header and to `escaped_columns`."""
    return render_template(
        "outputs/csv_cells",
        replace(relation, columns={name: name for name in columns}),
        headers={name: escaping.escape_formula(name) for name in columns},
        escaped_columns=escaped_columns,
        formula_pattern=escaping.FORMULA_PATTERN,
        number_pattern=escaping.PLAIN_NUMBER_PATTERN,
    )


def build_definitions_query(relation: Relation) -> str:
    """Return a query for the name and SQL of each view and table macro. `relation` supplies only the dialect."""
    return render_template("outputs/definitions", relation)
