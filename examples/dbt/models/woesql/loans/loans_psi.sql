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
        cast(source_rows.age as double) as age,
        cast(source_rows.income as double) as income,
        trim(source_rows.employment, ' ') collate "binary" as employment,
        trim(source_rows.housing, ' ') collate "binary" as housing,
        cast(source_rows.bureau_score as double) as bureau_score,
        cast(source_rows.utilisation as double) as utilisation,
        cast(source_rows.months_since_arrears as double) as months_since_arrears
    from source_rows

),

binned as (

    select
        case
            when inputs.age is null or (not isfinite(inputs.age) and not isinf(inputs.age)) then 10000
            when inputs.age < 25 then 10001
            when inputs.age < 35 then 10002
            when inputs.age < 50 then 10003
            else 10004
        end as age_bin,
        case
            when inputs.income is null or (not isfinite(inputs.income) and not isinf(inputs.income)) then 20000
            when inputs.income < 13800 then 20001
            when inputs.income < 24600 then 20002
            when inputs.income < 50300 then 20003
            when inputs.income < 94000 then 20004
            else 20005
        end as income_bin,
        case
            when inputs.employment is null or inputs.employment = '' then 30000
            when inputs.employment = 'Contract' then 30001
            when inputs.employment = 'Full-time' then 30002
            when inputs.employment = 'Part-time' then 30003
            when inputs.employment = 'Retired' then 30004
            when inputs.employment = 'Self-employed' then 30005
            else 30006
        end as employment_bin,
        case
            when inputs.housing is null or inputs.housing = '' then 40000
            when inputs.housing = 'Mortgage' then 40001
            when inputs.housing = 'Own' then 40002
            when inputs.housing = 'Rent' then 40003
            else 40004
        end as housing_bin,
        case
            when inputs.bureau_score is null or (not isfinite(inputs.bureau_score) and not isinf(inputs.bureau_score)) then 50000
            when inputs.bureau_score < 559 then 50001
            when inputs.bureau_score < 618 then 50002
            when inputs.bureau_score < 652 then 50003
            when inputs.bureau_score < 690 then 50004
            when inputs.bureau_score < 740 then 50005
            else 50006
        end as bureau_score_bin,
        case
            when inputs.utilisation is null or (not isfinite(inputs.utilisation) and not isinf(inputs.utilisation)) then 60000
            when inputs.utilisation < 0.163 then 60001
            when inputs.utilisation < 0.367 then 60002
            when inputs.utilisation < 0.4835 then 60003
            when inputs.utilisation < 0.6535 then 60004
            when inputs.utilisation < 0.81 then 60005
            else 60006
        end as utilisation_bin,
        case
            when inputs.months_since_arrears is null or (not isfinite(inputs.months_since_arrears) and not isinf(inputs.months_since_arrears)) then 70000
            when inputs.months_since_arrears = -9 then 70001
            when inputs.months_since_arrears = -8 then 70002
            when inputs.months_since_arrears < 8 then 70003
            when inputs.months_since_arrears < 39 then 70004
            when inputs.months_since_arrears < 57 then 70005
            else 70006
        end as months_since_arrears_bin,
        cast(case
            when inputs.age is null or (not isfinite(inputs.age) and not isinf(inputs.age)) then 78.14
            when inputs.age < 25 then 69.07
            when inputs.age < 35 then 71.26
            when inputs.age < 50 then 80.18
            else 89.31
        end as double) as age_points,
        cast(case
            when inputs.income is null or (not isfinite(inputs.income) and not isinf(inputs.income)) then 60.91
            when inputs.income < 13800 then 50.44
            when inputs.income < 24600 then 69.74
            when inputs.income < 50300 then 79.75
            when inputs.income < 94000 then 92.6
            else 118.47
        end as double) as income_points,
        cast(case
            when inputs.employment is null or inputs.employment = '' then 78.14
            when inputs.employment = 'Contract' then 65.81
            when inputs.employment = 'Full-time' then 82.9
            when inputs.employment = 'Part-time' then 67.29
            when inputs.employment = 'Retired' then 89.76
            when inputs.employment = 'Self-employed' then 76.69
            else 78.14
        end as double) as employment_points,
        cast(case
            when inputs.housing is null or inputs.housing = '' then 78.14
            when inputs.housing = 'Mortgage' then 87.6
            when inputs.housing = 'Own' then 92.72
            when inputs.housing = 'Rent' then 66.9
            else 78.14
        end as double) as housing_points,
        cast(case
            when inputs.bureau_score is null or (not isfinite(inputs.bureau_score) and not isinf(inputs.bureau_score)) then 78.14
            when inputs.bureau_score < 559 then 24.98
            when inputs.bureau_score < 618 then 55.44
            when inputs.bureau_score < 652 then 68.47
            when inputs.bureau_score < 690 then 77.96
            when inputs.bureau_score < 740 then 90.92
            else 125.17
        end as double) as bureau_score_points,
        cast(case
            when inputs.utilisation is null or (not isfinite(inputs.utilisation) and not isinf(inputs.utilisation)) then 78.14
            when inputs.utilisation < 0.163 then 111.36
            when inputs.utilisation < 0.367 then 88.14
            when inputs.utilisation < 0.4835 then 80.38
            when inputs.utilisation < 0.6535 then 68.15
            when inputs.utilisation < 0.81 then 57.64
            else 43.07
        end as double) as utilisation_points,
        cast(case
            when inputs.months_since_arrears is null or (not isfinite(inputs.months_since_arrears) and not isinf(inputs.months_since_arrears)) then 78.14
            when inputs.months_since_arrears = -9 then 87.87
            when inputs.months_since_arrears = -8 then 57.27
            when inputs.months_since_arrears < 8 then 51.67
            when inputs.months_since_arrears < 39 then 64.31
            when inputs.months_since_arrears < 57 then 81.89
            else 112.05
        end as double) as months_since_arrears_points
    from inputs

),

