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

points as (

    select
        inputs.id,
        cast(case
            when inputs.age is null or (not isfinite(inputs.age) and not isinf(inputs.age)) then 78.14 /* missing: no rows */
            when inputs.age < 25 then 69.07 /* 40 rows, 15.0% events */
            when inputs.age < 35 then 71.26 /* 1,300 rows, 14.0% events */
            when inputs.age < 50 then 80.18 /* 2,582 rows, 10.5% events */
            else 89.31 /* [50, inf): 543 rows, 7.7% events */
        end as double) as age_points,
        cast(case
            when inputs.income is null or (not isfinite(inputs.income) and not isinf(inputs.income)) then 60.91 /* missing: 323 rows, 18.6% events */
            when inputs.income < 13800 then 50.44 /* 65 rows, 24.6% events */
            when inputs.income < 24600 then 69.74 /* 707 rows, 14.4% events */
            when inputs.income < 50300 then 79.75 /* 2,396 rows, 10.7% events */
            when inputs.income < 94000 then 92.6 /* 909 rows, 7.2% events */
            else 118.47 /* [94000, inf): 65 rows, 3.1% events */
        end as double) as income_points,
        cast(case
            when inputs.employment is null or inputs.employment = '' then 78.14 /* missing: no rows */
            when inputs.employment = 'Contract' then 65.81 /* 441 rows, 16.1% events */
            when inputs.employment = 'Full-time' then 82.9 /* 2,615 rows, 9.7% events */
            when inputs.employment = 'Part-time' then 67.29 /* 583 rows, 15.4% events */
            when inputs.employment = 'Retired' then 89.76 /* 280 rows, 7.9% events */
            when inputs.employment = 'Self-employed' then 76.69 /* 546 rows, 11.7% events */
            else 78.14 /* unseen: no rows */
        end as double) as employment_points,
        cast(case
            when inputs.housing is null or inputs.housing = '' then 78.14 /* missing: no rows */
            when inputs.housing = 'Mortgage' then 87.6 /* 1,920 rows, 8.5% events */
            when inputs.housing = 'Own' then 92.72 /* 667 rows, 7.3% events */
            when inputs.housing = 'Rent' then 66.9 /* 1,878 rows, 15.3% events */
            else 78.14 /* unseen: no rows */
        end as double) as housing_points,
        cast(case
            when inputs.bureau_score is null or (not isfinite(inputs.bureau_score) and not isinf(inputs.bureau_score)) then 78.14 /* missing: no rows */
            when inputs.bureau_score < 559 then 24.98 /* 71 rows, 40.8% events */
            when inputs.bureau_score < 618 then 55.44 /* 488 rows, 20.7% events */
            when inputs.bureau_score < 652 then 68.47 /* 824 rows, 14.7% events */
            when inputs.bureau_score < 690 then 77.96 /* 1,197 rows, 11.3% events */
            when inputs.bureau_score < 740 then 90.92 /* 1,264 rows, 7.8% events */
            else 125.17 /* [740, inf): 621 rows, 2.7% events */
        end as double) as bureau_score_points,
        cast(case
            when inputs.utilisation is null or (not isfinite(inputs.utilisation) and not isinf(inputs.utilisation)) then 78.14 /* missing: no rows */
            when inputs.utilisation < 0.163 then 111.36 /* 697 rows, 4.3% events */
            when inputs.utilisation < 0.367 then 88.14 /* 1,463 rows, 8.5% events */
            when inputs.utilisation < 0.4835 then 80.38 /* 768 rows, 10.5% events */
            when inputs.utilisation < 0.6535 then 68.15 /* 911 rows, 14.7% events */
            when inputs.utilisation < 0.81 then 57.64 /* 487 rows, 19.3% events */
            else 43.07 /* [0.81, inf): 139 rows, 27.3% events */
        end as double) as utilisation_points,
        cast(case
            when inputs.months_since_arrears is null or (not isfinite(inputs.months_since_arrears) and not isinf(inputs.months_since_arrears)) then 78.14 /* missing: no rows */
            when inputs.months_since_arrears = -9 then 87.87 /* special: 2,691 rows, 8.5% events */
            when inputs.months_since_arrears = -8 then 57.27 /* special: 185 rows, 19.5% events */
            when inputs.months_since_arrears < 8 then 51.67 /* 206 rows, 22.3% events */
            when inputs.months_since_arrears < 39 then 64.31 /* 867 rows, 16.3% events */
            when inputs.months_since_arrears < 57 then 81.89 /* 445 rows, 10.1% events */
            else 112.05 /* [57, inf): 71 rows, 4.2% events */
        end as double) as months_since_arrears_points
    from inputs

),

