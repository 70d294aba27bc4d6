{# The catalog of an engine that has the standard INFORMATION_SCHEMA. BigQuery has one for each dataset. #}
{% set qualifiers = table.parts[:-1] if dialect.name == "bigquery" else table.parts[:1] if table.catalog else [] %}
{% set schema %}{% for part in qualifiers %}{{ part | sql }}.{% endfor %}INFORMATION_SCHEMA{% endset %}
{% set current_schema = {
  "mysql": "DATABASE()", "tsql": "SCHEMA_NAME()", "trino": "CURRENT_SCHEMA", "bigquery": "t.TABLE_SCHEMA"
}.get(dialect.sqlglot_name, "CURRENT_SCHEMA()") %}
SELECT
  t.TABLE_CATALOG,
  t.TABLE_SCHEMA,
  t.TABLE_NAME,
  CASE WHEN t.TABLE_TYPE LIKE '%VIEW' THEN 'view' ELSE 'table' END,
  v.VIEW_DEFINITION,
  CASE WHEN t.TABLE_SCHEMA = {{ current_schema }} THEN 1 ELSE 0 END
FROM {{ schema }}.TABLES t
LEFT JOIN {{ schema }}.VIEWS v ON v.TABLE_SCHEMA = t.TABLE_SCHEMA AND v.TABLE_NAME = t.TABLE_NAME
WHERE LOWER(t.TABLE_SCHEMA) NOT IN ('information_schema', 'pg_catalog', 'sys')
  AND (t.TABLE_TYPE LIKE '%VIEW' OR LOWER(t.TABLE_NAME) = LOWER({{ table.name | literal }}))
