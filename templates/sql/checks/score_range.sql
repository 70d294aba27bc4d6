{# A dbt test: the rows of the model `model_hash` whose score or probability is out of range. #}
{% set min_score, max_score = spec.score_range %}
SELECT t.score FROM {{ table }} AS t
WHERE t.model_hash = {{ model_hash }} AND (
  t.score < {{ min_score }} OR t.score > {{ max_score }}
  {% if spec.scorecard.scale.has_odds %} OR t.probability < 0 OR t.probability > 1{% endif %}
)
