{# The scorecard's discrimination and calibration on the labelled rows of each period. Tied scores count half in the AUC. #}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/points.sql" import compute_probability, define_score_ctes %}
{% from "macros/target.sql" import is_labelled, sum_target_statistics %}
{% set from_riskiest %}
PARTITION BY counts.period ORDER BY counts.score {% if plan.scale.rises_with_risk %}DESC{% endif %} ROWS UNBOUNDED PRECEDING
{% endset %}

{% macro compute_cumulative_share(column) %}
CAST(SUM(counts.{{ column | identifier }}) OVER ({{ from_riskiest }}) AS DOUBLE)
  / NULLIF(SUM(counts.{{ column | identifier }}) OVER (PARTITION BY counts.period), 0)
{% endmacro %}

{% set total_weight = "SUM(shares.events + shares.non_events)" | safe %}
{% set auc %}
SUM(shares.non_events * (shares.event_share - shares.events / NULLIF(2 * shares.total_events, 0)))
  / NULLIF(SUM(shares.non_events), 0)
{% endset %}
WITH {{ define_inputs_cte(inputs) }},
{{ define_score_ctes(inputs, plan) }},
counts AS (
  SELECT scored.period, scored.score, {{ sum_target_statistics("scored") }}
  FROM scored
  WHERE {{ is_labelled("scored.label" | safe) }}
  GROUP BY scored.period, scored.score
),
shares AS (
  SELECT
    counts.*,
    CAST(SUM(counts.events) OVER (PARTITION BY counts.period) AS DOUBLE) AS total_events,
    {{ compute_cumulative_share("events") }} AS event_share,
    {{ compute_cumulative_share("non_events") }} AS non_event_share
  FROM counts
)
SELECT
  shares.period,
  CAST(SUM(shares.row_count) AS BIGINT) AS {{ "count" | identifier }},
  CAST(SUM(shares.events) AS DOUBLE) AS events,
  CAST(SUM(shares.events) AS DOUBLE) / {{ total_weight }} AS event_rate,
  {% if plan.scale.has_odds %}
  SUM((shares.events + shares.non_events) * ({{ compute_probability(plan.scale, "shares.score" | safe) }}))
    / {{ total_weight }} AS predicted_rate,
  {% endif %}
  {{ auc }} AS auc,
  2 * {{ auc }} - 1 AS gini,
  MAX(ABS(shares.event_share - shares.non_event_share)) AS ks
FROM shares
GROUP BY shares.period
