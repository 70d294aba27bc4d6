"""Columns that only resemble dates, identifiers or missing markers are told apart from the real ones."""

import numpy as np
import pytest

import woesql
from tests.support import make_signal_frame

ROW_INDICES = np.arange(1000)


@pytest.fixture(scope="module")
def frame():
    return make_signal_frame(len(ROW_INDICES), 1)


@pytest.mark.parametrize(
    ("name", "values"), [("applied", 45000 + ROW_INDICES / 5.3), ("app_date", 23000 + ROW_INDICES // 5)]
)
def test_serial_dates_with_times_or_another_epoch_are_skipped(frame, name, values):
    assert woesql.fit(frame.assign(**{name: values}), "y").skipped == {name: "it holds dates"}


def test_few_large_repeated_numbers_are_a_feature(frame):
    rng = np.random.default_rng(0)
    population = rng.choice(rng.integers(10**7, 4 * 10**7, 30), len(frame))
    assert "population" in woesql.fit(frame.assign(population=population), "y").features


def test_letter_among_numeric_codes_is_a_category(frame):
    codes = [str(index % 20 + 1) if index % 9 else "X" for index in ROW_INDICES]
    assert woesql.fit(frame.assign(code=codes), "y").spec.get_feature("code").type == "categorical"


def test_frequent_values_of_a_noise_column_get_no_bins(loans):
    model = woesql.fit(loans, "status", "bad", features=["age", "postcode"])
    assert model.table("postcode")["woe"].eq(0).all()
