{# Statistics of the change in each row's score from one scorecard to another. #}
{% from "macros/barriers.sql" import add_optimizer_barrier %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/points.sql" import select_points_columns, sum_points %}
WITH {{ define_inputs_cte(inputs) }},
points AS (
  SELECT
    {{ select_points_columns(inputs, old_plan, suffix="_old") }}
    {{ select_points_columns(inputs, new_plan, suffix="_new") }}
  FROM inputs
),
differences AS (
  SELECT
    ({{ sum_points(new_plan, "points", suffix="_new") }}) - ({{ sum_points(old_plan, "points", suffix="_old") }})
      AS score_change
  FROM points
  {{ add_optimizer_barrier() }}
)
SELECT
  COUNT(*) AS row_count,
  COUNT(CASE WHEN differences.score_change <> 0 THEN 1 END) AS changed_row_count,
  AVG(differences.score_change) AS mean_change,
  AVG(ABS(differences.score_change)) AS mean_absolute_change,
  MIN(differences.score_change) AS min_change,
  MAX(differences.score_change) AS max_change
FROM differences
