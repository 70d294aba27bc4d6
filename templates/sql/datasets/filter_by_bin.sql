{# The rows in one bin of `feature`. `input_columns` has an InputColumn for each of its values. #}
{% from "macros/bins.sql" import build_feature_case %}
{% from "macros/inputs.sql" import read_input %}
{% set values = [] %}
{% for input in input_columns %}{% do values.append(read_input(relation, input)) %}{% endfor %}
SELECT * FROM {{ table }} AS t
WHERE {{ build_feature_case(feature, values, range(feature.bins | length)) }} = {{ bin_index }}
