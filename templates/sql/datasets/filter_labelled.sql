{# The rows that have a label and, if the target is weighted, a positive weight. #}
{% from "macros/target.sql" import has_positive_weight, is_labelled, read_label %}
SELECT * FROM {{ table }} AS t
WHERE {{ is_labelled(read_label(relation, target)) }}
  {% if target.is_weighted %}AND {{ has_positive_weight(relation, target) }}{% endif %}
