SELECT
  database_name,
  schema_name,
  name,
  kind,
  definition,
  database_name = 'temp' OR (database_name = CURRENT_DATABASE() AND schema_name IN CURRENT_SCHEMAS(true))
FROM (
  SELECT database_name, schema_name, table_name AS name, 'table' AS kind, NULL AS definition FROM DUCKDB_TABLES()
  UNION ALL
  SELECT database_name, schema_name, view_name, 'view', sql FROM DUCKDB_VIEWS() WHERE NOT internal
  UNION ALL
  SELECT database_name, schema_name, function_name, 'function', macro_definition FROM DUCKDB_FUNCTIONS()
  WHERE NOT internal AND macro_definition IS NOT NULL
  UNION ALL
  SELECT database_name, schema_name, index_name, 'index', sql FROM DUCKDB_INDEXES()
  WHERE LOWER(table_name) = LOWER({{ table.name | literal }})
)