scored as (

    select
        points.id,
        points.age_points,
        points.income_points,
        points.employment_points,
        points.housing_points,
        points.bureau_score_points,
        points.utilisation_points,
        points.months_since_arrears_points,
        floor((89.31 - points.age_points) * 100 + 0.5) * 10000 - 1 as age_loss, /* points below the best bin, scaled; less the feature's place, so that ties go to the first */
        floor((118.47 - points.income_points) * 100 + 0.5) * 10000 - 2 as income_loss,
        floor((89.76 - points.employment_points) * 100 + 0.5) * 10000 - 3 as employment_loss,
        floor((92.72 - points.housing_points) * 100 + 0.5) * 10000 - 4 as housing_loss,
        floor((125.17 - points.bureau_score_points) * 100 + 0.5) * 10000 - 5 as bureau_score_loss,
        floor((111.36 - points.utilisation_points) * 100 + 0.5) * 10000 - 6 as utilisation_loss,
        floor((112.05 - points.months_since_arrears_points) * 100 + 0.5) * 10000 - 7 as months_since_arrears_loss,
        cast(floor((
            points.age_points
            + points.income_points
            + points.employment_points
            + points.housing_points
            + points.bureau_score_points
            + points.utilisation_points
            + points.months_since_arrears_points
        ) * 100 + 0.5) as double) / 100 as score
    from points

),

reasons_1 as (

    select
        scored.*,
        greatest(
            scored.age_loss,
            scored.income_loss,
            scored.employment_loss,
            scored.housing_loss,
            scored.bureau_score_loss,
            scored.utilisation_loss,
            scored.months_since_arrears_loss,
            0
        ) as loss_1
    from scored

),

reasons_2 as (

    select
        reasons_1.*,
        greatest(
            case
                when reasons_1.age_loss < reasons_1.loss_1 then reasons_1.age_loss
                else 0
            end,
            case
                when reasons_1.income_loss < reasons_1.loss_1 then reasons_1.income_loss
                else 0
            end,
            case
                when reasons_1.employment_loss < reasons_1.loss_1 then reasons_1.employment_loss
                else 0
            end,
            case
                when reasons_1.housing_loss < reasons_1.loss_1 then reasons_1.housing_loss
                else 0
            end,
            case
                when reasons_1.bureau_score_loss < reasons_1.loss_1 then reasons_1.bureau_score_loss
                else 0
            end,
            case
                when reasons_1.utilisation_loss < reasons_1.loss_1 then reasons_1.utilisation_loss
                else 0
            end,
            case
                when reasons_1.months_since_arrears_loss < reasons_1.loss_1 then reasons_1.months_since_arrears_loss
                else 0
            end,
            0
        ) as loss_2
    from reasons_1

),

reasons_3 as (

    select
        reasons_2.*,
        greatest(
            case
                when reasons_2.age_loss < reasons_2.loss_2 then reasons_2.age_loss
                else 0
            end,
            case
                when reasons_2.income_loss < reasons_2.loss_2 then reasons_2.income_loss
                else 0
            end,
            case
                when reasons_2.employment_loss < reasons_2.loss_2 then reasons_2.employment_loss
                else 0
            end,
            case
                when reasons_2.housing_loss < reasons_2.loss_2 then reasons_2.housing_loss
                else 0
            end,
            case
                when reasons_2.bureau_score_loss < reasons_2.loss_2 then reasons_2.bureau_score_loss
                else 0
            end,
            case
                when reasons_2.utilisation_loss < reasons_2.loss_2 then reasons_2.utilisation_loss
                else 0
            end,
            case
                when reasons_2.months_since_arrears_loss < reasons_2.loss_2 then reasons_2.months_since_arrears_loss
                else 0
            end,
            0
        ) as loss_3
    from reasons_2

),

final as (

    select
        reasons_3.id,
        reasons_3.score,
        1 / (1 + 50 * exp((reasons_3.score - 600) / 20 * ln(cast(2 as double)))) as probability,
        case reasons_3.loss_1
            when reasons_3.age_loss then 'Age of applicant'
            when reasons_3.income_loss then 'income'
            when reasons_3.employment_loss then 'employment'
            when reasons_3.housing_loss then 'housing'
            when reasons_3.bureau_score_loss then 'Low bureau score'
            when reasons_3.utilisation_loss then 'High use of credit limits'
            when reasons_3.months_since_arrears_loss then 'Recent arrears'
        end as reason_1,
        case reasons_3.loss_2
            when reasons_3.age_loss then 'Age of applicant'
            when reasons_3.income_loss then 'income'
            when reasons_3.employment_loss then 'employment'
            when reasons_3.housing_loss then 'housing'
            when reasons_3.bureau_score_loss then 'Low bureau score'
            when reasons_3.utilisation_loss then 'High use of credit limits'
            when reasons_3.months_since_arrears_loss then 'Recent arrears'
        end as reason_2,
        case reasons_3.loss_3
            when reasons_3.age_loss then 'Age of applicant'
            when reasons_3.income_loss then 'income'
            when reasons_3.employment_loss then 'employment'
            when reasons_3.housing_loss then 'housing'
            when reasons_3.bureau_score_loss then 'Low bureau score'
            when reasons_3.utilisation_loss then 'High use of credit limits'
            when reasons_3.months_since_arrears_loss then 'Recent arrears'
        end as reason_3,
        reasons_3.age_points,
        reasons_3.income_points,
        reasons_3.employment_points,
        reasons_3.housing_points,
        reasons_3.bureau_score_points,
        reasons_3.utilisation_points,
        reasons_3.months_since_arrears_points
    from reasons_3

)

select * from final
