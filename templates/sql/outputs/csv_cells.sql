{# Selects the cells of a CSV file. This is the SQL form of `escape_formula` (woesql/common/escaping.py). #}
SELECT
  {% for name, header in headers.items() %}
  {% set value = relation.format_column(name) %}
  {% if name in escaped_columns %}
  CASE
    WHEN REGEXP_FULL_MATCH({{ value }}, {{ formula_pattern }}) AND NOT REGEXP_FULL_MATCH({{ value }}, {{ number_pattern }})
    THEN '''' || {{ value }}
    ELSE {{ value }}
  END
  {% else %}
  {{ value }}
  {% endif %}
  AS {{ header | identifier }},
  {% endfor %}
FROM {{ table }} AS t
