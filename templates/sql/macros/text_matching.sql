{# Turns stored text into the key that is compared with categories. `normalization` is a TextNormalization. #}

{# A no-break space is invisible in a literal, and editors replace it. #}
{% macro format_character(character) -%}
{{ apply_fragment("no_break_space", 0) if character == "\u00a0" else character }}
{%- endmacro %}

{% macro replace_each(text, replacements) %}
{% if optimize_for_duckdb %}
{% for _ in replacements %}REPLACE({% endfor %}{{ text }}{% for old, new in replacements %}, {{ old }}, {{ new }}){% endfor %}
{% else %}
{% set arguments %}{{ text }}{% for old, new in replacements %}, ({{ format_character(old) }}, {{ new }}){% endfor %}{% endset %}
{{ apply_fragment("replace_each", arguments) }}
{% endif %}
{% endmacro %}

{# The same as `replace_each`, as a subquery with one CTE for each batch of replacements. #}
{% macro replace_in_steps(text, replacements, batch_size) %}
(WITH
  {% for batch in replacements | batch(batch_size) %}
  {% set previous_step = ("woesql_step_%d" % loop.index0) | identifier %}
  woesql_step_{{ loop.index }} AS (SELECT
    {% if loop.first %}{{ replace_each(text, batch) }} AS replaced
    {% else %}{{ replace_each(previous_step + ".replaced", batch) }} AS replaced FROM {{ previous_step }}
    {% endif %}
  ){% if loop.last %} SELECT woesql_step_{{ loop.index }}.replaced FROM woesql_step_{{ loop.index }}{% else %},{% endif %}
  {% endfor %}
)
{% endmacro %}

{% macro convert_with_replace(text, normalization) %}
{% set replacements = normalization.replacements %}
{% set source = apply_fragment("ascii_lowercase", text) if normalization.ignores_case else text %}
{% set max_depth = dialect.max_nested_replacements %}
{% if max_depth and replacements | length > max_depth %}{{ replace_in_steps(source, replacements, max_depth) }}
{% else %}{{ replace_each(source, replacements) }}
{% endif %}
{% endmacro %}

{% macro convert_with_translate(text, normalization) %}
TRANSLATE(
  {{ text }},
  {% for character in normalization.whitespace %}
  {% if not loop.first %} || {% endif %}{{ format_character(character) }}
  {% endfor %}
  {% if normalization.letters %} || {{ normalization.letters.upper() }}{% endif %},
  {{ " " * normalization.whitespace | length + normalization.letters }}
)
{% endmacro %}

{% macro read_category_key(value, normalization) %}
{% set text = apply_fragment("untrimmed_text", value) %}
{# REPLACE is much faster than TRANSLATE, but engines limit the depth of an expression. #}
{% set prefers_replace = dialect.ascii_lowercase and normalization.replacements | length <= 100 %}
{% set convert = convert_with_replace if prefers_replace or not dialect.has_translate else convert_with_translate %}
{% set key = apply_fragment("trim", convert(text, normalization)) %}
{% if optimize_for_duckdb and 0 < normalization.key_by_spelling | length <= 200 %}
{# Most rows have a training spelling, and finding it in a short list is faster than normalizing it. #}
{% set key_by_spelling = normalization.key_by_spelling %}
COALESCE([{{ key_by_spelling.values() | list }}][LIST_POSITION([{{ key_by_spelling | list }}], {{ text }})], {{ key }})
{% else %}{{ key }}
{% endif %}
{% endmacro %}
