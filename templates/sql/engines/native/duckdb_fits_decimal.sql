{# For each of the 128-bit integer columns `names`, whether DECIMAL(38, 0) can hold all of its values. #}
SELECT
  {% for name in names %}
  COUNT({{ name | identifier }}) = COUNT(TRY_CAST({{ name | identifier }} AS DECIMAL(38, 0))),
  {% endfor %}
FROM (
{{ query }}
)
