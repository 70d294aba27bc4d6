{# `rows` as a SELECT of literals. Booleans are written as 1 and 0, then cast back if the engine has a boolean type. #}
{% from "macros/rows.sql" import select_literal_rows %}
{% set dtypes = columns.values() | list %}
{% set aliases = [] %}
{% for _ in columns %}{% do aliases.append("column_%d" % loop.index0) %}{% endfor %}
SELECT
  {% for column, dtype in columns.items() %}
  {% set value %}literal_rows.{{ aliases[loop.index0] | identifier }}{% endset %}
  {% if dtype == "number" %}CAST({{ value }} AS DOUBLE)
  {% elif dtype == "date" %}{{ apply_fragment("iso_date", value) }}
  {% elif dtype == "boolean" and dialect.has_boolean_type %}CAST({{ value }} AS BOOLEAN)
  {% else %}{{ value }}
  {% endif %} AS {{ relation.format_unqualified_column(column) }},
  {% endfor %}
FROM (
  {% call(row_index, column_index) select_literal_rows(aliases, rows | length) %}
  {% set value = rows[row_index][column_index] %}
  {% set dtype = dtypes[column_index] %}
  {% if dtype == "number" %}CAST({{ value }} AS DOUBLE)
  {% elif value is not none %}{{ value | string if dtype == "date" else value }}
  {% elif dtype in ("text", "date") %}CAST(NULL AS TEXT)
  {% else %}CAST(NULL AS INTEGER)
  {% endif %}
  {% endcall %}
) AS literal_rows
