{# The declared type of each column of the tables called `table_name`, in every schema. #}
SELECT c.table_schema, c.column_name, c.data_type, c.numeric_precision, c.numeric_scale, c.is_nullable
FROM information_schema.columns AS c
WHERE LOWER(c.table_name) = {{ table_name }}
