{# The number of rows in each combination of cells. A column with `cuts` gives a cell index, and any other its value. #}
{% from "macros/values.sql" import read_column %}
WITH inputs AS (
  SELECT
    {% for column in columns %}
    {% if column.kind == "text" %}{{ apply_fragment("untrimmed_text", relation.format_column(column.name)) }}
    {% elif column.kind == "date" %}{{ relation.format_column(column.name) }}
    {% else %}{{ read_column(relation, column.name, column.kind) }}
    {% endif %} AS input_{{ loop.index }},
    {% endfor %}
  FROM {{ table }} AS t
),
cells AS (
  SELECT
    {% for column in columns %}
    {% set value %}inputs.input_{{ loop.index }}{% endset %}
    {% if column.cuts is none %}{{ value }}
    {% else %}
    CASE
      WHEN {{ value }} IS NULL THEN NULL
      {% if dialect.is_nan %}WHEN {{ apply_fragment("is_nan", value) }} THEN -1{% endif %}
      {% if dialect.non_finite_literal %}
      WHEN {{ value }} = {{ infinity }} THEN -2
      WHEN {{ value }} = {{ -infinity }} THEN -3
      {% endif %}
      {% for cut in column.cuts %}WHEN {{ value }} < {{ cut }} THEN {{ loop.index0 }} {% endfor %}
      ELSE {{ column.cuts | length }}
    END
    {% endif %} AS cell_{{ loop.index }},
    {% endfor %}
  FROM inputs
)
SELECT {% for column in columns %}cells.cell_{{ loop.index }}, {% endfor %}COUNT(*) AS row_count
FROM cells
GROUP BY
  {% for column in columns %}
  {% if not loop.first %}, {% endif %}cells.cell_{{ loop.index }}
  {% endfor %}
LIMIT {{ max_group_count }}
