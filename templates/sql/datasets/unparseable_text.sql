{# For each of the numeric `columns`, one value that is not a number, or NULL if there is none. #}
SELECT
  {% for column in columns %}
  MAX({{ apply_fragment("unparseable_text", relation.format_column(column)) }}),
  {% endfor %}
FROM {{ table }} AS t
