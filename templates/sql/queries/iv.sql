{# Every bin's counts, WoE and IV, and each feature's IV, recomputed from labelled rows.
   The formulas match woesql/metrics/woe.py, which is passed in as `woe`. #}
{% from "macros/bin_counts.sql" import
  compute_feature_id, define_binned_cte, define_model_bins_cte, define_unpivoted_cte, sum_matching_bin %}
{% from "macros/inputs.sql" import define_inputs_cte %}
{% from "macros/target.sql" import is_labelled, sum_target_statistics %}
{% set convention = woe.get_convention(spec) %}
{% if convention.frequency_weights %}
  {% set bin_sample_size = "(totals.events + totals.non_events)" | safe %}
  {% set total_sample_size = "(totals.total_events + totals.total_non_events)" | safe %}
{% else %}
  {% set bin_sample_size = "totals.row_count" | safe %}
  {% set total_sample_size = "totals.total_rows" | safe %}
{% endif %}
{% set event_share = "totals.events / totals.total_events" | safe %}
{% set non_event_share = "totals.non_events / totals.total_non_events" | safe %}

{% macro compute_log_ratio(events, non_events) %}
{% if convention.sign == 1 %}LN(({{ events }}) / ({{ non_events }}))
{% else %}LN(({{ non_events }}) / ({{ events }}))
{% endif %}
{% endmacro %}

{# The WoE after adding `increment` to both shares. #}
{% macro compute_incremented_woe(increment) %}
{% set events %}{{ event_share }} + {{ increment }}{% endset %}
{% set non_events %}{{ non_event_share }} + {{ increment }}{% endset %}
{{ compute_log_ratio(events, non_events) }}
{% endmacro %}

{% macro compute_laplace_woe(pseudocount) %}
{% set events %}(totals.events + {{ pseudocount }}) / (totals.total_events + {{ 2 * pseudocount }}){% endset %}
{% set non_events %}(totals.non_events + {{ pseudocount }}) / (totals.total_non_events + {{ 2 * pseudocount }}){% endset %}
{{ compute_log_ratio(events, non_events) }}
{% endmacro %}

WITH {{ define_inputs_cte(inputs) }},
{{ define_binned_cte(inputs, spec.features) }},
{{ define_unpivoted_cte(inputs, "binned", spec.features) }},
counts AS (
  SELECT unpivoted.bin_id, {{ compute_feature_id() }} AS feature_id, {{ sum_target_statistics("unpivoted") }}
  FROM unpivoted
  WHERE {{ is_labelled("unpivoted.label" | safe) }}
  GROUP BY unpivoted.bin_id
),
{% call(feature, bin, column) define_model_bins_cte(relation, spec.features, ["model_woe", "is_ordinary", "is_set_by_rule"]) %}
{% if column == "model_woe" %}{{ bin.woe }}
{% elif column == "is_ordinary" %}{{ bin.is_ordinary }}
{% else %}{{ bin.woe_from not in ("counts", "given") }}
{% endif %}
{% endcall %},
totals AS (
  SELECT
    model_bins.bin_id, model_bins.feature_id, model_bins.feature, model_bins.bin,
    model_bins.is_ordinary, model_bins.is_set_by_rule,
    CAST(model_bins.model_woe AS DOUBLE) AS model_woe,
    {{ sum_matching_bin("row_count") }} AS row_count,
    {{ sum_matching_bin("events") }} AS events,
    {{ sum_matching_bin("non_events") }} AS non_events,
    CAST(SUM(counts.row_count) AS DOUBLE) AS total_rows,
    NULLIF(CAST(SUM(counts.events) AS DOUBLE), 0) AS total_events,
    NULLIF(CAST(SUM(counts.non_events) AS DOUBLE), 0) AS total_non_events
  FROM model_bins
  INNER JOIN counts ON model_bins.feature_id = counts.feature_id
  GROUP BY
    model_bins.bin_id, model_bins.feature_id, model_bins.feature, model_bins.bin,
    model_bins.is_ordinary, model_bins.is_set_by_rule, model_bins.model_woe
),
{% set one_row_share %}1 / {{ total_sample_size }}{% endset %}
bin_woe AS (
  SELECT
    totals.*,
    {{ event_share }} - {{ non_event_share }} AS share_difference,
    CASE
      WHEN totals.row_count = 0 THEN 0
      WHEN totals.is_ordinary = 0 AND {{ bin_sample_size }} < {{ woe.SPARSE_BIN_ROWS }}
        THEN 0 {{ "too few rows to estimate WoE" | comment }}
      {% for feature in spec.features if feature.smoothing %}
      WHEN totals.feature = {{ feature.name }} THEN
        {% if feature.smoothing.epsilon %}{{ compute_incremented_woe(feature.smoothing.epsilon) }}
        {% else %}{{ compute_laplace_woe(feature.smoothing.laplace) }}
        {% endif %}
      {% endfor %}
      WHEN totals.events = 0 OR totals.non_events = 0
        THEN {{ compute_incremented_woe(one_row_share) | trim }} {{ "add one row, split at the overall event rate" | comment }}
      ELSE {{ compute_log_ratio(event_share, non_event_share) }}
    END AS observed_woe
  FROM totals
),
{% set product %}{% if convention.sign == -1 %}-{% endif %}bin_woe.share_difference * bin_woe.observed_woe{% endset %}
{# Laplace smoothing can give a WoE whose sign is opposite to that of the difference in shares. #}
{% set iv %}CASE WHEN {{ product }} < 0 THEN 0 ELSE {{ product }} END{% endset %}
bin_iv AS (
  SELECT bin_woe.*, {{ iv }} AS iv, SUM({{ iv }}) OVER (PARTITION BY bin_woe.feature_id) AS feature_iv
  FROM bin_woe
)
SELECT
  bin_iv.feature,
  bin_iv.bin,
  CAST(bin_iv.row_count AS BIGINT) AS {{ "count" | identifier }},
  bin_iv.events,
  bin_iv.non_events,
  bin_iv.events / NULLIF(bin_iv.events + bin_iv.non_events, 0) AS event_rate,
  CASE WHEN bin_iv.is_set_by_rule = 1 THEN bin_iv.model_woe ELSE bin_iv.observed_woe END AS woe,
  bin_iv.model_woe,
  bin_iv.iv,
  bin_iv.feature_iv,
  CASE
    {% for upper_bound, strength in woe.IV_STRENGTHS %}
    WHEN bin_iv.feature_iv < {{ upper_bound }} THEN {{ strength }}
    {% endfor %}
    WHEN bin_iv.feature_iv >= {{ woe.LEAKAGE_IV }} THEN {{ woe.TOP_IV_STRENGTH }}
  END AS strength
FROM bin_iv
ORDER BY bin_iv.bin_id
