"""A small synthetic scorecard, and the parts from which tests assemble hand-written SQL for it."""

import woesql
from woesql.schema.feature import Bin, Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.scorecard import Bands, Scale, Scorecard

SCALE = Scale(decimals=0)
SCHEMA = """
CREATE TABLE loans (
  id BIGINT PRIMARY KEY, months INTEGER, income DECIMAL(12,2), ratio DOUBLE, job VARCHAR,
  opened DATE NOT NULL, region VARCHAR, stored_score INTEGER
);
CREATE TABLE calendar (day DATE PRIMARY KEY, period VARCHAR);
CREATE TABLE payments (id BIGINT, amount DOUBLE);
CREATE TABLE results (id BIGINT PRIMARY KEY, score INTEGER, band VARCHAR);
"""

_NAN_TESTS = {
    **dict.fromkeys(("postgres", "redshift", "snowflake"), "ratio = 'NaN'"),
    **dict.fromkeys(("duckdb", "spark", "databricks"), "ISNAN(ratio)"),
    **dict.fromkeys(("bigquery", "trino", "athena"), "IS_NAN(ratio)"),
    "clickhouse": "isNaN(ratio)",
    "oracle": "ratio IS NAN",
}
_JOB_KEYS = {
    **dict.fromkeys(("duckdb", "bigquery", "trino", "athena"), "TRIM(job, ' ')"),
    **dict.fromkeys(("mysql", "mariadb"), "CAST(TRIM(job) AS BINARY)"),
    "sqlserver": "TRIM(job) COLLATE Latin1_General_BIN2",
}


def create_feature(name, bins, dtype="number"):
    kind = "numeric" if dtype == "number" else "categorical"
    return Feature(name=name, type=kind, dtype=dtype, method="given", coefficient=1, bins=bins)


def create_bin(kind, points, rows=100, **fields):
    woe = round((SCALE.offset / 4 - points) / SCALE.factor, 6)
    return Bin(
        kind=kind,
        woe=woe,
        points=points,
        rows=rows,
        events=rows // 10,
        non_events=rows - rows // 10,
        woe_from="given",
        **fields,
    )


def create_scorecard():
    """Scores run from 440 to 620. Only `income` was missing in training."""
    months = [create_bin("missing", 130, 0), create_bin("special", 160, values=[-1])]
    months += [create_bin("range", 101, below=12), create_bin("range", 120, below=36), create_bin("range", 145)]
    income = [create_bin("missing", 125), create_bin("range", 115, below=20000)]
    income += [create_bin("range", 137, below=50000), create_bin("range", 165)]
    ratio = [create_bin("missing", 131, 0), create_bin("range", 150, below=0.3)]
    ratio += [create_bin("range", 133, below=0.7), create_bin("range", 118)]
    job = [create_bin("missing", 132, 0), create_bin("group", 145, values=["Staff", "Retired"])]
    job += [create_bin("group", 106, values=["Student"]), create_bin("unseen", 132, 0)]
    features = [create_feature("months", months), create_feature("income", income), create_feature("ratio", ratio)]
    bands = Bands(cuts=(520, 540), names=("decline", "refer", "accept"))
    scorecard = Scorecard(scale=SCALE, intercept=0, bands=bands)
    return woesql.Model(ModelSpec(features=[*features, create_feature("job", job, "text")], scorecard=scorecard))


def build_sql(dialect, template="SELECT id, {score} AS score FROM loans", **overrides):
    """Fill `template` with expressions that are right in `dialect`, except for those in `overrides`."""
    parts = {
        "nan": _NAN_TESTS.get(dialect, "1 = 0"),
        "key": _JOB_KEYS.get(dialect, "TRIM(job)"),
        "m": "months",
        "i": "income",
        "r": "ratio",
    }
    defaults = {
        "months": "CASE WHEN months IS NULL THEN 130 WHEN months = -1 THEN 160 "
        "WHEN {m} < 12 THEN 101 WHEN {m} < 36 THEN 120 ELSE 145 END",
        "income": "CASE WHEN income IS NULL THEN 125 WHEN {i} < 20000 THEN 115 WHEN {i} < 50000 THEN 137 ELSE 165 END",
        "ratio": "CASE WHEN ratio IS NULL OR {nan} THEN 131 "
        "WHEN {r} < 0.3 THEN 150 WHEN {r} < 0.7 THEN 133 ELSE 118 END",
        "job": "CASE WHEN {key} IN ('Staff', 'Retired') THEN 145 WHEN {key} = 'Student' THEN 106 ELSE 132 END",
        "rest": "{months}\n + {ratio}\n + {job}",
        "score": "{months}\n + {income}\n + {ratio}\n + {job}",
        "band": "CASE WHEN score < 520 THEN 'decline' WHEN score < 540 THEN 'refer' ELSE 'accept' END",
        "scored": "(SELECT l.*, {score} AS score FROM loans l) s",
    }
    parts |= {name: text for name, text in overrides.items() if name not in defaults}
    for name, default in defaults.items():
        parts[name] = overrides.get(name, default).format(**parts)
    return template.format(**parts)
