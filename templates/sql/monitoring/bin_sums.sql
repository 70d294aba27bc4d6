{# The sums of every bin of `features` and of `score_feature`, by period. #}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/target.sql" import is_labelled %}
{% from "monitoring/macros.sql" import define_bin_id_ctes, filter_by_weight, get_group_key %}
{% from "monitoring/macros.sql" import get_row_weight, select_sums %}
WITH {{ define_inputs_cte(inputs) }},
{{ define_bin_id_ctes(inputs, features, plan, score_feature, has_probability) }}
SELECT
  {% if inputs.period %}{{ get_group_key("unpivoted", inputs.period) }}{% else %}0{% endif %} AS period,
  unpivoted.bin_id,
  {{ select_sums("unpivoted", encoding) }}
  {% if has_probability %}
  {% set weighted_probability %}
  CASE
    WHEN {{ is_labelled("unpivoted.label" | safe) }} THEN {{ get_row_weight("unpivoted", encoding) }} * unpivoted.probability
  END
  {% endset %}
  SUM({{ weighted_probability }}) AS expected_events,
  {% if encoding.has_sampling_weights %}
  SUM({{ weighted_probability }} * unpivoted.probability) AS probability_squares
  {% endif %}
  {% endif %}
FROM unpivoted
{{ filter_by_weight("unpivoted", encoding) }}
GROUP BY {% if inputs.period %}{{ get_group_key("unpivoted", inputs.period) }}, {% endif %}unpivoted.bin_id
