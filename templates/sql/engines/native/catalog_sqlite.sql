{# With foreign keys enforced, dropping a referenced table can delete the rows that reference it. #}
{% for schema in ("main", "temp") %}
{% if not loop.first %}UNION ALL{% endif %}

SELECT
  NULL,
  '{{ schema }}',
  m.name,
  CASE WHEN m.type = 'table' AND m.name = {{ table.name | literal }} COLLATE NOCASE AND EXISTS (
    SELECT 1 FROM {{ schema }}.sqlite_master AS child, PRAGMA_FOREIGN_KEY_LIST(child.name, '{{ schema }}') AS k
    WHERE child.type = 'table' AND k."table" = m.name COLLATE NOCASE
  ) THEN 'table that a foreign key references' ELSE m.type END,
  m.sql,
  1
FROM {{ schema }}.sqlite_master AS m
WHERE m.type = 'view' OR (m.tbl_name = {{ table.name | literal }} COLLATE NOCASE AND m.sql IS NOT NULL)
{% endfor %}
