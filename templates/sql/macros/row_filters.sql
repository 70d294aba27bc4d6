{# Counts the rows of the `inputs` CTE that match a RowFilter (woesql/metrics/input_checks.py). #}
{% from "macros/bins.sql" import get_bin_index, is_in_list, is_missing %}

{% macro count_matching_rows(inputs, row_filter) %}
{% set feature = row_filter.feature %}
{% set value %}inputs.{{ inputs.get_column(feature).alias | identifier }}{% endset %}
{% if row_filter.kind == "all" %}COUNT(*)
{% else %}
COUNT(CASE WHEN
  {% if row_filter.kind == "missing" %}{{ is_missing(value, feature.dtype) }}
  {% elif row_filter.kind == "unseen" %}{{ get_bin_index(inputs, feature) }} = {{ feature.bins | length - 1 }}
  {% else %}
  {% if row_filter.above is not none %}{{ value }} > {{ row_filter.above }} AND {% endif %}
  {% if row_filter.below is not none %}{{ value }} < {{ row_filter.below }} AND {% endif %}
  {% if row_filter.kind == "nonzero" %}{{ value }} <> 0 AND {% endif %}
  {% if feature.bin_index_by_value %}NOT ({{ is_in_list(value, feature.bin_index_by_key | list) }}) AND {% endif %}
  NOT ({{ is_missing(value, feature.dtype) }})
  {% endif %}
THEN 1 END)
{% endif %}
{% endmacro %}
