"""Conditions, periods and the check of scoring input behave identically on every engine."""

import numpy as np
import pandas as pd
import pytest

import woesql
from tests.support import make_signal_frame

DATES = pd.date_range("2024-01-01", periods=730)


@pytest.fixture(scope="module")
def frame():
    return make_signal_frame(len(DATES), 2).assign(
        iso=DATES.strftime("%Y-%m-%d"), day_first=DATES.strftime("%d/%m/%Y"), applied=DATES
    )


def test_conditions_compare_dates_chronologically(warehouse, frame):
    table = warehouse.load_frame(frame)
    for column in ("iso", "applied"):
        constant = "DATE '2025-07-01'" if (warehouse.name, column) == ("trino", "applied") else "'2025-07-01'"
        model = woesql.fit(table, "y", features="x0", holdout=f"{column} >= {constant} AND x1 < 100")
        assert model.table("x0")["count"].sum() == 547
    with pytest.raises(woesql.InputError, match="holds text such as '31/12/2024'"):
        woesql.fit(table, "y", features="x0", holdout="day_first >= '2025-07-01'")
    with pytest.raises(woesql.InputError, match="YYYY-MM-DD"):
        model.psi(table, "year", date="day_first")


def test_broken_table_is_not_scored(warehouse, frame):
    model = woesql.fit(frame, "y", features=["x0", "x1"])
    table = warehouse.load_frame(frame[["x0", "x1"]].assign(x0=np.where(frame.index % 2, np.nan, frame["x0"])))
    with pytest.raises(woesql.InputError, match="'x0' is missing in 365 of 730 rows"):
        model.transform(table)
