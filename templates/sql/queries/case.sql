{# One feature as a standalone expression, with no CTE. `input_columns` has an InputColumn for each of its values.
   If `relation.sql` is set, it is the expression to bin, and `table` is the placeholder for it. #}
{% from "macros/bins.sql" import build_category_case, build_feature_case %}
{% from "macros/inputs.sql" import read_input %}
{% from "macros/values.sql" import read_value %}
{% set values = [] %}
{% for input in input_columns %}
  {% if relation.sql %}{% do values.append(read_value(table, input.dtype, input.conversion, input.normalization)) %}
  {% else %}{% do values.append(read_input(relation, input)) %}
  {% endif %}
{% endfor %}
{% macro build_case(results, describe_bin=none) %}
{% if input_columns[0].normalization and not feature.axes and feature.bin_index_by_key | length <= 100 %}
{{ build_category_case(feature, values[0], results, describe_bin) }}
{% else %}{{ build_feature_case(feature, values, results, describe_bin) }}
{% endif %}
{% endmacro %}
{% if output == "bin" %}{{ build_case(feature.labels) }}
{% else %}CAST({{ build_case(feature.bins | map(attribute=output) | list, describe_bin) }} AS DOUBLE)
{% endif %}
