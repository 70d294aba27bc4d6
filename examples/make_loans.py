"""Write loans.csv, a synthetic set of loan applications. No row describes a real person.

The data has the properties that make binning difficult: informative missing values, special codes, a postcode with
hundreds of categories, an identifier, and a population that drifts in the second year.
"""

from pathlib import Path

import numpy as np
import pandas as pd

# The special codes of months_since_arrears.
NO_ARREARS_CODE = -9
UNKNOWN_ARREARS_CODE = -8

# The amount that each category adds to the log-odds of default.
EMPLOYMENT_EFFECTS = {"Full-time": -0.25, "Part-time": 0.2, "Contract": 0.45, "Self-employed": 0.35, "Retired": -0.4}
HOUSING_EFFECTS = {"Rent": 0.25, "Mortgage": -0.15, "Own": -0.4}


def make_loans(row_count=6000, seed=7):
    """Return `row_count` loan applications from two years. The values depend on the order of the random draws."""
    rng = np.random.default_rng(seed)
    day_offset = np.sort(rng.integers(0, 730, row_count))
    # 0 throughout the first year, then rising linearly to 1.
    drift = np.clip(day_offset / 365 - 1, 0, 1)

    age = np.clip(rng.gamma(7, 3.2, row_count) + 18 - 4 * drift, 18, 80).astype(int)
    income = np.round(rng.lognormal(10.5, 0.45, row_count), -2)
    bureau_score = np.clip(rng.normal(680, 55, row_count), 350, 850).astype(int)
    utilisation = np.round(np.clip(rng.beta(1.6, 2.6, row_count) + 0.18 * drift, 0, 1), 3)
    has_no_arrears = rng.random(row_count) < 0.62
    months_since_arrears = np.where(has_no_arrears, NO_ARREARS_CODE, rng.integers(0, 60, row_count))
    months_since_arrears[rng.random(row_count) < 0.04] = UNKNOWN_ARREARS_CODE
    employment = rng.choice(list(EMPLOYMENT_EFFECTS), row_count, p=[0.58, 0.13, 0.1, 0.12, 0.07])
    housing = rng.choice(list(HOUSING_EFFECTS), row_count, p=[0.42, 0.43, 0.15])
    is_income_missing = rng.random(row_count) < 0.07
    postcodes = rng.choice(rng.integers(1000, 99999, 300), row_count)

    arrears_effect = np.select(
        [months_since_arrears == NO_ARREARS_CODE, months_since_arrears == UNKNOWN_ARREARS_CODE],
        [-0.3, 0.5],
        default=0.9 - months_since_arrears / 55,
    )
    log_odds = (
        -2.35
        - 0.022 * (np.minimum(age, 55) - 38)
        + np.where(is_income_missing, 0.6, -0.6 * (np.log(income) - 10.5))
        - 0.0125 * (bureau_score - 680)
        + 1.9 * (utilisation - 0.42)
        + arrears_effect
        + pd.Series(employment).map(EMPLOYMENT_EFFECTS).to_numpy()
        + pd.Series(housing).map(HOUSING_EFFECTS).to_numpy()
    )
    is_default = rng.random(row_count) < 1 / (1 + np.exp(-log_odds))

    return pd.DataFrame(
        {
            "id": np.arange(100001, 100001 + row_count),
            "applied": pd.Timestamp("2024-01-01") + pd.to_timedelta(day_offset, unit="D"),
            "age": age,
            "income": pd.Series(income).mask(is_income_missing).astype("Int64"),
            "employment": employment,
            "housing": housing,
            "bureau_score": bureau_score,
            "utilisation": utilisation,
            "months_since_arrears": months_since_arrears,
            "postcode": [f"{postcode:05}" for postcode in postcodes],
            "status": np.where(is_default, "bad", "good"),
        }
    )


if __name__ == "__main__":
    make_loans().to_csv(Path(__file__).with_name("loans.csv"), index=False, lineterminator="\n")
