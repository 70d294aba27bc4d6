"""Synthetic loans whose risk depends on a combination of two inputs."""

import numpy as np
import pandas as pd


def make_interaction_frame(row_count=4000, seed=0, strength=2.5):
    """Return loans for which an ltv of 0.8 or more raises the log-odds by `strength`, but only in grades C and D."""
    rng = np.random.default_rng(seed)
    ltv = rng.uniform(0.3, 1.2, row_count).round(3)
    grade = rng.choice(list("ABCD"), row_count)
    age = rng.integers(20, 70, row_count)
    log_odds = -1.5 + (45 - age) / 20 + strength * ((ltv >= 0.8) & np.isin(grade, ["C", "D"]))
    return pd.DataFrame(
        {
            "ltv": np.where(rng.random(row_count) < 0.05, np.nan, ltv),
            "grade": grade,
            "age": age,
            "y": (rng.logistic(size=row_count) < log_odds).astype(int),
        }
    )


def list_pairs(model):
    return [feature for feature in model.spec.features if feature.axes]
