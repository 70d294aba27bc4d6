"""Commands that apply a model to rows: transform and score."""

from typing import Annotated

import woesql
from woesql.cli.app import register_command
from woesql.cli.data_options import DataOptions
from woesql.cli.options import (
    DataArgument,
    KeepOption,
    ModelArgument,
    PointsOption,
    ReasonsOption,
    define_option,
    parse_list,
)
from woesql.cli.output import print_message

DestinationOption = Annotated[
    str, define_option("The .csv, .tsv or .parquet file to write or, with --db, the table to create.", "--output", "-o")
]
ReplaceOption = Annotated[bool, define_option("Replace the output table if it exists.", "--replace")]
AllowDriftOption = Annotated[
    bool, define_option("Proceed even if the rows differ greatly from the training data.", "--allow-drift")
]


@register_command("transform")
def transform_rows(
    model_path: ModelArgument,
    data: DataArgument,
    destination: DestinationOption,
    data_options: DataOptions,
    keep: KeepOption = None,
    labels: Annotated[bool, define_option("Write bin labels instead of WoE values.", "--labels")] = False,
    replace: ReplaceOption = False,
    allow_drift: AllowDriftOption = False,
) -> None:
    """Write the WoE of every feature for each row.

    Example: woesql transform model.json new.csv --keep id -o woe.csv
    """
    model = woesql.load(model_path)
    model.transform(
        data_options.resolve_location(data),
        keep=parse_list(keep),
        labels=labels,
        into=destination,
        replace=replace,
        allow_drift=allow_drift,
    )
    print_message(f"Wrote {destination}.")


@register_command("score")
def score_rows(
    model_path: ModelArgument,
    data: DataArgument,
    destination: DestinationOption,
    data_options: DataOptions,
    keep: KeepOption = None,
    reasons: ReasonsOption = 0,
    points: PointsOption = False,
    replace: ReplaceOption = False,
    allow_drift: AllowDriftOption = False,
) -> None:
    """Write the score and event probability of each row.

    Example: woesql score card.json new.csv --keep id --reasons 3 -o scores.csv
    """
    scorecard = woesql.load(model_path)
    scorecard.score(
        data_options.resolve_location(data),
        reasons=reasons,
        points=points,
        keep=parse_list(keep),
        into=destination,
        replace=replace,
        allow_drift=allow_drift,
    )
    print_message(f"Wrote {destination}.")
