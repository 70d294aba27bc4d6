{# A view's definition is rebuilt from its recorded dependencies, because PG_GET_VIEWDEF locks the view's tables. #}
SELECT
  CURRENT_DATABASE(),
  n.nspname,
  c.relname,
  CASE
    WHEN c.relkind IN ('v', 'm') THEN 'view'
    WHEN c.relkind = 'f' THEN 'foreign table'
    WHEN c.relkind = 'p' OR EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent))
      THEN 'table in a partition or inheritance hierarchy'
    ELSE 'table'
  END,
  (
    SELECT 'SELECT 1 FROM ' || STRING_AGG(
      DISTINCT '"' || REPLACE(dn.nspname, '"', '""') || '"."' || REPLACE(COALESCE(dc.relname, dp.proname), '"', '""') || '"',
      ', '
    )
    FROM pg_rewrite AS r
    JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::REGCLASS AND d.objid = r.oid
    LEFT JOIN pg_class AS dc ON d.refclassid = 'pg_class'::REGCLASS AND dc.oid = d.refobjid
    LEFT JOIN pg_proc AS dp ON d.refclassid = 'pg_proc'::REGCLASS AND dp.oid = d.refobjid
    JOIN pg_namespace AS dn ON dn.oid = COALESCE(dc.relnamespace, dp.pronamespace)
    WHERE r.ev_class = c.oid
  ),
  PG_TABLE_IS_VISIBLE(c.oid)
FROM pg_class AS c
JOIN pg_namespace AS n ON n.oid = c.relnamespace
WHERE c.oid = TO_REGCLASS({{ table | sql | literal }})
  OR (c.relkind IN ('v', 'm') AND n.nspname NOT IN ('pg_catalog', 'information_schema'))
UNION ALL
SELECT CURRENT_DATABASE(), n.nspname, p.proname, 'function', PG_GET_FUNCTIONDEF(p.oid), true
FROM pg_proc AS p
JOIN pg_namespace AS n ON n.oid = p.pronamespace
JOIN pg_language AS l ON l.oid = p.prolang
WHERE l.lanname NOT IN ('c', 'internal') AND n.nspname NOT IN ('pg_catalog', 'information_schema')
