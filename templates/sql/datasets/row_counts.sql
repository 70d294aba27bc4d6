{# The number of rows that match each of `row_filters`. #}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/row_filters.sql" import count_matching_rows %}
WITH {{ define_inputs_cte(inputs) }}
SELECT
  {% for row_filter in row_filters %}
  {{ count_matching_rows(inputs, row_filter) }} AS row_count_{{ loop.index }},
  {% endfor %}
FROM inputs
