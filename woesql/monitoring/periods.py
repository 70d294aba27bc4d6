"""The table of each feature's and the score's performance by period."""

import pandas as pd

from woesql.monitoring.calibration import compare_event_rates, sum_by_period
from woesql.monitoring.discrimination import estimate_aucs
from woesql.monitoring.samples import Sample
from woesql.monitoring.stability import Stability
from woesql.monitoring.sums import insert_periods
from woesql.schema.model_spec import ModelSpec, SkipReason

_COLUMNS = ["period_index", "feature", "count", "event_rate", "iv", "gini"]
_SCORE_COLUMNS = ["predicted_rate", "p_value"]


def get_date_columns(spec: ModelSpec) -> list[str]:
    """Return the columns that had dates in the training data."""
    return [name for name, reason in spec.skipped.items() if reason is SkipReason.DATES]


def tabulate_periods(spec: ModelSpec, sample: Sample, stability: Stability) -> pd.DataFrame:
    """Return the table for `Evaluation.periods`."""
    features = stability.features
    table = features.assign(event_rate=features["events"] / (features["events"] + features["non_events"]))
    columns = _COLUMNS
    if sample.scores:
        estimates = estimate_aucs(sample.scores, spec.require_scorecard().scale.direction)
        scores = compare_event_rates(sum_by_period(sample.scores), sample.dispersion).assign(
            feature=spec.score_feature.name if spec.score_feature else "score",
            gini=[estimate.gini for estimate in estimates],
        )
        table = pd.concat([table, scores[scores["rows"] > 0]]).sort_values("period_index", kind="stable")
        columns = [*_COLUMNS, *_SCORE_COLUMNS]
    return insert_periods(table.assign(count=table["rows"].astype(int))[columns], sample.periods)
