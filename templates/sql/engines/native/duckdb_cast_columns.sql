SELECT * REPLACE (
  {% for name, type in types.items() %}
  CAST({{ name | identifier }} AS {{ type }}) AS {{ name | identifier }},
  {% endfor %}
)
FROM (
{{ query }}
)
