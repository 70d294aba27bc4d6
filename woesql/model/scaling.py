"""The methods of `Model` that change a scorecard's scale, bands or reasons without fitting it again."""

from typing import Self

from woesql.common.errors import InputError
from woesql.model.base import ModelBase
from woesql.readers.locations import Data
from woesql.schema.master_scale import MasterScaleLike, parse_bands_or_master_scale
from woesql.schema.scorecard import BandsLike
lazy from woesql.training.calibration import calibrate_scorecard
lazy from woesql.training.reason_baselines import BaselineOptions, measure_baselines
lazy from woesql.training.scaling import assign_bands, declare_scale


class ScalingMethods(ModelBase):
    def calibrate(self, event_rate: float, *, sample_event_rate: float | None = None) -> Self:
        """Correct the intercept for a population whose event rate differs from that of the training rows.

        Every score moves by the same number of points, so the ranking and the reasons do not change. If the scorecard
        was scaled with `score_range`, the scores stay and their probabilities change. The model records the correction,
        which replaces any earlier one.

        Args:
            event_rate: The event rate before oversampling, or a long-run rate. It is between 0 and 1.
            sample_event_rate: The event rate that the scorecard predicts now. None selects that of its training rows.

        Returns:
            A new scorecard.

        Raises:
            InputError: A rate is not between 0 and 1, or the model lacks points, a scale or `sample_event_rate`.

        Example:
            >>> calibrated = scorecard.calibrate(event_rate=0.05)
            >>> bool(calibrated.score("loans.csv")["score"].mean() > scorecard.score("loans.csv")["score"].mean())
            True
        """
        return type(self)(calibrate_scorecard(self.spec, event_rate, sample_event_rate))

    def set_scale(
        self,
        pdo: float | None = None,
        base_score: float | None = None,
        base_odds: float | None = None,
        *,
        rises_with_risk: bool | None = None,
    ) -> Self:
        """Declare what the points of an imported scorecard mean, so that it has probabilities. No points change.

        Args:
            pdo: The number of points that doubles the odds.
            base_score: The score at which the odds are `base_odds`.
            base_odds: The odds at `base_score`, as non-events per event.
            rises_with_risk: Whether a higher score means a higher risk. None keeps the current direction.

        Returns:
            A new scorecard.

        Raises:
            InputError: The model is not a scorecard with points alone, or it has no scale and only some of `pdo`,
                `base_score` and `base_odds` are given.

        Example:
            >>> import pandas as pd
            >>> table = pd.DataFrame({"feature": "age", "bin": ["(-inf, 30)", "[30, inf)"], "points": [580, 600]})
            >>> imported = woesql.from_table(table).set_scale(pdo=20, base_score=600, base_odds=50)
            >>> imported.score(pd.DataFrame({"age": [40]}))["probability"].round(4).tolist()
            [0.0196]
        """
        arguments = {"pdo": pdo, "base_score": base_score, "base_odds": base_odds, "rises_with_risk": rises_with_risk}
        changes = {name: value for name, value in arguments.items() if value is not None}
        if not changes:
            raise InputError("set_scale needs pdo, base_score and base_odds, or rises_with_risk.")
        return type(self)(declare_scale(self.spec, changes))

    def set_bands(self, bands: BandsLike = None, *, master_scale: MasterScaleLike = None) -> Self:
        """Replace the scorecard's bands. With no argument, remove them.

        Args:
            bands: A list of cuts, or each band's name and lowest score.
            master_scale: A list of probabilities, or each band's name and highest probability.

        Returns:
            A new scorecard, whose scores have a `band` column.

        Raises:
            InputError: The model is not a scorecard, both arguments are given, or the bounds are invalid.

        Example:
            >>> graded = scorecard.set_bands(master_scale={"A": 0.05, "B": 0.15, "C": 1})
            >>> sorted(set(graded.score("loans.csv")["band"]))
            ['A', 'B', 'C']
        """
        return type(self)(assign_bands(self.spec, parse_bands_or_master_scale(bands, master_scale)))

    def set_reason_baseline(
        self, reason_baseline: str, data: Data = None, *, reason_cutoff: float | None = None
    ) -> Self:
        """Change the points from which reasons are measured. No score changes.

        Args:
            reason_baseline: `mean`, `best` or `cutoff`, as in `scorecard`.
            data: The labelled rows whose points are averaged. `best` needs none, and `mean` defaults to the
                scorecard's own counts.
            reason_cutoff: The cut-off score for the baseline `cutoff`.

        Returns:
            A new scorecard.

        Raises:
            InputError: The model is not a scorecard, an option is invalid, or the baseline needs `data`.
            QueryError: The database rejected a query.

        Example:
            >>> strict = scorecard.set_reason_baseline("cutoff", "loans.csv", reason_cutoff=540)
        """
        return type(self)(measure_baselines(self.spec, BaselineOptions(reason_baseline, reason_cutoff), data))
