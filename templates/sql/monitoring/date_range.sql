{# The number of rows and, if `inputs` has a period, the first and the last one. #}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% if inputs.period %}
WITH {{ define_inputs_cte(inputs) }}
SELECT COUNT(*) AS row_count, MIN(inputs.period) AS first_period, MAX(inputs.period) AS last_period
FROM inputs
{% else %}
SELECT COUNT(*) AS row_count FROM {{ table }} AS t
{% endif %}
