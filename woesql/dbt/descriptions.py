"""The descriptions of the generated dbt models and their columns, which dbt's documentation site shows."""

from woesql.metrics.psi import PSI_ERROR, PSI_WARNING
from woesql.reporting.display import format_feature_title
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec

PASSTHROUGH_DESCRIPTION = "Passed through from the input."
BASE_POINTS_DESCRIPTION = "The points that every row gets."
SEED_DESCRIPTION = "Each bin of the model, with its training counts and WoE."

_DESCRIPTION_BY_MODEL_KIND = frozendict(
    woe="The Weight of Evidence of each feature, for each input row.",
    bins="The bin label of each feature, for each input row. Join it to the bin table on feature and bin.",
    score="The score, reasons and points of each input row.",
    iv="The counts, WoE and IV of each bin, recomputed from the labelled rows, with the WoE stored in the model.",
    psi="The Population Stability Index of each feature, measured against the training data.",
    performance="The discrimination and calibration of the score on the labelled rows of each period.",
)
_DESCRIPTION_BY_COLUMN = frozendict(
    score="The sum of the points.",
    probability="The predicted probability of the event, derived from the score.",
    segment="The segment whose scorecard scored the row.",
    band="The band that contains the score.",
    period="The value of the grouping column, or the first day of the period.",
    feature="The name of the feature.",
    bin="The label of the bin.",
    count="The number of rows.",
    events="The number of events, weighted if the model has weights.",
    non_events="The number of non-events, weighted if the model has weights.",
    event_rate="Events as a share of the rows.",
    woe="The bin's WoE, computed from these rows.",
    model_woe="The bin's WoE, as stored in the model.",
    iv="The bin's contribution to the feature's Information Value.",
    feature_iv="The feature's Information Value, computed from these rows.",
    strength="The rating of feature_iv, from useless to very strong.",
    psi=f"The Population Stability Index. Up to {PSI_WARNING} is stable, and above {PSI_ERROR} is shifted.",
    critical_value="The PSI that sampling error alone exceeds 5% of the time, at these sample sizes.",
    predicted_rate="The mean predicted probability of the event.",
    auc="The area under the ROC curve.",
    gini="The Gini coefficient, 2 * auc - 1.",
    ks="The Kolmogorov-Smirnov statistic.",
    model_hash="The hash of the woesql model that computed the row.",
    status="The rating of psi: stable, watch or shifted.",
)


def describe_model(spec: ModelSpec, kind: str) -> str:
    description = _DESCRIPTION_BY_MODEL_KIND[kind]
    if kind == "score":
        risk = "higher" if spec.require_scorecard().scale.rises_with_risk else "lower"
        return f"{description} A higher score means a {risk} risk."
    return f"{description} {spec.woe_formula}." if kind in ("woe", "iv") else description


def describe_standard_column(column: str) -> str:
    """Return the description of a column that does not belong to one feature."""
    name, _, rank = column.rpartition("_")
    if name == "reason":
        return f"The reason with rank {rank} by points lost, or NULL."
    if name == "reason_code":
        return f"The code of reason_{rank}."
    return _DESCRIPTION_BY_COLUMN[column]


def describe_feature_column(spec: ModelSpec, feature: Feature, output: str) -> str:
    """Return the description of the column whose `output` is woe, bin or points. The seed lists the bins."""
    if output == "points" and spec.segments:
        return f"The points for {_escape_markdown(feature.name)} in the scorecard of the row's segment."
    return _escape_markdown(format_feature_title(spec, feature))


def _escape_markdown(text: str) -> str:
    """Return `text` on one line with HTML and links escaped, because dbt renders descriptions as Markdown."""
    return " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace("](", "]\\(")
