{# The total weight, and the weighted sum of each feature's points, over the labelled rows with `lower` <= score < `upper`.
   Either bound may be None. Points are summed as integers, so that the result is the same in any row order. #}
{% from "macros/barriers.sql" import add_optimizer_barrier %}
{% from "macros/inputs.sql" import define_inputs_cte, select_passthrough_columns %}
{% from "macros/points.sql" import select_points_columns, sum_points %}
{% from "macros/target.sql" import is_labelled %}
{% set score = sum_points(plan, "points") %}
WITH {{ define_inputs_cte(inputs) }},
points AS (
  SELECT
    {{ select_passthrough_columns(inputs, "inputs") }}
    {{ select_points_columns(inputs, plan) }}
  FROM inputs
  {{ add_optimizer_barrier() }}
)
SELECT
  SUM(points.row_weight) AS total_weight,
  {% for term in plan.terms %}
  {% set column = (term.name + "_points") | identifier %}
  SUM(points.row_weight * CAST(FLOOR(points.{{ column }} * {{ plan.units_per_point }} + 0.5) AS DOUBLE)) AS {{ column }},
  {% endfor %}
FROM points
WHERE {{ is_labelled("points.label" | safe) }}
  {% if lower is not none %}AND {{ score }} >= {{ lower }}{% endif %}
  {% if upper is not none %}AND {{ score }} < {{ upper }}{% endif %}
