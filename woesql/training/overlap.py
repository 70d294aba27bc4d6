"""Detects a hold-out data set that shares rows with the training data.

Equal rows alone prove nothing, because independent samples of few distinct values have them too. The evidence is
rows that are equal far more often between the two data sets than within them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from woesql.common.errors import InputError
from woesql.datasets.arrow import ArrowDataset
from woesql.datasets.base import Dataset
from woesql.engines.column_types import DTYPE_BY_COLUMN_TYPE
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec, Target
from woesql.sql import aggregates
from woesql.training.profile import Profile
from woesql.training.refit import recount_bins

_MAX_COLUMN_COUNT = 50
_MAX_FETCHED_VALUES = 1_000_000
_MIN_SAMPLE_DISTINCT_ROWS = 1_000
_MIN_SHARED_INDEX_LABELS = 10
_MAX_FALSE_POSITIVE_RATE = 1e-6
_MAX_CHANCE_MATCHES = 0.01
"""A row is distinctive if fewer equal rows than this are expected from the frequencies of its values."""
_MIN_SHARED_AGGREGATE_SHARE = 0.9


class _ColumnPair(NamedTuple):
    """The stored names of one column in the two data sets."""

    training_name: str
    holdout_name: str
    kind: str
    """One of `number`, `text` and `date`."""


class _RowSample(NamedTuple):
    """Distinct rows, whose columns are named as in the training data, and the number of occurrences of each."""

    values: pd.DataFrame
    counts: pd.Series[int]


def check_no_overlap(training: Dataset, holdout: Dataset, features: Sequence[Feature], target: Target) -> None:
    """Raise InputError if `holdout` detectably has rows of `training`, by the columns that both have."""
    columns = _list_common_columns(training, holdout, features, target)
    # Rows that are compared only by their labels cannot be identified.
    if all(column.training_name in target.columns for column in columns):
        return
    evidence = _compare_by_index(training, holdout, columns) or _compare_by_content(training, holdout, columns, target)
    if evidence:
        raise InputError(
            f"holdout ({holdout.name}) overlaps the training data ({training.name}): {evidence}. Remove those rows "
            "from one of them, or give holdout= or --holdout a SQL condition, which excludes its rows from training."
        )


def check_not_binning_sample(spec: ModelSpec, holdout: Dataset, profile: Profile) -> None:
    """Raise InputError if `holdout` has exactly the stored counts, and so is the data that the bins were fitted on."""
    if profile.row_count != spec.features[0].totals.rows:
        return
    recounted_spec = recount_bins(spec, holdout, profile)
    if all(
        (bin.rows, bin.events) == (recounted_bin.rows, recounted_bin.events)
        for feature, recounted in zip(spec.features, recounted_spec.features, strict=True)
        for bin, recounted_bin in zip(feature.bins, recounted.bins, strict=True)
    ):
        raise InputError(
            f"holdout ({holdout.name}) overlaps the training data: it has exactly the counts that the bins were "
            "fitted on. Give holdout= or --holdout rows that were not used to fit the bins."
        )


def _list_common_columns(
    training: Dataset, holdout: Dataset, features: Sequence[Feature], target: Target
) -> list[_ColumnPair]:
    """Return the comparable columns: the target's first, and then non-features, since a key or a date is one."""
    feature_names = {feature.name for feature in features}
    columns = []
    for name in sorted(training.columns.types, key=lambda name: (name not in target.columns, name in feature_names)):
        if holdout.columns.has(name):
            holdout_name = holdout.columns.resolve(name)
            kind = _classify_column(training, name)
            if kind is not None and kind == _classify_column(holdout, holdout_name):
                columns.append(_ColumnPair(name, holdout_name, kind))
    return columns[:_MAX_COLUMN_COUNT]


def _classify_column(dataset: Dataset, name: str) -> str | None:
    column_type = dataset.columns.types.get(name)
    if name in dataset.columns.errors:
        return None
    if column_type in ("text", "date"):
        return column_type
    return "number" if column_type in DTYPE_BY_COLUMN_TYPE else None


def _compare_by_index(training: Dataset, holdout: Dataset, columns: Sequence[_ColumnPair]) -> str | None:
    """Return the evidence that two pandas frames are overlapping slices of one frame, or None."""
    training_frame = _get_indexed_frame(training)
    holdout_frame = _get_indexed_frame(holdout)
    if training_frame is None or holdout_frame is None or training_frame.index.nlevels != holdout_frame.index.nlevels:
        return None
    labels = training_frame.index.intersection(holdout_frame.index, sort=False)
    shared_columns = training_frame.columns.intersection(holdout_frame.columns, sort=False)
    if len(labels) < _MIN_SHARED_INDEX_LABELS or len(shared_columns) < len(columns):
        return None
    if all(training_frame[name].loc[labels].equals(holdout_frame[name].loc[labels]) for name in shared_columns):
        return f"{len(labels):,} rows have the same index label and the same values in both"
    return None


def _get_indexed_frame(dataset: Dataset) -> pd.DataFrame | None:
    """Return the caller's pandas frame, if its index identifies exactly the rows of `dataset`."""
    if not (isinstance(dataset, ArrowDataset) and isinstance(dataset.frame, pd.DataFrame)):
        return None
    return dataset.frame if len(dataset.frame) == len(dataset.table) and dataset.frame.index.is_unique else None


