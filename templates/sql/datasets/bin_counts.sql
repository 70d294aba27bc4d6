{# The target statistics of every bin of `features`. #}
{% from "macros/bin_counts.sql" import define_binned_cte, define_unpivoted_cte %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/target.sql" import is_labelled, sum_target_statistics %}
WITH {{ define_inputs_cte(inputs) }},
{{ define_binned_cte(inputs, features) }},
{{ define_unpivoted_cte(inputs, "binned", features) }}
SELECT
  unpivoted.bin_id,
  {{ sum_target_statistics("unpivoted") }}
FROM unpivoted
WHERE {{ is_labelled("unpivoted.label" | safe) }}
GROUP BY unpivoted.bin_id
