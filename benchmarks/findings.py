"""How often `evaluate` raises a serious finding on synthetic data, for correct and for faulty scorecards."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

import woesql
from benchmarks.formatting import format_table

FAULTS = ("none", "double event rate", "collapsed feature")
_REPORT_COUNT = 10


@dataclass(frozen=True)
class Scenario:
    """A population, and the sizes of the samples that are drawn from it."""

    name: str
    training_rows: int
    review_rows: int
    feature_count: int = 5
    noise_count: int = 0
    period_count: int = 12
    intercept: float = -2.7
    non_event_sampling_rate: float = 1

    def draw_rows(self, rng, row_count, fault="none"):
        """Return labelled rows in which x0 is the strongest feature and the last `noise_count` have no effect."""
        values = rng.normal(size=(row_count, self.feature_count + self.noise_count))
        coefficients = np.linspace(0.7, 0.3, self.feature_count) * min(1, (5 / self.feature_count) ** 0.5)
        coefficients[0] = 0.7
        probability = special.expit(values[:, : self.feature_count] @ coefficients + self.intercept)
        if fault == "double event rate":
            probability *= 2
        frame = pd.DataFrame(values.round(2)).add_prefix("x")
        frame["y"] = (rng.random(row_count) < probability).astype(int)
        frame["period"] = rng.integers(self.period_count, size=row_count)
        if fault == "collapsed feature":
            frame["x0"] = rng.permutation(frame["x0"])
        if self.non_event_sampling_rate == 1:
            return frame
        frame["w"] = np.where(frame["y"], 1, 1 / self.non_event_sampling_rate) * rng.uniform(0.2, 1.8, row_count)
        return frame[(frame["y"] == 1) | (rng.random(row_count) < self.non_event_sampling_rate)]

    def fit_scorecard(self, rng, holdout_fault="none"):
        """Return a scorecard that stores the figures of a hold-out with half as many rows as the training data."""
        training = self.draw_rows(rng, self.training_rows).assign(held_out=0)
        holdout = self.draw_rows(rng, self.training_rows // 2, holdout_fault).assign(held_out=1)
        rows = pd.concat([training, holdout], ignore_index=True)
        features = [name for name in rows if name.startswith("x")]
        weight = "w" if "w" in rows else None
        return woesql.fit(rows, "y", features=features, weight=weight, holdout="held_out = 1").scorecard(rows)

    def has_serious_finding(self, rng, scorecard, fault="none"):
        return not scorecard.evaluate(self.draw_rows(rng, self.review_rows, fault), by="period").ok


SCENARIOS = (
    Scenario("Typical", 6_000, 3_000),
    Scenario("Small training data", 1_000, 50_000, noise_count=5),
    Scenario("Many features", 5_000, 20_000, feature_count=20, noise_count=10),
    Scenario("Many small periods", 6_000, 6_000, period_count=200),
    Scenario("Rare events, sampled", 60_000, 60_000, intercept=-5, non_event_sampling_rate=0.05),
)


def count_serious_reports(scenario, report_count):
    """Return the number of reports with a serious finding, for each of FAULTS. Each report has a new scorecard."""
    counts = dict.fromkeys(FAULTS, 0)
    for seed in range(report_count):
        rng = np.random.default_rng(seed)
        scorecard = scenario.fit_scorecard(rng)
        for fault in FAULTS:
            counts[fault] += scenario.has_serious_finding(rng, scorecard, fault)
    return counts


def run_section(context):
    report_count = 1 if context.is_smoke_test else _REPORT_COUNT
    rows = []
    for scenario in SCENARIOS[:1] if context.is_smoke_test else SCENARIOS:
        counts = count_serious_reports(scenario, report_count)
        sizes = [f"{scenario.training_rows:,}", f"{scenario.review_rows:,}", str(scenario.period_count)]
        rows.append([scenario.name, *sizes, *(f"{counts[fault]} of {report_count}" for fault in FAULTS)])
    header = [
        "Scenario",
        "Training rows",
        "Review rows",
        "Periods",
        "Correct",
        "Double event rate",
        "Collapsed feature",
    ]
    return format_table(header, rows)
