{# A dbt test: the rows of the PSI model that have one of `statuses`. An incremental model also holds the rows of earlier
   models, so `model_hash` selects the current one. `judged_period`, if set, is the only period to check. #}
SELECT t.feature, t.psi FROM {{ table }} AS t
WHERE t.status IN ({{ statuses }}) AND t.model_hash = {{ model_hash }}
  {% if judged_period %}AND t.period = {{ judged_period }}{% endif %}
