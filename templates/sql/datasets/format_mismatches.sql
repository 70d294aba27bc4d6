{# An example of non-blank text in `column` that does not start with `pattern`, and of text that continues after it. #}
{% from "macros/values.sql" import read_column %}
WITH inputs AS (
  SELECT {{ read_column(relation, column, "text") }} AS text_value FROM {{ table }} AS t
)
SELECT
  MAX(CASE WHEN inputs.text_value LIKE '_%' AND NOT inputs.text_value LIKE {{ pattern + "%" }} THEN inputs.text_value END)
    AS mismatched_value,
  MAX(CASE WHEN inputs.text_value LIKE {{ pattern + "_%" }} THEN inputs.text_value END) AS longer_value
FROM inputs