scored as (

    select
        binned.age_bin,
        binned.income_bin,
        binned.employment_bin,
        binned.housing_bin,
        binned.bureau_score_bin,
        binned.utilisation_bin,
        binned.months_since_arrears_bin,
        cast(floor((
            binned.age_points
            + binned.income_points
            + binned.employment_points
            + binned.housing_points
            + binned.bureau_score_points
            + binned.utilisation_points
            + binned.months_since_arrears_points
        ) * 100 + 0.5) as double) / 100 as score
    from binned

),

ranged as (

    select
        scored.*,
        case
            when scored.score is null or (not isfinite(scored.score) and not isinf(scored.score)) then 80000
            when scored.score < 515.855 then 80001
            when scored.score < 532.225 then 80002
            when scored.score < 543.27 then 80003
            when scored.score < 552.42 then 80004
            when scored.score < 561.08 then 80005
            when scored.score < 570 then 80006
            when scored.score < 579.8 then 80007
            when scored.score < 590.8 then 80008
            when scored.score < 606.55 then 80009
            else 80010
        end as score_bin
    from scored

),

stacked as (

    select
        unnest(
            [
                ranged.age_bin,
                ranged.income_bin,
                ranged.employment_bin,
                ranged.housing_bin,
                ranged.bureau_score_bin,
                ranged.utilisation_bin,
                ranged.months_since_arrears_bin,
                ranged.score_bin
            ]
        ) as bin_id
    from ranged

),

counts as (

    select
        stacked.bin_id,
        floor(cast(stacked.bin_id as double) / 10000) * 10000 as feature_id,
        count(*) as row_count
    from stacked
    group by
        stacked.bin_id

),

