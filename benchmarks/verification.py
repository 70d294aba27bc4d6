"""The time that `verify` takes to decide whether SQL computes a scorecard with 50 features."""

from functools import partial

import woesql
from benchmarks.formatting import format_table
from benchmarks.synthetic_data import TARGET, FrameSpec

FEATURE_COUNT = 50
DIALECT = "postgres"


def run_section(context):
    frame = context.make_frame(FrameSpec(row_count=50_000, feature_count=70))
    model = woesql.fit(frame, TARGET)
    # A feature with a single WoE cannot be in a scorecard.
    names = [feature.name for feature in model.spec.features if sum(bin.is_ordinary for bin in feature.bins) > 1]
    scorecard = model.scorecard(frame, bands=[540, 560], include=names[-FEATURE_COUNT:], max_features=FEATURE_COUNT)
    sql = scorecard.to_sql("applications", DIALECT, "score")
    capped_score = round(scorecard.spec.score_range[1] - 0.01, 2)
    cases = {
        "Score, probability and band": sql,
        "With three reasons": scorecard.to_sql("applications", DIALECT, "score", reasons=3),
        "A band cut moved by one point": sql.replace("score < 540", "score < 541"),
        "A cap just under the highest score": f"SELECT LEAST(score, {capped_score}) AS score FROM ({sql}) AS s",
    }
    rows = []
    for name, text in cases.items():
        verify = partial(scorecard.verify, sql=text, dialect=DIALECT)
        rows.append([name, str(len(scorecard.features)), verify().verdict, f"{context.measure_seconds(verify):.2f}"])
    return format_table(["SQL", "Features", "Verdict", "Seconds"], rows)
