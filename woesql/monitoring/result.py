"""The result of `Model.evaluate`."""

import math
from dataclasses import dataclass, field

import pandas as pd

from woesql.common.escaping import escape_control_characters, escape_unprintable
from woesql.metrics import tables
from woesql.metrics.calibration import HosmerLemeshow
from woesql.metrics.delong import AucEstimate
from woesql.monitoring.findings import Finding, format_p_value
from woesql.schema.scorecard import Performance

CALIBRATION_COLUMNS = ["score", "count", "event_rate", "predicted_rate", "lower", "upper", "p_value"]

_PRINTED_DECIMALS = 4


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The performance of a model on labelled rows, as returned by `Model.evaluate`.

    A figure of the score is NaN, and a table of it is empty, if the model is not a scorecard. A figure that needs
    probabilities is NaN if the scorecard has no scale. Every interval is at 95%.

    Attributes:
        rows: The number of labelled rows.
        findings: A data frame of the problems that were found, including those on the stored hold-out, with the serious
            ones first. Its columns are `severity` ("serious" or "warning"), `check`, `sample`, `feature`, `figure`,
            `threshold`, `p_value` and `message`.
        finding_records: The rows of `findings` as named tuples.
        ok: Whether no finding is serious.
        gini: The Gini coefficient of the score, `2 * auc - 1`.
        gini_interval: The lower and upper bound of `gini`, by DeLong's method.
        training_gini: The Gini coefficient on the training rows.
        gini_p_value: The one-sided p-value of the fall from `training_gini` to `gini`.
        auc: The area under the ROC curve of the score.
        auc_variance: DeLong's estimate of the sampling variance of `auc`.
        auc_interval: The lower and upper bound of `auc`.
        ks: The Kolmogorov-Smirnov statistic of the score.
        event_rate: The observed event rate.
        predicted_rate: The mean predicted probability.
        p_value: The p-value of the Jeffreys test on all rows. It is small if `predicted_rate` is too low.
        brier_score: The mean squared difference between the label and the probability.
        hosmer_lemeshow: The `statistic`, `degrees_of_freedom` and `p_value` of the test on the rows of `calibration`.
        gains: A data frame with one row for each score range, from the lowest score to the highest. Its columns are
            `score`, `count`, `events`, `event_rate`, `predicted_rate`, `lift`, `rows_so_far` and `events_so_far`;
            the last two are cumulative shares. The ranges are the deciles of the training scores.
        calibration: The columns `score`, `count`, `event_rate` and `predicted_rate` of `gains`, the Jeffreys interval
            of the event rate (`lower` and `upper`), and the `p_value` of the Jeffreys test.
        bands: A data frame with the columns of `gains` and `calibration`, with one row for each of the scorecard's
            bands and its name in `band`. It is None if the model has no bands.
        features: A data frame with one row for each feature, by descending IV. Its columns are `feature`, `iv`,
            `training_iv`, `gini` and `training_gini`.
        bins: A data frame with one row for each bin. Its columns are `feature`, `bin`, `count`, `events`,
            `expected_events`, `event_rate`, `predicted_rate`, `p_value` (Jeffreys), `training_woe`, `woe`, `woe_lower`,
            `woe_upper` and `reversed`. A bin is reversed if its WoE has significantly changed its sign, or its order
            relative to the previous range. It is None for the stored hold-out of a format 1 model.
        periods: A data frame with one row for each period and feature, in which the score counts as a feature.
            Its columns are `period`, `feature`, `count`, `event_rate`, `iv` and `gini`, and the rows of the score also
            have `predicted_rate` and `p_value`. It is None unless `by` or `date` was given.
        period_bins: A data frame like `bins` for each `period`. It is None unless `by` or `date` was given.
        drift: The result of `Model.psi` on all rows. It is None without data or without training counts.
        holdout: The evaluation of the hold-out figures that the model stores, or None if it has none.
        performance: The statistics from which `auc`, `ks` and `gains` are read, including the ROC curve.
            It is None if the model is not a scorecard.
    """

    rows: int
    features: pd.DataFrame
    bins: pd.DataFrame | None
    finding_records: tuple[Finding, ...]
    performance: Performance | None = None
    auc_variance: float = math.nan
    training_gini: float = math.nan
    gini_p_value: float = math.nan
    event_rate: float = math.nan
    predicted_rate: float = math.nan
    p_value: float = math.nan
    brier_score: float = math.nan
    hosmer_lemeshow: HosmerLemeshow = field(default_factory=HosmerLemeshow)
    calibration: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=CALIBRATION_COLUMNS))
    bands: pd.DataFrame | None = None
    periods: pd.DataFrame | None = None
    period_bins: pd.DataFrame | None = None
    drift: pd.DataFrame | None = None
    holdout: Evaluation | None = None

    @property
    def findings(self) -> pd.DataFrame:
        """The problems that were found, with the serious ones first."""
        rows = [finding._asdict() | {"check": finding.check.title} for finding in self.finding_records]
        return pd.DataFrame(rows, columns=list(Finding._fields))

    @property
    def ok(self) -> bool:
        """Whether no finding is serious."""
        return all(finding.severity != "serious" for finding in self.finding_records)

    @property
    def auc(self) -> float:
        """The area under the ROC curve of the score, or NaN if the model is not a scorecard."""
        return self.performance.auc if self.performance else math.nan

    @property
    def auc_interval(self) -> tuple[float, float]:
        """The 95% interval of `auc`."""
        return AucEstimate(self.auc, self.auc_variance).interval

    @property
    def gini(self) -> float:
        """The Gini coefficient of the score, or NaN if the model is not a scorecard."""
        return 2 * self.auc - 1

    @property
    def gini_interval(self) -> tuple[float, float]:
        """The 95% interval of `gini`."""
        lower, upper = self.auc_interval
        return 2 * lower - 1, 2 * upper - 1

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic of the score, or NaN if the model is not a scorecard."""
        return self.performance.ks if self.performance else math.nan

    @property
    def gains(self) -> pd.DataFrame:
        """The counts, event rates and lift of each score range, from the lowest score to the highest."""
        return pd.DataFrame(tables.build_gains_table(self.performance) if self.performance else [])

    @property
    def headline(self) -> str:
        """A one-line summary of the ranking metrics and the row count."""
        row_count = f"{self.rows:,} labelled rows"
        if self.performance is None:
            return row_count
        return f"Gini {self.gini:.4f}, AUC {self.auc:.4f}, KS {self.ks:.4f} on {row_count}"

    def describe(self) -> str:
        """Return the headline, the overall tests and the findings as lines of text."""
        lines = [f"{self.headline}."]
        if not math.isnan(self.auc_variance):
            lower, upper = self.gini_interval
            lines.append(f"The 95% interval of Gini is {lower:.4f} to {upper:.4f}.")
        if not math.isnan(self.gini_p_value):
            lines[-1] += f" In training it was {self.training_gini:.4f}"
            lines[-1] += f" ({format_p_value(self.gini_p_value)} for a fall)."
        if not math.isnan(self.p_value):
            jeffreys = format_p_value(self.p_value)
            hosmer_lemeshow = format_p_value(self.hosmer_lemeshow.p_value)
            lines.append(
                f"The event rate is {self.event_rate:.2%}, against {self.predicted_rate:.2%} predicted "
                f"(Jeffreys {jeffreys}, Hosmer-Lemeshow {hosmer_lemeshow})."
            )
        if not math.isnan(self.brier_score):
            lines[-1] += f" The Brier score is {self.brier_score:.4f}."
        findings = [f"{finding.severity.capitalize()}: {finding.message}" for finding in self.finding_records]
        return "\n".join([*lines, "", *map(escape_unprintable, findings or ["No findings."])])

    def __repr__(self) -> str:
        sections = [self.describe()]
        for frame in (self.gains, self.bands, self.features, self.periods):
            if frame is not None and not frame.empty:
                sections.append(frame.round(_PRINTED_DECIMALS).to_string(index=False))
        return escape_control_characters("\n\n".join(sections))
