{# The expression of a derived feature alone, as the `inputs` CTE computes it. #}
{% from "macros/expressions.sql" import compute_expression %}
SELECT {{ compute_expression(relation, plan) }} AS expression_value
FROM {{ table }} AS t
