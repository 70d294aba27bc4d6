{# At most `max_row_count` rows of `columns`, with numbers cast to doubles and timestamps to dates. #}
{% from "macros/values.sql" import read_column, read_date %}
SELECT
  {% for column, dtype in columns.items() %}
  {% if dtype == "number" %}{{ read_column(relation, column, dtype) }}
  {% elif dtype == "date" %}{{ read_date(relation, column) }}
  {% else %}{{ relation.format_column(column) }}
  {% endif %} AS {{ relation.format_unqualified_column(column) }},
  {% endfor %}
FROM {{ table }} AS t
LIMIT {{ max_row_count }}
