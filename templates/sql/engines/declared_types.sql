{# The name and declared type of each column of a SQLite table. #}
SELECT name, type FROM PRAGMA_TABLE_INFO({{ table_name }}{% if schema_name %}, {{ schema_name }}{% endif %})
