{# Each column's quoted name, its type, and whether it has a grant or an object that depends on it. #}
SELECT
  QUOTE_IDENT(a.attname),
  FORMAT_TYPE(a.atttypid, a.atttypmod),
  a.attacl IS NOT NULL OR EXISTS (
    SELECT FROM pg_depend WHERE refclassid = 'pg_class'::REGCLASS AND refobjid = a.attrelid AND refobjsubid = a.attnum
  )
FROM pg_attribute AS a
WHERE a.attrelid = TO_REGCLASS({{ table | sql | literal }}) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum
