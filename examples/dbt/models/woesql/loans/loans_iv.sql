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
        case
            when trim(source_rows.status, ' ') collate "binary" = 'bad' then 1
            when trim(source_rows.status, ' ') collate "binary" = 'good' then 0
        end as label,
        1 as row_weight,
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
        inputs.label,
        inputs.row_weight,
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
        end as months_since_arrears_bin
    from inputs

),

stacked as (

    select
        binned.label,
        binned.row_weight,
        unnest(
            [
                binned.age_bin,
                binned.income_bin,
                binned.employment_bin,
                binned.housing_bin,
                binned.bureau_score_bin,
                binned.utilisation_bin,
                binned.months_since_arrears_bin
            ]
        ) as bin_id
    from binned

),

counts as (

    select
        stacked.bin_id,
        floor(cast(stacked.bin_id as double) / 10000) * 10000 as feature_id,
        count(*) as row_count,
        sum(case when stacked.label = 1 then stacked.row_weight else 0 end) as events,
        sum(case when stacked.label = 0 then stacked.row_weight else 0 end) as non_events
    from stacked
    where
        stacked.label in (0, 1)
    group by
        stacked.bin_id

),

model_bins as (

    select
        *
    from (values
        (10000, 10000, 'age', 'missing', 0, 'counts, if enough'),
        (10001, 10000, 'age', '(-inf, 25)', 0.333802, 'counts'),
        (10002, 10000, 'age', '[25, 35)', 0.253113, 'counts'),
        (10003, 10000, 'age', '[35, 50)', -0.074914, 'counts'),
        (10004, 10000, 'age', '[50, inf)', -0.410534, 'counts'),
        (20000, 20000, 'income', 'missing', 0.590593, 'counts, if enough'),
        (20001, 20000, 'income', '(-inf, 13800)', 0.949171, 'counts'),
        (20002, 20000, 'income', '[13800, 24600)', 0.288147, 'counts'),
        (20003, 20000, 'income', '[24600, 50300)', -0.054981, 'counts'),
        (20004, 20000, 'income', '[50300, 94000)', -0.495362, 'counts'),
        (20005, 20000, 'income', '[94000, inf)', -1.381585, 'counts'),
        (30000, 30000, 'employment', 'missing', 0, 'counts, if enough'),
        (30001, 30000, 'employment', 'Contract', 0.41758, 'counts'),
        (30002, 30000, 'employment', 'Full-time', -0.161103, 'counts'),
        (30003, 30000, 'employment', 'Part-time', 0.367703, 'counts'),
        (30004, 30000, 'employment', 'Retired', -0.393514, 'counts'),
        (30005, 30000, 'employment', 'Self-employed', 0.049342, 'counts'),
        (30006, 30000, 'employment', 'unseen', 0, 'counts, if enough'),
        (40000, 40000, 'housing', 'missing', 0, 'counts, if enough'),
        (40001, 40000, 'housing', 'Mortgage', -0.302525, 'counts'),
        (40002, 40000, 'housing', 'Own', -0.466265, 'counts'),
        (40003, 40000, 'housing', 'Rent', 0.359874, 'counts'),
        (40004, 40000, 'housing', 'unseen', 0, 'counts, if enough'),
        (50000, 50000, 'bureau_score', 'missing', 0, 'counts, if enough'),
        (50001, 50000, 'bureau_score', '(-inf, 559)', 1.698029, 'counts'),
        (50002, 50000, 'bureau_score', '[559, 618)', 0.725099, 'counts'),
        (50003, 50000, 'bureau_score', '[618, 652)', 0.308836, 'counts'),
        (50004, 50000, 'bureau_score', '[652, 690)', 0.005768, 'counts'),
        (50005, 50000, 'bureau_score', '[690, 740)', -0.407964, 'counts'),
        (50006, 50000, 'bureau_score', '[740, inf)', -1.501958, 'counts'),
        (60000, 60000, 'utilisation', 'missing', 0, 'counts, if enough'),
        (60001, 60000, 'utilisation', '(-inf, 0.163)', -1.03319, 'counts'),
        (60002, 60000, 'utilisation', '[0.163, 0.367)', -0.310994, 'counts'),
        (60003, 60000, 'utilisation', '[0.367, 0.4835)', -0.069482, 'counts'),
        (60004, 60000, 'utilisation', '[0.4835, 0.6535)', 0.310802, 'counts'),
        (60005, 60000, 'utilisation', '[0.6535, 0.81)', 0.637888, 'counts'),
        (60006, 60000, 'utilisation', '[0.81, inf)', 1.090868, 'counts'),
        (70000, 70000, 'months_since_arrears', 'missing', 0, 'counts, if enough'),
        (70001, 70000, 'months_since_arrears', 'special: -9', -0.301841, 'counts, if enough'),
        (70002, 70000, 'months_since_arrears', 'special: -8', 0.647975, 'counts, if enough'),
        (70003, 70000, 'months_since_arrears', '(-inf, 8)', 0.82187, 'counts'),
        (70004, 70000, 'months_since_arrears', '[8, 39)', 0.429613, 'counts'),
        (70005, 70000, 'months_since_arrears', '[39, 57)', -0.116399, 'counts'),
        (70006, 70000, 'months_since_arrears', '[57, inf)', -1.052493, 'counts')) as listed(bin_id, feature_id, feature, bin, model_woe, woe_from)

),

