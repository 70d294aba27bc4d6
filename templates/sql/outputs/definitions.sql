{# The name and SQL of each view and table macro that a user has defined in DuckDB. #}
SELECT view_name, sql FROM duckdb_views() WHERE NOT internal
UNION ALL
SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal AND function_type = 'table_macro'
