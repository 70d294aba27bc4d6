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
        case
            when inputs.age is null or (not isfinite(inputs.age) and not isinf(inputs.age)) then 'missing'
            when inputs.age < 25 then '(-inf, 25)'
            when inputs.age < 35 then '[25, 35)'
            when inputs.age < 50 then '[35, 50)'
            else '[50, inf)'
        end as age_bin,
        case
            when inputs.income is null or (not isfinite(inputs.income) and not isinf(inputs.income)) then 'missing'
            when inputs.income < 13800 then '(-inf, 13800)'
            when inputs.income < 24600 then '[13800, 24600)'
            when inputs.income < 50300 then '[24600, 50300)'
            when inputs.income < 94000 then '[50300, 94000)'
            else '[94000, inf)'
        end as income_bin,
        case
            when inputs.employment is null or inputs.employment = '' then 'missing'
            when inputs.employment = 'Contract' then 'Contract'
            when inputs.employment = 'Full-time' then 'Full-time'
            when inputs.employment = 'Part-time' then 'Part-time'
            when inputs.employment = 'Retired' then 'Retired'
            when inputs.employment = 'Self-employed' then 'Self-employed'
            else 'unseen'
        end as employment_bin,
        case
            when inputs.housing is null or inputs.housing = '' then 'missing'
            when inputs.housing = 'Mortgage' then 'Mortgage'
            when inputs.housing = 'Own' then 'Own'
            when inputs.housing = 'Rent' then 'Rent'
            else 'unseen'
        end as housing_bin,
        case
            when inputs.bureau_score is null or (not isfinite(inputs.bureau_score) and not isinf(inputs.bureau_score)) then 'missing'
            when inputs.bureau_score < 559 then '(-inf, 559)'
            when inputs.bureau_score < 618 then '[559, 618)'
            when inputs.bureau_score < 652 then '[618, 652)'
            when inputs.bureau_score < 690 then '[652, 690)'
            when inputs.bureau_score < 740 then '[690, 740)'
            else '[740, inf)'
        end as bureau_score_bin,
        case
            when inputs.utilisation is null or (not isfinite(inputs.utilisation) and not isinf(inputs.utilisation)) then 'missing'
            when inputs.utilisation < 0.163 then '(-inf, 0.163)'
            when inputs.utilisation < 0.367 then '[0.163, 0.367)'
            when inputs.utilisation < 0.4835 then '[0.367, 0.4835)'
            when inputs.utilisation < 0.6535 then '[0.4835, 0.6535)'
            when inputs.utilisation < 0.81 then '[0.6535, 0.81)'
            else '[0.81, inf)'
        end as utilisation_bin,
        case
            when inputs.months_since_arrears is null or (not isfinite(inputs.months_since_arrears) and not isinf(inputs.months_since_arrears)) then 'missing'
            when inputs.months_since_arrears = -9 then 'special: -9'
            when inputs.months_since_arrears = -8 then 'special: -8'
            when inputs.months_since_arrears < 8 then '(-inf, 8)'
            when inputs.months_since_arrears < 39 then '[8, 39)'
            when inputs.months_since_arrears < 57 then '[39, 57)'
            else '[57, inf)'
        end as months_since_arrears_bin
    from inputs

)

select * from final
