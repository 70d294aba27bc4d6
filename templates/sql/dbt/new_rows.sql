{# The condition for a row of `table`, aliased to `t`, whose `key_columns` are not yet in the model `this`.
   A NULL key never matches, so its row would be added again by every run. #}
SELECT
  {% for column in key_columns %}{{ relation.format_column(column) }} IS NOT NULL AND {% endfor %}
  NOT EXISTS (
    SELECT 1 FROM {{ this }} AS existing
    WHERE
      {% for column in key_columns %}
      {% if not loop.first %} AND {% endif %}existing.{{ column | identifier }} = {{ relation.format_column(column) }}
      {% endfor %}
  )
FROM {{ table }} AS t
