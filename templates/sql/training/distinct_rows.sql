{# The distinct rows of `columns` and their counts, in a sample that depends only on the rows' values. #}
{% from "macros/values.sql" import read_column %}
{% set row_hash %}
{% for column, multiplier in hash_terms %}
{% set value = read_column(relation, column, "number") %}
{% if not loop.first %} + {% endif %}
{# A product of a larger value would have too few fractional digits. #}
CASE WHEN ABS({{ value }}) < {{ 1e13 }} THEN {{ value }} * CAST({{ multiplier }} AS DOUBLE) ELSE 0 END
{% endfor %}
{% endset %}
WITH inputs AS (
  SELECT
    {% for column, dtype in columns %}
    {{ read_column(relation, column, dtype) if dtype else relation.format_column(column) }} AS value_{{ loop.index }},
    {% endfor %}
    {{ row_hash if hash_terms else 0 }} AS row_hash
  FROM {{ table }} AS t
)
SELECT
  COUNT(*) AS row_count,
  {% for _ in columns %}inputs.value_{{ loop.index }}, {% endfor %}
FROM inputs
{% if hash_terms %}
WHERE inputs.row_hash - FLOOR(inputs.row_hash) < {{ sampling_rate }}
{% endif %}
{% if columns %}
GROUP BY
  {% for _ in columns %}
  {% if not loop.first %}, {% endif %}inputs.value_{{ loop.index }}
  {% endfor %}
{% endif %}
LIMIT {{ max_row_count }}
