"""The aggregate queries of validation and strategy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.sql.inputs import InputsCte, Period, TargetEncoding
from woesql.sql.render import Relation, render_template
from woesql.sql.scoring import ScoreOptions, ScorePlan


class SumsQuery(NamedTuple):
    sql: str
    column_names: list[str]
    """The names of the columns that follow the period, which is 0 if the rows are not grouped."""


class Decision(NamedTuple):
    """A scorecard, and the riskiest score that it approves."""

    spec: ModelSpec
    cutoff: float


@dataclass(frozen=True)
class RowEncoding:
    """How to read the weight of each row and, if the rows have labels, its label."""

    target_encoding: TargetEncoding | None = None
    weight_columns: tuple[str, ...] = ()
    """The columns whose product weights rows without labels. A `target_encoding` has its own weight."""
    has_sampling_weights: bool = False

    @property
    def columns(self) -> Sequence[str]:
        return self.target_encoding.target.columns if self.target_encoding else self.weight_columns

    @property
    def is_weighted(self) -> bool:
        return self.target_encoding.target.is_weighted if self.target_encoding else bool(self.weight_columns)

    @property
    def sum_names(self) -> list[str]:
        """The columns of `select_sums`. Those that start with "all" include the unlabelled rows."""
        names = ["all_rows"]
        if self.is_weighted:
            names.append("all_weight")
        if self.has_sampling_weights:
            names.append("all_squares")
        if self.target_encoding:
            names += ["rows", "events", "non_events"]
            if self.has_sampling_weights:
                names += ["event_squares", "non_event_squares"]
        return names

    def create_inputs(self, relation: Relation, features: Sequence[Feature], period: Period | None) -> InputsCte:
        return InputsCte(
            relation, features, target_encoding=self.target_encoding, period=period, weight_columns=self.weight_columns
        )


def build_bin_sums_query(
    relation: Relation,
    features: Sequence[Feature],
    encoding: RowEncoding,
    period: Period | None,
    *,
    scorecard_spec: ModelSpec | None,
    score_feature: Feature | None,
) -> SumsQuery:
    """Return a query for the sums of each bin of `features`.

    `scorecard_spec` computes the score, which `score_feature` bins and from which the expected events follow.
    """
    plan = ScorePlan(scorecard_spec, ScoreOptions()) if scorecard_spec else None
    has_probability = bool(plan and plan.scale.has_odds and encoding.target_encoding)
    scoring_features = scorecard_spec.all_features if scorecard_spec else []
    sql = render_template(
        "monitoring/bin_sums",
        relation,
        inputs=encoding.create_inputs(relation, [*features, *scoring_features], period),
        encoding=encoding,
        features=features,
        plan=plan,
        score_feature=score_feature,
        has_probability=has_probability,
    )
    column_names = ["bin_id", *encoding.sum_names]
    if has_probability:
        column_names.append("expected_events")
        if encoding.has_sampling_weights:
            column_names.append("probability_squares")
    return SumsQuery(sql, column_names)


def build_score_sums_query(
    relation: Relation,
    spec: ModelSpec,
    encoding: RowEncoding,
    period: Period | None,
    *,
    sign: int,
    cell_decimals: int,
    amount_feature: Feature | None,
    champion: Decision | None,
) -> SumsQuery:
    """Return a query for the sums of each value of `sign` times the score, rounded down to `cell_decimals`.

    `amount_feature` reads the amount that is summed as exposure. The decision of `champion` is a second key.
    """
    plan = ScorePlan(spec, ScoreOptions())
    features = spec.all_features
    column_names = ["score", *encoding.sum_names]
    if champion:
        features += champion.spec.all_features
        column_names.insert(0, "champion_approves")
    if amount_feature:
        features.append(amount_feature)
        column_names += ["amount_rows", "exposure"]
        if encoding.target_encoding:
            column_names += ["loss", "repaid"]
    sql = render_template(
        "monitoring/score_sums",
        relation,
        inputs=encoding.create_inputs(relation, features, period),
        encoding=encoding,
        plan=plan,
        sign=sign,
        cells_per_point=10 ** min(plan.scale.decimals, cell_decimals),
        amount_feature=amount_feature,
        champion_plan=ScorePlan(champion.spec, ScoreOptions()) if champion else None,
        champion_cutoff=champion.cutoff if champion else None,
    )
    return SumsQuery(sql, column_names)


def build_reason_sums_query(
    relation: Relation, spec: ModelSpec, encoding: RowEncoding, *, reason_count: int, cutoff: float | None
) -> str:
    """Return a query with the columns: rank, reason or NULL, row count and weight."""
    return render_template(
        "monitoring/reason_sums",
        relation,
        spec=spec,
        inputs=encoding.create_inputs(relation, spec.all_features, None),
        plan=ScorePlan(spec, ScoreOptions(reasons=reason_count), is_readable=False),
        describe_bin=None,
        encoding=encoding,
        cutoff=cutoff,
    )