totals as (

    select
        model_bins.bin_id,
        model_bins.feature_id,
        model_bins.feature,
        model_bins.bin,
        model_bins.woe_from,
        cast(model_bins.model_woe as double) as model_woe,
        cast(sum(case when counts.bin_id = model_bins.bin_id then counts.row_count else 0 end) as double) as row_count,
        cast(sum(case when counts.bin_id = model_bins.bin_id then counts.events else 0 end) as double) as events,
        cast(sum(case when counts.bin_id = model_bins.bin_id then counts.non_events else 0 end) as double) as non_events,
        cast(sum(counts.row_count) as double) as all_rows,
        nullif(cast(sum(counts.events) as double), 0) as all_events,
        nullif(cast(sum(counts.non_events) as double), 0) as all_non_events
    from model_bins
    inner join counts
        on model_bins.feature_id = counts.feature_id
    group by
        model_bins.bin_id,
        model_bins.feature_id,
        model_bins.feature,
        model_bins.bin,
        model_bins.woe_from,
        model_bins.model_woe

),

weighed as (

    select
        totals.*,
        totals.events / totals.all_events - totals.non_events / totals.all_non_events as share_gap,
        case
            when totals.woe_from = 'rule' then totals.model_woe /* set by a rule, not by its counts */
            when totals.row_count = 0 then 0
            when totals.woe_from = 'counts, if enough' and totals.row_count < 10 then 0 /* too few rows to judge */
            when totals.events = 0 or totals.non_events = 0 then ln((totals.events / totals.all_events + 1 / totals.all_rows) / (totals.non_events / totals.all_non_events + 1 / totals.all_rows)) /* one more row, split at the overall rate */
            else ln((totals.events / totals.all_events) / (totals.non_events / totals.all_non_events))
        end as woe
    from totals

),

summed as (

    select
        weighed.*,
        weighed.share_gap * weighed.woe as iv,
        sum(weighed.share_gap * weighed.woe) over (partition by weighed.feature_id) as feature_iv
    from weighed

),

final as (

    select
        summed.feature,
        summed.bin,
        cast(summed.row_count as bigint) as count,
        summed.events,
        summed.non_events,
        summed.events / nullif(summed.events + summed.non_events, 0) as event_rate,
        summed.woe,
        summed.model_woe,
        summed.iv,
        summed.feature_iv,
        case
            when summed.feature_iv < 0.02 then 'useless'
            when summed.feature_iv < 0.1 then 'weak'
            when summed.feature_iv < 0.3 then 'medium'
            when summed.feature_iv < 0.5 then 'strong'
            when summed.feature_iv >= 0.5 then 'very strong'
        end as strength
    from summed

)

select * from final
