{# The number and weight of the rows that get each reason at each rank. With `cutoff`, only declined rows count. #}
{% from "macros/rows.sql" import join_column_indices, unpivot_columns %}
{% from "monitoring/macros.sql" import filter_by_weight %}
{% set rank_count = plan.options.reasons %}
SELECT
  ranked.reason_rank,
  ranked.reason,
  COUNT(*) AS row_count,
  {% if encoding.is_weighted %}SUM(ranked.row_weight){% else %}COUNT(*){% endif %} AS total_weight
FROM (
  SELECT
    {% if encoding.is_weighted %}scores.row_weight, {% endif %}
    {% call(index) unpivot_columns(rank_count) %}{{ index + 1 }}{% endcall %} AS reason_rank,
    {% call(index) unpivot_columns(rank_count) %}scores.reason_{{ index + 1 }}{% endcall %} AS reason
  FROM ({% include "queries/score.sql" %}) AS scores {{ join_column_indices(rank_count) }}
  {% if cutoff is not none %}
  WHERE scores.score {% if plan.scale.rises_with_risk %}>{% else %}<{% endif %} {{ cutoff }}
  {% endif %}
) AS ranked
{{ filter_by_weight("ranked", encoding) }}
GROUP BY ranked.reason_rank, ranked.reason
