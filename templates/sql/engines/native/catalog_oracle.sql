SELECT NULL, owner, object_name, LOWER(object_type), NULL,
  CASE WHEN owner = SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') THEN 1 ELSE 0 END
FROM all_objects
WHERE object_type IN ('TABLE', 'VIEW', 'MATERIALIZED VIEW', 'SYNONYM')
  AND UPPER(object_name) = UPPER({{ table.name | literal }})
