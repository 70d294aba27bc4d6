{# Tables with engines such as Merge, Buffer and Distributed read other tables, as views do. #}
SELECT
  NULL,
  database,
  name,
  if(match(engine, 'View$|^(Merge|Buffer|Distributed|Dictionary|Alias)$'), 'view', 'table') AS kind,
  if(as_select = '', engine_full, as_select),
  database = currentDatabase()
FROM system.tables
WHERE lower(database) NOT IN ('system', 'information_schema')
  AND (kind = 'view' OR name = {{ table.name | literal }})
