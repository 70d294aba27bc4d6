{# For each (old feature, new feature) in `pairs`, the number of rows in each combination of old and new bin. #}
{% from "macros/barriers.sql" import isolate_column %}
{% from "macros/bins.sql" import get_bin_index %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/rows.sql" import join_column_indices, unpivot_columns %}
{% set pair_count = pairs | length %}
WITH {{ define_inputs_cte(inputs) }},
binned AS (
  SELECT
    {% for old_feature, new_feature in pairs %}
    {% set feature_id = loop.index * bin_id_stride %}
    {{ get_bin_index(inputs, old_feature, offset=feature_id) }} AS old_bin_{{ loop.index0 }},
    {{ get_bin_index(inputs, new_feature, offset=feature_id) }} AS new_bin_{{ loop.index0 }},
    {% endfor %}
  FROM inputs
),
unpivoted AS (
  SELECT
    {% call(index) unpivot_columns(pair_count) %}
    {{ isolate_column("binned", "old_bin_%d" % index, pair_count) }}
    {% endcall %} AS old_bin_id,
    {% call(index) unpivot_columns(pair_count) %}
    {{ isolate_column("binned", "new_bin_%d" % index, pair_count) }}
    {% endcall %} AS new_bin_id,
  FROM binned {{ join_column_indices(pair_count) }}
)
SELECT unpivoted.old_bin_id, unpivoted.new_bin_id, COUNT(*) AS row_count
FROM unpivoted
GROUP BY unpivoted.old_bin_id, unpivoted.new_bin_id
