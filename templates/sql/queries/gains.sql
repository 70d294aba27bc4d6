{# Labelled rows, grouped by the score ranges from training: the counts for the gains and calibration tables. #}
{% from "macros/bins.sql" import build_bin_case %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/points.sql" import compute_probability, define_score_ctes %}
{% from "macros/target.sql" import is_labelled, sum_target_statistics %}
WITH {{ define_inputs_cte(inputs) }},
{{ define_score_ctes(inputs, plan) }},
binned_scores AS (
  SELECT
    scored.*,
    {{ build_bin_case(spec.score_feature, "scored.score" | safe, spec.score_feature.labels) }} AS score_range
  FROM scored
)
SELECT
  binned_scores.score_range,
  {{ sum_target_statistics("binned_scores") }},
  {% if plan.scale.has_odds %}
  SUM(binned_scores.row_weight * ({{ compute_probability(plan.scale, "binned_scores.score" | safe) }})) AS expected_events
  {% endif %}
FROM binned_scores
WHERE {{ is_labelled("binned_scores.label" | safe) }}
GROUP BY binned_scores.score_range
ORDER BY MIN(binned_scores.score)
