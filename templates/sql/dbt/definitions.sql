{# The SQL that a dbt project's macros store. It is never run: woesql/dbt/definitions.py takes it apart.
   For each of `inputs.columns`, the SELECT has its value and its normalization of the expression `argument`.
   For each of `features`, it then has the CASE that gives the bin's index, and lists of literals. #}
{% from "macros/bins.sql" import build_feature_case %}
{% from "macros/inputs.sql" import read_input %}
{% from "macros/values.sql" import read_value %}
SELECT
  {% for input in inputs.columns %}
  [
    {{ read_input(relation, input) }},
    {{ read_value(arguments[0], input.dtype, input.conversion, input.normalization) }}
  ] AS {{ input.alias | identifier }},
  {% endfor %}
  {% for feature in features %}
  [
    {{ build_feature_case(feature, arguments, range(feature.bins | length)) }},
    {{ feature.name }},
    [{{ feature.labels }}],
    [{{ feature.bins | map(attribute="woe") | list }}],
    [{{ feature.bins | map(attribute="points") | list }}]
  ],
  {% endfor %}
FROM {{ table }} AS t
