{# A dbt project defines the inputs and the bins once, in dbt macros. These write the calls that replace that SQL.
   `dbt_macros` is a MacroCalls (woesql/dbt/macro_calls.py), whose methods return a placeholder for each call. #}

{# Replaces the features' columns of the `inputs` CTE. #}
{% macro call_select_inputs(dbt_macros) %}
{{ dbt_macros.call_select_inputs() }},
{% endmacro %}

{# Replaces `map_input`. #}
{% macro call_look_up(dbt_macros, feature, results) %}
{{ dbt_macros.call_look_up(feature, results) }}
{% endmacro %}

{# Replaces the body of the `model_bins` CTE. #}
{% macro call_select_bins(dbt_macros, features, extra_columns, write_extra_value) %}
SELECT {{ dbt_macros.call_select_bins(features, extra_columns, write_extra_value) }}
{% endmacro %}