def _compare_by_content(
    training: Dataset, holdout: Dataset, columns: Sequence[_ColumnPair], target: Target
) -> str | None:
    """Return the evidence of shared rows in a bounded sample of each data set, or None."""
    training_row_count = _count_rows(training)
    holdout_row_count = _count_rows(holdout)
    max_row_count = _MAX_FETCHED_VALUES // len(columns)
    sampling_rate = min(1, max_row_count / 2 / max(training_row_count, holdout_row_count, 1))
    training_names = [column.training_name for column in columns]
    training_sample = _fetch_sample(training, training_names, columns, sampling_rate)
    if sampling_rate < 1 and len(training_sample.values) < _MIN_SAMPLE_DISTINCT_ROWS:
        # There are few distinct rows, so a sample may miss all of them, and counting all of them is cheap.
        sampling_rate = 1
        training_sample = _fetch_sample(training, training_names, columns, sampling_rate)
    holdout_sample = _fetch_sample(holdout, [column.holdout_name for column in columns], columns, sampling_rate)

    rows = pd.concat([training_sample.values, holdout_sample.values], ignore_index=True)
    is_training = np.arange(len(rows)) < len(training_sample.values)
    counts = np.concatenate([training_sample.counts, holdout_sample.counts])
    codes = pd.DataFrame({name: pd.factorize(rows[name], use_na_sentinel=False)[0] for name in rows})
    occurrences = pd.DataFrame({"training": counts * is_training, "holdout": counts * ~is_training})
    occurrences = occurrences[_is_labelled(rows, target)]
    occurrences = occurrences.groupby([codes[name] for name in codes]).sum()
    if len(occurrences) < 2:
        return None
    if occurrences["training"].equals(occurrences["holdout"]):
        return "they have the same rows"
    shared_row_count = _count_shared_rows(occurrences, is_aggregated=target.weights_are == "frequencies")
    return f"at least {shared_row_count:,} rows are in both" if shared_row_count else None


def _count_rows(dataset: Dataset) -> int:
    [(row_count,)] = dataset.engine.fetch_rows(aggregates.build_distinct_rows_query(dataset.get_relation(), []))
    return int(row_count)


def _fetch_sample(
    dataset: Dataset, names: Sequence[str], columns: Sequence[_ColumnPair], sampling_rate: float
) -> _RowSample:
    dtypes = [DTYPE_BY_COLUMN_TYPE.get(dataset.columns.types[name]) for name in names]
    sql = aggregates.build_distinct_rows_query(
        dataset.select_columns(names).get_relation((), names),
        list(zip(names, dtypes, strict=True)),
        hash_columns=[name for name, dtype in zip(names[1:], dtypes[1:], strict=True) if dtype == "number"],
        sampling_rate=sampling_rate,
        max_row_count=_MAX_FETCHED_VALUES // len(columns),
    )
    frame = dataset.engine.fetch_frame(sql)
    values = {
        column.training_name: _normalize_values(frame.iloc[:, index], column.kind)
        for index, column in enumerate(columns, start=1)
    }
    return _RowSample(pd.DataFrame(values), frame.iloc[:, 0].astype("int64"))


def _normalize_values(values: pd.Series[Any], kind: str) -> pd.Series[Any]:
    """Return `values` in a form that is equal in a copy of the data in another format or engine."""
    if kind == "date":
        return pd.to_datetime(values, errors="coerce", utc=True, format="mixed").dt.as_unit("s")
    if kind == "text":
        return values.astype(object).where(values != "").astype("string")
    numbers = values.astype(float)
    # A copy may store fewer digits, but an integer may be a key that needs all of them.
    with np.errstate(over="ignore"):
        return numbers.where(numbers == np.floor(numbers), numbers.astype(np.float32).astype(float))


def _is_labelled(rows: pd.DataFrame, target: Target) -> pd.Series[bool]:
    is_labelled = pd.Series(True, index=rows.index)
    if target.column in rows:
        is_labelled &= rows[target.column].notna()
    for column in (target.weight, target.trials):
        if column in rows:
            is_labelled &= rows[column] > 0
    return is_labelled


def _count_shared_rows(occurrences: pd.DataFrame, *, is_aggregated: bool) -> int:
    """Return the number of distinctive rows that occur once in each data set, or 0 if chance can explain them.

    `occurrences` has the count in each data set of each distinct row, and its index holds the row's value codes.
    """
    totals = occurrences["training"] + occurrences["holdout"]
    is_pair = totals == 2
    is_distinctive_pair = is_pair & (_estimate_chance_matches(totals) < _MAX_CHANCE_MATCHES)
    shared_count = int((is_distinctive_pair & (occurrences["training"] == 1)).sum())
    # An aggregated table has each row once by construction, so independent ones also have an excess of shared rows.
    min_shared_count = _MIN_SHARED_AGGREGATE_SHARE * occurrences.sum().min() if is_aggregated else 1
    if not shared_count or shared_count < min_shared_count:
        return 0
    # If the data sets are independent, each row of a pair is in the hold-out with this probability.
    holdout_share = occurrences["holdout"].sum() / totals.sum()
    split_probability = 2 * holdout_share * (1 - holdout_share)
    p_value = bdtrc(shared_count - 1, int(is_distinctive_pair.sum()), split_probability)
    return shared_count if p_value < _MAX_FALSE_POSITIVE_RATE else 0


def _estimate_chance_matches(totals: pd.Series[int]) -> pd.Series[float]:
    """Return the expected number of further copies of each row that occurs twice, if columns were independent."""
    row_count = totals.sum()
    expected_counts = pd.Series(float(row_count), index=totals.index)
    for level in range(totals.index.nlevels):
        expected_counts *= (totals.groupby(level=level).transform("sum") - 2).clip(lower=0) / row_count
    return expected_counts
