{# Written by woesql. To change it, change the model and run `woesql dbt` again. #}
{{ loans_require_target() }}
-- woesql model fcfb6354. WoE = ln(event share / non-event share); event: status = 'bad'.
-- 600 points at odds of 50:1; 20 more double them.
with

source_rows as (

    select * from {{ ref('stg_loans') }}

),

inputs as (

    select
        source_rows.id,
        cast(source_rows.age as double) as age,
        cast(source_rows.income as double) as income,
        trim(source_rows.employment, ' ') collate "binary" as employment,
        trim(source_rows.housing, ' ') collate "binary" as housing,
        cast(source_rows.bureau_score as double) as bureau_score,
        cast(source_rows.utilisation as double) as utilisation,
        cast(source_rows.months_since_arrears as double) as months_since_arrears
    from source_rows

),

final as (

    select
        inputs.id,
        cast(case
            when inputs.age is null or (not isfinite(inputs.age) and not isinf(inputs.age)) then 0 /* missing: no rows */
            when inputs.age < 25 then 0.333802 /* 40 rows, 15.0% events */
            when inputs.age < 35 then 0.253113 /* 1,300 rows, 14.0% events */
            when inputs.age < 50 then -0.074914 /* 2,582 rows, 10.5% events */
            else -0.410534 /* [50, inf): 543 rows, 7.7% events */
        end as double) as age_woe,
        cast(case
            when inputs.income is null or (not isfinite(inputs.income) and not isinf(inputs.income)) then 0.590593 /* missing: 323 rows, 18.6% events */
            when inputs.income < 13800 then 0.949171 /* 65 rows, 24.6% events */
            when inputs.income < 24600 then 0.288147 /* 707 rows, 14.4% events */
            when inputs.income < 50300 then -0.054981 /* 2,396 rows, 10.7% events */
            when inputs.income < 94000 then -0.495362 /* 909 rows, 7.2% events */
            else -1.381585 /* [94000, inf): 65 rows, 3.1% events */
        end as double) as income_woe,
        cast(case
            when inputs.employment is null or inputs.employment = '' then 0 /* missing: no rows */
            when inputs.employment = 'Contract' then 0.41758 /* 441 rows, 16.1% events */
            when inputs.employment = 'Full-time' then -0.161103 /* 2,615 rows, 9.7% events */
            when inputs.employment = 'Part-time' then 0.367703 /* 583 rows, 15.4% events */
            when inputs.employment = 'Retired' then -0.393514 /* 280 rows, 7.9% events */
            when inputs.employment = 'Self-employed' then 0.049342 /* 546 rows, 11.7% events */
            else 0 /* unseen: no rows */
        end as double) as employment_woe,
        cast(case
            when inputs.housing is null or inputs.housing = '' then 0 /* missing: no rows */
            when inputs.housing = 'Mortgage' then -0.302525 /* 1,920 rows, 8.5% events */
            when inputs.housing = 'Own' then -0.466265 /* 667 rows, 7.3% events */
            when inputs.housing = 'Rent' then 0.359874 /* 1,878 rows, 15.3% events */
            else 0 /* unseen: no rows */
        end as double) as housing_woe,
        cast(case
            when inputs.bureau_score is null or (not isfinite(inputs.bureau_score) and not isinf(inputs.bureau_score)) then 0 /* missing: no rows */
            when inputs.bureau_score < 559 then 1.698029 /* 71 rows, 40.8% events */
            when inputs.bureau_score < 618 then 0.725099 /* 488 rows, 20.7% events */
            when inputs.bureau_score < 652 then 0.308836 /* 824 rows, 14.7% events */
            when inputs.bureau_score < 690 then 0.005768 /* 1,197 rows, 11.3% events */
            when inputs.bureau_score < 740 then -0.407964 /* 1,264 rows, 7.8% events */
            else -1.501958 /* [740, inf): 621 rows, 2.7% events */
        end as double) as bureau_score_woe,
        cast(case
            when inputs.utilisation is null or (not isfinite(inputs.utilisation) and not isinf(inputs.utilisation)) then 0 /* missing: no rows */
            when inputs.utilisation < 0.163 then -1.03319 /* 697 rows, 4.3% events */
            when inputs.utilisation < 0.367 then -0.310994 /* 1,463 rows, 8.5% events */
            when inputs.utilisation < 0.4835 then -0.069482 /* 768 rows, 10.5% events */
            when inputs.utilisation < 0.6535 then 0.310802 /* 911 rows, 14.7% events */
            when inputs.utilisation < 0.81 then 0.637888 /* 487 rows, 19.3% events */
            else 1.090868 /* [0.81, inf): 139 rows, 27.3% events */
        end as double) as utilisation_woe,
        cast(case
            when inputs.months_since_arrears is null or (not isfinite(inputs.months_since_arrears) and not isinf(inputs.months_since_arrears)) then 0 /* missing: no rows */
            when inputs.months_since_arrears = -9 then -0.301841 /* special: 2,691 rows, 8.5% events */
            when inputs.months_since_arrears = -8 then 0.647975 /* special: 185 rows, 19.5% events */
            when inputs.months_since_arrears < 8 then 0.82187 /* 206 rows, 22.3% events */
            when inputs.months_since_arrears < 39 then 0.429613 /* 867 rows, 16.3% events */
            when inputs.months_since_arrears < 57 then -0.116399 /* 445 rows, 10.1% events */
            else -1.052493 /* [57, inf): 71 rows, 4.2% events */
        end as double) as months_since_arrears_woe
    from inputs

)

select * from final
