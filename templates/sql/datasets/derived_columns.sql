{# The `stored_columns`, followed by the value of each of `derived_columns`, which are InputColumns. #}
{% from "macros/inputs.sql" import read_input %}
SELECT
  {% for column in stored_columns %}{{ relation.format_column(column) }}, {% endfor %}
  {% for input in derived_columns %}
  {{ read_input(relation, input) }} AS {{ relation.format_unqualified_column(input.alias) }},
  {% endfor %}
FROM {{ table }} AS t
