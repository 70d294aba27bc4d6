"""Runs SQL on GoogleSQL's reference evaluator. It is more permissive than BigQuery, so a pass is not conclusive."""

import datetime
from functools import cache

import pandas as pd
from zetasql.api import CatalogBuilder, PreparedQuery
from zetasql.types import AnalyzerOptions, LanguageOptions, ZetaSQLBuiltinFunctionOptions

_EPOCH = datetime.date(1970, 1, 1)


@cache
def _build_options_and_catalog():
    language_options = LanguageOptions.maximum_features()
    function_options = ZetaSQLBuiltinFunctionOptions(language_options=language_options)
    catalog = CatalogBuilder("none").with_builtin_functions(function_options).build()
    return AnalyzerOptions(language_options=language_options), catalog


def _convert_cell(cell):
    """Return the Python value of a result `cell`, with a date as an ISO string."""
    populated_fields = cell.to_proto().ListFields()
    if not populated_fields:
        return None
    descriptor, value = populated_fields[0]
    if descriptor.name == "date_value":
        return str(_EPOCH + datetime.timedelta(days=value))
    return value


def evaluate_query(sql):
    """Execute `sql`, which must not reference any table, and return its rows as a DataFrame."""
    options, catalog = _build_options_and_catalog()
    with PreparedQuery.builder().set_sql(sql).set_analyzer_options(options).set_catalog(catalog).prepare() as query:
        rows = [[_convert_cell(cell) for cell in row.cell] for row in query.execute().content.table_data.row]
        return pd.DataFrame(rows, columns=[column.name for column in query.columns])
