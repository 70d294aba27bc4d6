{# Whether dropping the table would lose more than its rows: its owner, a grant, a policy, an index or a view. #}
SELECT
  c.relacl IS NOT NULL
  OR c.relrowsecurity
  OR PG_GET_USERBYID(c.relowner) <> CURRENT_USER
  OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL)
  OR EXISTS (SELECT FROM pg_description WHERE classoid = 'pg_class'::REGCLASS AND objoid = c.oid)
  OR EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::REGCLASS AND refobjid = c.oid AND deptype <> 'i')
FROM pg_class AS c
WHERE c.oid = TO_REGCLASS({{ table | sql | literal }})
