{# Evaluates `results` for one row. Each of `steps` lists the (name, expression) pairs that later ones may use. #}
WITH step_0 AS (SELECT 1 AS one)
{% for step in steps %}
, step_{{ loop.index }} AS MATERIALIZED (
  SELECT *{% for name, expression in step %}, {{ expression }} AS {{ name | identifier }}{% endfor %}
  FROM step_{{ loop.index0 }}
)
{% endfor %}
SELECT {% for result in results %}{{ result }}, {% endfor %}
FROM step_{{ steps | length }}
