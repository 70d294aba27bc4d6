{# The latest complete period. It has ended, and it has been loaded: a later period has rows, or it has at least half as
   many rows as the period before it, or as the seventh before it, which for days is the same weekday.
   This is used as a subquery, where SQL Server allows no CTE. #}
{% from "macros/inputs.sql" import read_period %}
{% set row_period = read_period(relation, period) %}
SELECT MAX(periods.period)
FROM (
  SELECT
    {{ row_period }} AS period,
    COUNT(*) AS row_count,
    LAG(COUNT(*), 1, 0) OVER (ORDER BY {{ row_period }}) AS previous_count,
    LAG(COUNT(*), 7) OVER (ORDER BY {{ row_period }}) AS seasonal_count,
    LEAD(COUNT(*), 1, 0) OVER (ORDER BY {{ row_period }}) AS next_count
  FROM {{ table }} AS t
  WHERE {{ relation.format_column(period.column) }} IS NOT NULL
  GROUP BY {{ row_period }}
) AS periods
WHERE periods.period < {{ apply_fragment(period.unit, "CURRENT_DATE" | safe) }}
  AND (periods.next_count > 0 OR periods.row_count * 2 >= periods.previous_count
    OR periods.row_count * 2 >= periods.seasonal_count)