model_bins as (

    select
        *
    from (values
        (10000, 10000, 'age', 'missing', 0, 4465),
        (10001, 10000, 'age', '(-inf, 25)', 40, 4465),
        (10002, 10000, 'age', '[25, 35)', 1300, 4465),
        (10003, 10000, 'age', '[35, 50)', 2582, 4465),
        (10004, 10000, 'age', '[50, inf)', 543, 4465),
        (20000, 20000, 'income', 'missing', 323, 4465),
        (20001, 20000, 'income', '(-inf, 13800)', 65, 4465),
        (20002, 20000, 'income', '[13800, 24600)', 707, 4465),
        (20003, 20000, 'income', '[24600, 50300)', 2396, 4465),
        (20004, 20000, 'income', '[50300, 94000)', 909, 4465),
        (20005, 20000, 'income', '[94000, inf)', 65, 4465),
        (30000, 30000, 'employment', 'missing', 0, 4465),
        (30001, 30000, 'employment', 'Contract', 441, 4465),
        (30002, 30000, 'employment', 'Full-time', 2615, 4465),
        (30003, 30000, 'employment', 'Part-time', 583, 4465),
        (30004, 30000, 'employment', 'Retired', 280, 4465),
        (30005, 30000, 'employment', 'Self-employed', 546, 4465),
        (30006, 30000, 'employment', 'unseen', 0, 4465),
        (40000, 40000, 'housing', 'missing', 0, 4465),
        (40001, 40000, 'housing', 'Mortgage', 1920, 4465),
        (40002, 40000, 'housing', 'Own', 667, 4465),
        (40003, 40000, 'housing', 'Rent', 1878, 4465),
        (40004, 40000, 'housing', 'unseen', 0, 4465),
        (50000, 50000, 'bureau_score', 'missing', 0, 4465),
        (50001, 50000, 'bureau_score', '(-inf, 559)', 71, 4465),
        (50002, 50000, 'bureau_score', '[559, 618)', 488, 4465),
        (50003, 50000, 'bureau_score', '[618, 652)', 824, 4465),
        (50004, 50000, 'bureau_score', '[652, 690)', 1197, 4465),
        (50005, 50000, 'bureau_score', '[690, 740)', 1264, 4465),
        (50006, 50000, 'bureau_score', '[740, inf)', 621, 4465),
        (60000, 60000, 'utilisation', 'missing', 0, 4465),
        (60001, 60000, 'utilisation', '(-inf, 0.163)', 697, 4465),
        (60002, 60000, 'utilisation', '[0.163, 0.367)', 1463, 4465),
        (60003, 60000, 'utilisation', '[0.367, 0.4835)', 768, 4465),
        (60004, 60000, 'utilisation', '[0.4835, 0.6535)', 911, 4465),
        (60005, 60000, 'utilisation', '[0.6535, 0.81)', 487, 4465),
        (60006, 60000, 'utilisation', '[0.81, inf)', 139, 4465),
        (70000, 70000, 'months_since_arrears', 'missing', 0, 4465),
        (70001, 70000, 'months_since_arrears', 'special: -9', 2691, 4465),
        (70002, 70000, 'months_since_arrears', 'special: -8', 185, 4465),
        (70003, 70000, 'months_since_arrears', '(-inf, 8)', 206, 4465),
        (70004, 70000, 'months_since_arrears', '[8, 39)', 867, 4465),
        (70005, 70000, 'months_since_arrears', '[39, 57)', 445, 4465),
        (70006, 70000, 'months_since_arrears', '[57, inf)', 71, 4465),
        (80000, 80000, 'score', 'missing', 0, 4465),
        (80001, 80000, 'score', '(-inf, 515.855)', 446, 4465),
        (80002, 80000, 'score', '[515.855, 532.225)', 447, 4465),
        (80003, 80000, 'score', '[532.225, 543.27)', 446, 4465),
        (80004, 80000, 'score', '[543.27, 552.42)', 447, 4465),
        (80005, 80000, 'score', '[552.42, 561.08)', 446, 4465),
        (80006, 80000, 'score', '[561.08, 570)', 447, 4465),
        (80007, 80000, 'score', '[570, 579.8)', 446, 4465),
        (80008, 80000, 'score', '[579.8, 590.8)', 447, 4465),
        (80009, 80000, 'score', '[590.8, 606.55)', 446, 4465),
        (80010, 80000, 'score', '[606.55, inf)', 447, 4465)) as listed(bin_id, feature_id, feature, bin, training_rows, all_training_rows)

),

totals as (

    select
        model_bins.bin_id,
        model_bins.feature_id,
        model_bins.feature,
        model_bins.bin,
        cast(sum(case when counts.bin_id = model_bins.bin_id then counts.row_count else 0 end) as double) as row_count,
        cast(model_bins.training_rows as double) / model_bins.all_training_rows as training_share,
        cast(sum(case when counts.bin_id = model_bins.bin_id then counts.row_count else 0 end) as double) / sum(counts.row_count) as current_share
    from model_bins
    inner join counts
        on model_bins.feature_id = counts.feature_id
    group by
        model_bins.bin_id,
        model_bins.feature_id,
        model_bins.feature,
        model_bins.bin,
        model_bins.training_rows,
        model_bins.all_training_rows

),

floored as (

    select
        totals.*,
        case
            when totals.training_share < 0.0001 then 0.0001
            else totals.training_share
        end as expected, /* an empty bin would make PSI infinite */
        case
            when totals.current_share < 0.0001 then 0.0001
            else totals.current_share
        end as actual
    from totals

),

summed as (

    select
        floored.feature_id,
        floored.feature,
        sum(floored.row_count) as row_count,
        sum((floored.actual - floored.expected) * ln(floored.actual / floored.expected)) as psi
    from floored
    group by
        floored.feature_id,
        floored.feature

),

final as (

    select
        summed.feature,
        summed.psi,
        case
            when summed.psi > 0.25 then 'shifted'
            when summed.psi > 0.1 then 'watch'
            else 'stable'
        end as status,
        cast(summed.row_count as bigint) as count
    from summed

)

select * from final
