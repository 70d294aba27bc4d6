{# Written by woesql. To change it, change the model and run `woesql dbt` again. #}
-- woesql model fcfb6354. WoE = ln(event share / non-event share); event: status = 'bad'.
-- 600 points at odds of 50:1; 20 more double them.

{% macro loans_require_target() -%}
    {%- if execute and target.type not in ['duckdb'] -%}
        {{ exceptions.raise_compiler_error(
            "The loans models were written for duckdb, but this target is " ~ target.type
            ~ ". Run woesql dbt again with --dialect duckdb," ~ target.type ~ "."
        ) }}
    {%- endif -%}
{%- endmacro %}

{# A feature's CASE over any column expression. `output` is woe or points. #}
{% macro loans_case(feature, column, output='woe') -%}
    {{- loans_require_target() -}}
    {%- if feature == 'age' and output == 'woe' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 0 /* missing: no rows */
            when cast(({{ column }}) as double) < 25 then 0.333802 /* 40 rows, 15.0% events */
            when cast(({{ column }}) as double) < 35 then 0.253113 /* 1,300 rows, 14.0% events */
            when cast(({{ column }}) as double) < 50 then -0.074914 /* 2,582 rows, 10.5% events */
            else -0.410534 /* [50, inf): 543 rows, 7.7% events */
        end as double)
    {%- elif feature == 'age' and output == 'points' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 78.14 /* missing: no rows */
            when cast(({{ column }}) as double) < 25 then 69.07 /* 40 rows, 15.0% events */
            when cast(({{ column }}) as double) < 35 then 71.26 /* 1,300 rows, 14.0% events */
            when cast(({{ column }}) as double) < 50 then 80.18 /* 2,582 rows, 10.5% events */
            else 89.31 /* [50, inf): 543 rows, 7.7% events */
        end as double)
    {%- elif feature == 'income' and output == 'woe' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 0.590593 /* missing: 323 rows, 18.6% events */
            when cast(({{ column }}) as double) < 13800 then 0.949171 /* 65 rows, 24.6% events */
            when cast(({{ column }}) as double) < 24600 then 0.288147 /* 707 rows, 14.4% events */
            when cast(({{ column }}) as double) < 50300 then -0.054981 /* 2,396 rows, 10.7% events */
            when cast(({{ column }}) as double) < 94000 then -0.495362 /* 909 rows, 7.2% events */
            else -1.381585 /* [94000, inf): 65 rows, 3.1% events */
        end as double)
    {%- elif feature == 'income' and output == 'points' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 60.91 /* missing: 323 rows, 18.6% events */
            when cast(({{ column }}) as double) < 13800 then 50.44 /* 65 rows, 24.6% events */
            when cast(({{ column }}) as double) < 24600 then 69.74 /* 707 rows, 14.4% events */
            when cast(({{ column }}) as double) < 50300 then 79.75 /* 2,396 rows, 10.7% events */
            when cast(({{ column }}) as double) < 94000 then 92.6 /* 909 rows, 7.2% events */
            else 118.47 /* [94000, inf): 65 rows, 3.1% events */
        end as double)
    {%- elif feature == 'employment' and output == 'woe' -%}
        cast(case
            when trim(({{ column }}), ' ') collate "binary" is null or trim(({{ column }}), ' ') collate "binary" = '' then 0 /* missing: no rows */
            when trim(({{ column }}), ' ') collate "binary" = 'Contract' then 0.41758 /* 441 rows, 16.1% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Full-time' then -0.161103 /* 2,615 rows, 9.7% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Part-time' then 0.367703 /* 583 rows, 15.4% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Retired' then -0.393514 /* 280 rows, 7.9% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Self-employed' then 0.049342 /* 546 rows, 11.7% events */
            else 0 /* unseen: no rows */
        end as double)
    {%- elif feature == 'employment' and output == 'points' -%}
        cast(case
            when trim(({{ column }}), ' ') collate "binary" is null or trim(({{ column }}), ' ') collate "binary" = '' then 78.14 /* missing: no rows */
            when trim(({{ column }}), ' ') collate "binary" = 'Contract' then 65.81 /* 441 rows, 16.1% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Full-time' then 82.9 /* 2,615 rows, 9.7% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Part-time' then 67.29 /* 583 rows, 15.4% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Retired' then 89.76 /* 280 rows, 7.9% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Self-employed' then 76.69 /* 546 rows, 11.7% events */
            else 78.14 /* unseen: no rows */
        end as double)
    {%- elif feature == 'housing' and output == 'woe' -%}
        cast(case
            when trim(({{ column }}), ' ') collate "binary" is null or trim(({{ column }}), ' ') collate "binary" = '' then 0 /* missing: no rows */
            when trim(({{ column }}), ' ') collate "binary" = 'Mortgage' then -0.302525 /* 1,920 rows, 8.5% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Own' then -0.466265 /* 667 rows, 7.3% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Rent' then 0.359874 /* 1,878 rows, 15.3% events */
            else 0 /* unseen: no rows */
        end as double)
    {%- elif feature == 'housing' and output == 'points' -%}
        cast(case
            when trim(({{ column }}), ' ') collate "binary" is null or trim(({{ column }}), ' ') collate "binary" = '' then 78.14 /* missing: no rows */
            when trim(({{ column }}), ' ') collate "binary" = 'Mortgage' then 87.6 /* 1,920 rows, 8.5% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Own' then 92.72 /* 667 rows, 7.3% events */
            when trim(({{ column }}), ' ') collate "binary" = 'Rent' then 66.9 /* 1,878 rows, 15.3% events */
            else 78.14 /* unseen: no rows */
        end as double)
    {%- elif feature == 'bureau_score' and output == 'woe' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 0 /* missing: no rows */
            when cast(({{ column }}) as double) < 559 then 1.698029 /* 71 rows, 40.8% events */
            when cast(({{ column }}) as double) < 618 then 0.725099 /* 488 rows, 20.7% events */
            when cast(({{ column }}) as double) < 652 then 0.308836 /* 824 rows, 14.7% events */
            when cast(({{ column }}) as double) < 690 then 0.005768 /* 1,197 rows, 11.3% events */
            when cast(({{ column }}) as double) < 740 then -0.407964 /* 1,264 rows, 7.8% events */
            else -1.501958 /* [740, inf): 621 rows, 2.7% events */
        end as double)
    {%- elif feature == 'bureau_score' and output == 'points' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 78.14 /* missing: no rows */
            when cast(({{ column }}) as double) < 559 then 24.98 /* 71 rows, 40.8% events */
            when cast(({{ column }}) as double) < 618 then 55.44 /* 488 rows, 20.7% events */
            when cast(({{ column }}) as double) < 652 then 68.47 /* 824 rows, 14.7% events */
            when cast(({{ column }}) as double) < 690 then 77.96 /* 1,197 rows, 11.3% events */
            when cast(({{ column }}) as double) < 740 then 90.92 /* 1,264 rows, 7.8% events */
            else 125.17 /* [740, inf): 621 rows, 2.7% events */
        end as double)
    {%- elif feature == 'utilisation' and output == 'woe' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 0 /* missing: no rows */
            when cast(({{ column }}) as double) < 0.163 then -1.03319 /* 697 rows, 4.3% events */
            when cast(({{ column }}) as double) < 0.367 then -0.310994 /* 1,463 rows, 8.5% events */
            when cast(({{ column }}) as double) < 0.4835 then -0.069482 /* 768 rows, 10.5% events */
            when cast(({{ column }}) as double) < 0.6535 then 0.310802 /* 911 rows, 14.7% events */
            when cast(({{ column }}) as double) < 0.81 then 0.637888 /* 487 rows, 19.3% events */
            else 1.090868 /* [0.81, inf): 139 rows, 27.3% events */
        end as double)
    {%- elif feature == 'utilisation' and output == 'points' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 78.14 /* missing: no rows */
            when cast(({{ column }}) as double) < 0.163 then 111.36 /* 697 rows, 4.3% events */
            when cast(({{ column }}) as double) < 0.367 then 88.14 /* 1,463 rows, 8.5% events */
            when cast(({{ column }}) as double) < 0.4835 then 80.38 /* 768 rows, 10.5% events */
            when cast(({{ column }}) as double) < 0.6535 then 68.15 /* 911 rows, 14.7% events */
            when cast(({{ column }}) as double) < 0.81 then 57.64 /* 487 rows, 19.3% events */
            else 43.07 /* [0.81, inf): 139 rows, 27.3% events */
        end as double)
    {%- elif feature == 'months_since_arrears' and output == 'woe' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 0 /* missing: no rows */
            when cast(({{ column }}) as double) = -9 then -0.301841 /* special: 2,691 rows, 8.5% events */
            when cast(({{ column }}) as double) = -8 then 0.647975 /* special: 185 rows, 19.5% events */
            when cast(({{ column }}) as double) < 8 then 0.82187 /* 206 rows, 22.3% events */
            when cast(({{ column }}) as double) < 39 then 0.429613 /* 867 rows, 16.3% events */
            when cast(({{ column }}) as double) < 57 then -0.116399 /* 445 rows, 10.1% events */
            else -1.052493 /* [57, inf): 71 rows, 4.2% events */
        end as double)
    {%- elif feature == 'months_since_arrears' and output == 'points' -%}
        cast(case
            when cast(({{ column }}) as double) is null or (not isfinite(cast(({{ column }}) as double)) and not isinf(cast(({{ column }}) as double))) then 78.14 /* missing: no rows */
            when cast(({{ column }}) as double) = -9 then 87.87 /* special: 2,691 rows, 8.5% events */
            when cast(({{ column }}) as double) = -8 then 57.27 /* special: 185 rows, 19.5% events */
            when cast(({{ column }}) as double) < 8 then 51.67 /* 206 rows, 22.3% events */
            when cast(({{ column }}) as double) < 39 then 64.31 /* 867 rows, 16.3% events */
            when cast(({{ column }}) as double) < 57 then 81.89 /* 445 rows, 10.1% events */
            else 112.05 /* [57, inf): 71 rows, 4.2% events */
        end as double)
    {%- elif execute -%}
        {{ exceptions.raise_compiler_error("loans_case has no " ~ output ~ " for the feature " ~ feature ~ ".") }}
    {%- endif -%}
{%- endmacro %}
