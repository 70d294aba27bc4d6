"""The methods of `Model` that measure the decisions of a scorecard."""

from collections.abc import Iterable
from typing import Self

lazy import pandas as pd

from woesql.common.errors import InputError
from woesql.model.base import ModelBase
from woesql.readers.locations import Data
lazy from woesql.monitoring.cutoffs import evaluate_cutoffs, evaluate_swap_set
lazy from woesql.monitoring.fairness import evaluate_fairness, evaluate_proxies
lazy from woesql.monitoring.reasons import count_reasons


class StrategyMethods(ModelBase):
    def evaluate_cutoffs(
        self,
        data: Data,
        cutoffs: Iterable[float] | None = None,
        *,
        amount: object = None,
        target: object = None,
        event: object = None,
    ) -> pd.DataFrame:
        """Tabulate the approval rate and the risk of the approved rows at each cut-off.

        A row is approved if its score is at least the cut-off or, if the score rises with risk, at most the cut-off.

        Args:
            data: The applications. Rows without a label count in the approval rate, but not in the event rates.
            cutoffs: The scores to tabulate. None selects up to about 20 round scores.
            amount: The name of a column with each row's exposure.
            target: The name of the target column. None selects the model's.
            event: The target value that marks an event. None selects the model's.

        Returns:
            One row per cut-off, with the columns `cutoff`, `approved` (a row count), `approval_rate`, `event_rate` and
            `predicted_rate` (among the approved), `declined_event_rate` and `events_declined` (a share of all events).
            `amount` adds the `exposure`, `loss` (the amounts of the events), `loss_rate` and `expected_loss` of the
            approved rows.

        Raises:
            InputError: The model is not a scorecard, a cut-off is not a number, or the data lacks a column.
            QueryError: The database rejected a query.

        Example:
            >>> scorecard.evaluate_cutoffs("loans.csv", cutoffs=[540, 560])["cutoff"].tolist()
            [540.0, 560.0]
        """
        return evaluate_cutoffs(self.spec, data, cutoffs=cutoffs, amount=amount, target=target, event=event)

    def evaluate_swap_set(
        self,
        challenger: Self,
        data: Data,
        cutoff: float,
        *,
        challenger_cutoff: float | None = None,
        same_approval_rate: bool = False,
        amount: object = None,
        target: object = None,
        event: object = None,
    ) -> pd.DataFrame:
        """Count the decisions that change if `challenger` replaces this scorecard, the champion.

        Args:
            challenger: The scorecard to compare with this one.
            data: The applications, as in `evaluate_cutoffs`.
            cutoff: The champion's cut-off.
            challenger_cutoff: The challenger's cut-off. None selects `cutoff` if both scorecards have the same scale,
                and otherwise the cut-off that is nearest to the champion's approval rate.
            same_approval_rate: Whether to match the approval rate even if the scales are the same.
            amount: The name of a column with each row's exposure.
            target: The name of the target column. None selects the champion's.
            event: The target value that marks an event. None selects the champion's.

        Returns:
            The rows "both approve", "swap in" (only the challenger approves), "swap out" and "both decline", with the
            columns `group`, `count`, `share`, `events`, `event_rate`, `champion_cutoff` and `challenger_cutoff`.
            `amount` adds `exposure`, `loss` and `loss_rate`.

        Raises:
            InputError: A model is not a scorecard, a cut-off is not a number, or the data lacks a column.
            QueryError: The database rejected a query.

        Example:
            >>> challenger = model.scorecard("loans.csv", max_features=3)
            >>> int(scorecard.evaluate_swap_set(challenger, "loans.csv", cutoff=540)["count"].sum())
            6000
        """
        if not isinstance(challenger, ModelBase):
            raise InputError(f"challenger must be a Model, not {challenger!r:.60}. Read a file with woesql.load().")
        return evaluate_swap_set(
            self.spec,
            challenger.spec,
            data,
            cutoff=cutoff,
            challenger_cutoff=challenger_cutoff,
            same_approval_rate=same_approval_rate,
            amount=amount,
            target=target,
            event=event,
        )

    def evaluate_fairness(
        self,
        data: Data,
        group: object,
        cutoff: float,
        *,
        cuts: Iterable[float] | None = None,
        reference: object = None,
        target: object = None,
        event: object = None,
    ) -> pd.DataFrame:
        """Compare the approval rate and the calibration of each value of a protected column.

        The result is a set of figures, and makes no legal claim.

        Args:
            data: The applications, as in `evaluate_cutoffs`.
            group: The name of the protected column. Its missing values form a group of their own.
            cutoff: The riskiest score that is approved.
            cuts: Cuts that divide a numeric `group`, such as age, into ranges.
            reference: The group with which the others are compared. None selects the one with the highest approval
                rate, among those with at least 2% of the rows.
            target: The name of the target column. None selects the model's.
            event: The target value that marks an event. None selects the model's.

        Returns:
            One row per group, with the columns `group`, `count`, `mean_score`, `approval_rate`, `adverse_impact_ratio`
            (the approval rate divided by that of the reference), `approval_p_value` (of the difference),
            `non_events_declined` (a share of the group's non-events), and the `event_rate`, `predicted_rate`, Jeffreys
            `p_value` and `gini` of all of the group's labelled rows.

        Raises:
            InputError: The model is not a scorecard, the data lacks a column, or there are more than 200 groups.
            QueryError: The database rejected a query.

        Example:
            >>> groups = scorecard.evaluate_fairness("loans.csv", group="age", cuts=[25, 62], cutoff=540)
            >>> groups["group"].head(3).tolist()
            ['(-inf, 25)', '[25, 62)', '[62, inf)']
        """
        return evaluate_fairness(
            self.spec, data, group=group, cutoff=cutoff, cuts=cuts, reference=reference, target=target, event=event
        )

    def evaluate_proxies(self, data: Data, group: object, *, cuts: Iterable[float] | None = None) -> pd.DataFrame:
        """Measure how strongly each feature's bins are associated with a protected column.

        Args:
            data: The rows, which need no labels. Those in which `group` is missing are ignored.
            group: The name of the protected column.
            cuts: Cuts that divide a numeric `group` into ranges.

        Returns:
            One row per feature, strongest first, with the columns `feature`, `cramers_v` (from 0 for independence to 1)
            and `p_value`. A scorecard without segments adds `points_gap`, the largest difference between two groups'
            mean points, and `worst_group`, the one of them with the less favourable points.

        Raises:
            InputError: The data lacks a column, or `group` has fewer than 2 or more than 200 values.
            QueryError: The database rejected a query.

        Example:
            >>> scorecard.evaluate_proxies("loans.csv", group="housing")["feature"][0]
            'housing'
        """
        return evaluate_proxies(self.spec, data, group=group, cuts=cuts)

    def count_reasons(self, data: Data, reasons: int = 3, *, cutoff: float | None = None) -> pd.DataFrame:
        """Count how often `score` gives each reason.

        Args:
            data: The rows, which need no labels. They are weighted if they have the model's weight column.
            reasons: The number of reasons for each row.
            cutoff: If given, only the rows that this cut-off declines are counted.

        Returns:
            One row per reason, most frequent first, with the columns `reason`, `count` and `share` (of the rows that
            get it at any rank), and `share_1`, `share_2` and so on for each rank. Reason codes add `reason_code`.

        Raises:
            InputError: The model is not a scorecard, or the data lacks a column.
            QueryError: The database rejected a query.

        Example:
            >>> first_reasons = scorecard.count_reasons("loans.csv", cutoff=540)[["reason", "share_1"]]
        """
        return count_reasons(self.spec, data, reasons=reasons, cutoff=cutoff)
