"""Row filters that are defined by a model."""

from woesql.datasets.base import Dataset
from woesql.schema.feature import Feature
from woesql.schema.model_spec import Target
from woesql.sql import statements


def filter_labelled(dataset: Dataset, target: Target) -> Dataset:
    """Return the rows that have a target value and a positive weight."""
    return dataset.filter_rows(lambda rows: statements.filter_labelled(rows.get_relation((), target.columns), target))


def filter_by_bin(dataset: Dataset, feature: Feature, bin_index: int) -> Dataset:
    return dataset.filter_rows(lambda rows: statements.filter_by_bin(rows.get_relation([feature]), feature, bin_index))
