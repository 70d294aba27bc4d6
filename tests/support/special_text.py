"""Text with characters that are special in SQL, Jinja, YAML, HTML or spreadsheets, and a scorecard that uses it."""

import numpy as np
import pandas as pd

import woesql

CATEGORIES = [
    *("o'x", "a,b", "b[1]", "a\\b", "50%", ":b", "*/ x", "{{ 1+1 }}", "${x}", "北京", "two\nlines"),
    *("ends\\", "{% raw %}", "{# c #}", "{{{", "cr\rlf", "tab\t", "-- x", "%s", "?", '"q"', "a&b", "x;y"),
    *("a", "á", "😀", "😁", "\u00a0nbsp", "__SQLGLOT__LB__", "NULL", "missing", "=1+1", "<script>alert(1)</script>"),
]
NAMES = ["select", "Mixed Case", "负债率", "a/b.c", "it's {{ 1+1 }} */ 50%", "very_" * 12 + "long"]
NOTE = "*/ {{ 1+1 }} {% endraw %} <script>alert(2)</script>\n=2+2 'x' \\"


def make_frame(row_count=2500):
    rng = np.random.default_rng(5)
    category_indices = rng.integers(len(CATEGORIES), size=row_count)
    numbers = rng.normal(size=(len(NAMES), row_count)).round(2)
    log_odds = np.linspace(-1.5, 1.5, len(CATEGORIES))[category_indices] + numbers.sum(axis=0) * 0.6
    columns = {
        "id": np.arange(row_count),
        "kind": np.array(CATEGORIES)[category_indices],
        **dict(zip(NAMES, numbers, strict=True)),
    }
    return pd.DataFrame(columns | {"outcome": np.where(rng.logistic(size=row_count) < log_odds, "b'ad", "good")})


def fit_scorecard():
    rules = {"features": {"kind": {"method": "none", "note": NOTE, "reason": NOTE}}}
    return woesql.fit(make_frame(), "outcome", "b'ad", rules=rules, max_bins=3).scorecard(make_frame())
