{# Each labelled row's label, weight, and bin index for each of `features`. #}
{% from "macros/bins.sql" import get_bin_index %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/target.sql" import is_labelled %}
WITH {{ define_inputs_cte(inputs) }}
SELECT
  CAST(inputs.label AS DOUBLE) AS label,
  CAST(inputs.row_weight AS DOUBLE) AS row_weight,
  {% for feature in features %}
  CAST({{ get_bin_index(inputs, feature) }} AS SMALLINT) AS bin_{{ loop.index }},
  {% endfor %}
FROM inputs
WHERE {{ is_labelled("inputs.label" | safe) }}
