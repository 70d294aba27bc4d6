{# The number of rows whose weight is negative or infinite. #}
{% from "macros/inputs.sql" import define_inputs_cte %}
WITH {{ define_inputs_cte(inputs) }}
SELECT COUNT(*) AS row_count
FROM inputs
WHERE inputs.row_weight < 0 OR inputs.row_weight > {{ 1e300 }}
