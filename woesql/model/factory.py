"""The functions that create a `Model`: by fitting bins, and by reading a model file."""

from typing import Any

from woesql.common.files import PathLike
from woesql.model.base import Names, normalize_names
from woesql.model.model import Model
from woesql.readers.locations import Data
from woesql.schema import model_file
from woesql.schema.rules import FitRules, RulesLike, TargetType, load_rules
lazy from woesql.training.bins import fit_bins
lazy from woesql.training.events import flag_inferred_event
lazy from woesql.training.holdout_split import resolve_holdout
lazy from woesql.training.target_options import TargetOptions


def fit(
    data: Data,
    target: object,
    event: object = None,
    *,
    features: Names = None,
    exclude: Names = (),
    weight: object = None,
    target_type: TargetType | None = None,
    trials: object = None,
    rules: RulesLike = None,
    holdout: Data = None,
    key: object = None,
    seed: int | None = None,
    **defaults: Any,
) -> Model:
    """Fit bins and their WoE values to the columns of `data`.

    Columns that are empty or constant, hold dates, look like identifiers or free text, or have only rare categories are
    skipped and listed in `Model.skipped`. Rows with a missing target are excluded. Unless `rules` overrides it, text
    matching ignores letter case, and sentinel codes such as -9 and 999 get special bins. If a column has 20 or more
    rare categories, their rows are counted in the `unseen` bin and their values are not stored.

    Args:
        data: The training rows.
        target: The name of the target column. It must have two classes, unless `target_type` or `trials` is given.
        event: The target value that marks an event, such as a loan default. It is optional for a 0/1 or boolean target,
            but if 1 is over 60% of the rows, `Model.scorecard` requires it.
        features: The columns to fit. None selects every column except the target, the weight, `trials` and `key`.
        exclude: The columns not to fit.
        weight: The name of a column of row weights.
        target_type: "binary" (the default), or "fraction" for a target from 0 to 1, such as loss given default.
        trials: The name of a column with the number of cases in each row, if the rows are already counts. The target
            is then the number of events among them.
        rules: Binning rules, as the path of a TOML file or a dict with the same structure.
        holdout: The rows on which to measure IV without fitting them. This is a share of the rows such as 0.3, a SQL
            condition that selects rows of `data`, or a second data set that shares no rows with `data`.
        key: The column of integers or text whose hash selects the rows, if `holdout` is a share. Rows with the same
            key are on the same side of the split, on every engine and in any row order.
        seed: A non-negative integer that selects another split. The default is 0.
        **defaults: Rules for all features, such as `max_bins=6`. They override the `[defaults]` table of `rules`.

    Returns:
        A model with bins and WoE values, but no points.

    Raises:
        InputError: The data cannot be read, a named column is absent, the target has unsuitable values, a rule is
            invalid, `holdout` overlaps `data`, or no column can be a feature.
        QueryError: The database rejected a query.

    Example:
        >>> import woesql
        >>> model = woesql.fit("loans.csv", target="status", event="bad", rules="rules.toml", exclude="postcode")
    """
    loaded_rules = load_rules(rules, defaults)
    fit_rules = loaded_rules.fit or FitRules()
    target_options = TargetOptions(
        target,
        event,
        weight=fit_rules.weight if weight is None else weight,
        weights_are=loaded_rules.defaults.weights_are,
        type=target_type or fit_rules.target_type or "binary",
        trials=fit_rules.trials if trials is None else trials,
    )
    holdout = resolve_holdout(holdout, key=key, seed=seed, stored=fit_rules.holdout)
    spec = fit_bins(
        data,
        target_options,
        features=None if features is None else normalize_names(features),
        exclude=normalize_names(exclude),
        rules=loaded_rules,
        holdout=fit_rules.holdout if holdout is None else holdout,
    )
    return Model(flag_inferred_event(spec) if event is None else spec)


def load(path: PathLike) -> Model:
    """Read a model file.

    Args:
        path: A file that `Model.save` or the command line wrote.

    Returns:
        The saved model.

    Raises:
        InputError: The file is unreadable, is not a valid model file, or has a newer format than this release reads.

    Example:
        >>> scorecard = woesql.load("card.json")
    """
    return Model(model_file.read_model(path))
