{# Compiles the expression of a derived feature. `node` is an Expression in the tree of `plan`, an ExpressionPlan.

   Every number is a double that is either NULL or finite, so no engine divides integers, sees NaN or overflows. #}
{% from "macros/bins.sql" import join_sql %}
{% from "macros/values.sql" import read_column, read_date %}

{% set infix_operators = {
  "add": "+" | safe, "subtract": "-" | safe, "multiply": "*" | safe, "divide": "/" | safe,
  "=": "=" | safe, "<>": "<>" | safe, "<": "<" | safe, "<=": "<=" | safe, ">": ">" | safe, ">=": ">=" | safe,
  "and": "AND" | safe, "or": "OR" | safe,
} %}
{% set precedences = {"add": 1, "subtract": 1, "multiply": 2, "divide": 2} %}

{% macro read_operand(relation, plan, node) %}
{% set operand = plan.operand_by_column[node.value] %}
{% if operand.dtype == "date" %}{{ read_date(relation, operand.column) }}
{% else %}
{% set value = read_column(relation, operand.column, operand.dtype, operand.conversion) %}
{% if operand.dtype == "text" %}NULLIF({{ value }}, '')
{% elif operand.dtype == "boolean" %}CAST({{ value }} AS DOUBLE)
{% else %}
CASE
  {% if operand.special and node.op == "column" %}
  WHEN {{ value }} IN ({{ operand.special }}) THEN NULL
  {% endif %}
  {% if dialect.trusts_file_statistics %}
  WHEN {{ apply_fragment("is_nan", value) }} THEN NULL
  {% endif %}
  WHEN ABS({{ value }}) BETWEEN {{ plan.magnitude_range }} OR {{ value }} = 0 THEN {{ value }}
END
{% endif %}
{% endif %}
{% endmacro %}

{% macro write_constant(node) %}
{% if node.value is none or node.dtype == "text" %}{{ node.value }}
{% elif node.dtype == "date" %}
{% set text %}{{ node.value }}{% endset %}
{{ apply_fragment("iso_date", text) }}
{% else %}CAST({{ node.value }} AS DOUBLE)
{% endif %}
{% endmacro %}

{% macro subtract_date_parts(part, start, end) %}
({{ apply_fragment(part + "_of_date", end) }} - {{ apply_fragment(part + "_of_date", start) }})
{% endmacro %}

{# A month or a year is complete when the end reaches the start's day, or its month and day. #}
{% macro count_date_units(op, start, end) %}
{% set years = subtract_date_parts("year", start, end) %}
{% set months = subtract_date_parts("month", start, end) %}
{% set days = subtract_date_parts("day", start, end) %}
{% set boundaries %}{% if "month" in op %}{{ years }} * 12 + {{ months }}{% else %}{{ years }}{% endif %}{% endset %}
{% if op.startswith("whole_") %}
{% set remainder %}{% if "month" in op %}{{ days }}{% else %}{{ months }} * 100 + {{ days }}{% endif %}{% endset %}
{{ boundaries }} + CASE
  WHEN {{ end }} > {{ start }} AND {{ remainder }} < 0 THEN -1
  WHEN {{ end }} < {{ start }} AND {{ remainder }} > 0 THEN 1
  ELSE 0
END
{% else %}{{ boundaries }}
{% endif %}
{% endmacro %}

{# An argument of an operator or a comparison. #}
{% macro write_argument(relation, plan, node, index) %}
{% set arg = node.args[index] %}
{% set sql = write_node(relation, plan, arg) %}
{# Beside a double, a number needs no cast. NULLIF has the type of its first argument. #}
{% set is_beside_double = node.args | rejectattr("op", "eq", "constant") | list and (index or node.op != "nullif") %}
{% if arg.op == "constant" and arg.dtype == "number" and is_beside_double %}
  {% if arg.value < 0 and node.dtype == "number" %}({{ arg.value }}){% else %}{{ arg.value }}{% endif %}
{% elif arg.dtype == "text" and arg.args %}{{ apply_fragment("text", sql) }}
{% elif arg.op in ("and", "or") or node.op == "not" %}({{ sql }})
{# Floating-point arithmetic is not associative, so a right argument of equal precedence keeps its parentheses. #}
{% elif arg.op in precedences and precedences[arg.op] < precedences.get(node.op, 0) + index %}({{ sql }})
{% else %}{{ sql }}
{% endif %}
{% endmacro %}

{% macro write_operator(relation, plan, node) %}
{% set args = [] %}
{% for _ in node.args %}{% do args.append(write_argument(relation, plan, node, loop.index0)) %}{% endfor %}
{% if node.op == "negate" %}-({{ args[0] }})
{% elif node.op == "not" %}NOT {{ args[0] }}
{% elif node.op == "is_null" %}{{ args[0] }} IS NULL
{% elif node.op == "in" %}{{ args[0] }} IN ({{ join_sql(args[1:], "," | safe) }})
{% elif node.op == "nullif" %}NULLIF({{ args[0] }}, {{ args[1] }})
{% elif node.op == "divide" and node.args[1].op == "constant" and node.args[1].value %}{{ args[0] }} / {{ args[1] }}
{% elif node.op == "divide" %}{{ args[0] }} / NULLIF({{ write_node(relation, plan, node.args[1]) }}, 0)
{% else %}{{ join_sql(args, infix_operators[node.op]) }}
{% endif %}
{% endmacro %}

{% macro write_function(relation, plan, node) %}
{% set args = [] %}
{% for arg in node.args %}{% do args.append(write_node(relation, plan, arg)) %}{% endfor %}
{% if node.op == "case" %}
CASE
  {% for condition, result in args[:-1] | batch(2) %}WHEN {{ condition }} THEN {{ result }} {% endfor %}
  {% if node.args[-1].op != "constant" or node.args[-1].value is not none %}ELSE {{ args[-1] }}{% endif %}
END
{% elif node.op == "to_number" %}CAST({{ convert_condition(args[0]) }} AS DOUBLE)
{% elif node.op in ("least", "greatest") %}
{# Some engines skip a NULL argument, which would turn a missing ratio into its cap. #}
CASE WHEN
  {% for arg in node.args if arg.op != "constant" %}
  {% if not loop.first %} AND {% endif %}{{ write_node(relation, plan, arg) }} IS NOT NULL
  {% else %}1 = 1
  {% endfor %}
THEN {% if node.op == "least" %}LEAST{% else %}GREATEST{% endif %}({{ join_sql(args, "," | safe) }}) END
{% elif node.op == "floor" %}
{# Spark's FLOOR returns a 64-bit integer. A larger double has no fraction. #}
CASE WHEN ABS({{ args[0] }}) < 1e18 THEN CAST(FLOOR({{ args[0] }}) AS DOUBLE) ELSE {{ args[0] }} END
{% elif node.op == "prefix" %}{{ apply_fragment("prefix", args[0], node.value) }}
{% elif node.op in ("year", "month", "day") %}CAST({{ apply_fragment(node.op + "_of_date", args[0]) }} AS DOUBLE)
{% elif node.op == "days" %}CAST({{ apply_fragment("days_between", args[0], args[1]) }} AS DOUBLE)
{% elif node.op == "abs" %}ABS({{ args[0] }})
{% elif node.op == "coalesce" %}COALESCE({{ join_sql(args, "," | safe) }})
{% else %}CAST({{ count_date_units(node.op, args[0], args[1]) }} AS DOUBLE)
{% endif %}
{% endmacro %}

{% macro convert_condition(condition) %}
CASE WHEN {{ condition }} THEN 1 WHEN NOT ({{ condition }}) THEN 0 END
{% endmacro %}

{% macro write_node(relation, plan, node) %}
{% if node.op == "constant" %}{{ write_constant(node) }}
{% elif not node.args %}{{ read_operand(relation, plan, node) }}
{% elif node.op in infix_operators or node.op in ("negate", "not", "is_null", "in", "nullif") %}
{{ write_operator(relation, plan, node) }}
{% else %}{{ write_function(relation, plan, node) }}
{% endif %}
{% endmacro %}

{# The value of an ExpressionPlan: a double, 1 or 0 for a condition, or text that is not yet normalized. #}
{% macro compute_expression(relation, plan) %}
{% set sql = write_node(relation, plan, plan.tree) %}
{% if plan.tree.dtype == "boolean" %}{{ convert_condition(sql) }}{% else %}{{ sql }}{% endif %}
{% endmacro %}
