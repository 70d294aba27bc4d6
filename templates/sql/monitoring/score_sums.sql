{# The sums of every score times `sign`, by period. Scores that are equal to `cells_per_point` share one row.
   With `champion_plan`, the rows are also grouped by whether that scorecard approves them at `champion_cutoff`. #}
{% from "macros/barriers.sql" import add_optimizer_barrier %}
{% from "macros/bins.sql" import is_missing %}
{% from "macros/inputs.sql" import define_inputs_cte, select_passthrough_columns %}
{% from "macros/points.sql" import select_points_columns, sum_points %}
{% from "monitoring/macros.sql" import filter_by_weight, get_group_key, get_row_weight, select_sums %}
WITH {{ define_inputs_cte(inputs) }},
points AS (
  SELECT
    {{ select_passthrough_columns(inputs, "inputs") }}
    {% if amount_feature %}
    {% set amount %}inputs.{{ inputs.get_column(amount_feature).alias | identifier }}{% endset %}
    CASE WHEN NOT ({{ is_missing(amount, "number") }}) THEN {{ amount }} END AS amount,
    {% endif %}
    {{ select_points_columns(inputs, plan) }}
    {% if champion_plan %}{{ select_points_columns(inputs, champion_plan, suffix="_champion") }}{% endif %}
  FROM inputs
),
scored AS (
  SELECT
    {{ select_passthrough_columns(inputs, "points") }}
    {% if amount_feature %}points.amount, {% endif %}
    {% if champion_plan %}
    CASE
      WHEN ({{ sum_points(champion_plan, "points", suffix="_champion") }})
        {% if champion_plan.scale.rises_with_risk %}<={% else %}>={% endif %} {{ champion_cutoff }} THEN 1
      ELSE 0
    END AS champion_approves,
    {% endif %}
    ({{ sum_points(plan, "points") }}) * {{ sign }} AS score
  FROM points
  {{ add_optimizer_barrier() }}
)
SELECT
  {% if inputs.period %}{{ get_group_key("scored", inputs.period) }}{% else %}0{% endif %} AS period,
  {% if champion_plan %}scored.champion_approves, {% endif %}
  MIN(scored.score) AS min_score,
  {{ select_sums("scored", encoding) }}
  {% if amount_feature %}
  {% set exposure %}{{ get_row_weight("scored", encoding) }} * scored.amount{% endset %}
  COUNT(scored.amount) AS amount_rows,
  SUM({{ exposure }}) AS exposure,
  {% if encoding.target_encoding %}
  SUM({{ exposure }} * scored.label) AS loss,
  SUM({{ exposure }} * (1 - scored.label)) AS repaid,
  {% endif %}
  {% endif %}
FROM scored
{{ filter_by_weight("scored", encoding) }}
GROUP BY
  {% if inputs.period %}{{ get_group_key("scored", inputs.period) }}, {% endif %}
  {% if champion_plan %}scored.champion_approves, {% endif %}
  {# Adding half of the score's last decimal keeps floating-point error from moving a score to the cell below. #}
  FLOOR(scored.score * {{ cells_per_point }} + {{ 0.5 * cells_per_point / plan.units_per_point }})
