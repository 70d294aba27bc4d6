"""Fit Weight-of-Evidence bins where the data lives, and compile them to exact, portable SQL."""

# The imports are lazy so that `woesql --help` loads no data library and scikit-learn stays optional.
lazy from woesql.common.errors import InputError, QueryError, WoesqlError, WoesqlWarning
lazy from woesql.dbt.warehouse.tables import dbt_table
lazy from woesql.encoder import WoeEncoder, from_pipeline
lazy from woesql.importers import (
    from_category_encoders,
    from_map,
    from_optbinning,
    from_pmml,
    from_scorecardpy,
    from_sql,
    from_table,
    from_toad,
)
lazy from woesql.model import Model, fit, load
lazy from woesql.readers.locations import file, table

__all__ = [
    "InputError",
    "Model",
    "QueryError",
    "WoeEncoder",
    "WoesqlError",
    "WoesqlWarning",
    "dbt_table",
    "file",
    "fit",
    "from_category_encoders",
    "from_map",
    "from_optbinning",
    "from_pipeline",
    "from_pmml",
    "from_scorecardpy",
    "from_sql",
    "from_table",
    "from_toad",
    "load",
    "table",
]
