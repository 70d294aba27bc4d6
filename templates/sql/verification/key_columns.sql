{# The columns of each primary or unique key of the tables called `table_name`, in every schema. #}
SELECT k.table_schema, k.constraint_name, k.column_name
FROM information_schema.table_constraints AS c
JOIN information_schema.key_column_usage AS k
  ON k.constraint_name = c.constraint_name AND k.table_schema = c.table_schema AND k.table_name = c.table_name
WHERE LOWER(c.table_name) = {{ table_name }} AND c.constraint_type IN ('PRIMARY KEY', 'UNIQUE')
