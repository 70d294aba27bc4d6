{# Each row's bin index, for each of `features`. #}
{% from "macros/bins.sql" import get_bin_index %}
{% from "macros/inputs.sql" import define_inputs_cte %}
WITH {{ define_inputs_cte(inputs) }}
SELECT
  {% for feature in features %}
  CAST({{ get_bin_index(inputs, feature) }} AS SMALLINT) AS bin_{{ loop.index }},
  {% endfor %}
FROM inputs
