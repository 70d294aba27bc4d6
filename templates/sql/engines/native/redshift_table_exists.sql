{# Redshift converts even quoted names to lower case, unless enable_case_sensitive_identifier is set. #}
SELECT 1
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
WHERE LOWER(c.relname) = LOWER({{ table.name | literal }})
{% if table.db %}
  AND LOWER(n.nspname) = LOWER({{ table.db | literal }})
{% else %}
  AND pg_catalog.PG_TABLE_IS_VISIBLE(c.oid)
{% endif %}
