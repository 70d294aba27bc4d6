"""Fetches the histograms of a model's features once, so that they can be binned repeatedly with no further query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from woesql.binning.features import bin_column
from woesql.binning.histogram import Histogram
from woesql.binning.inputs import ColumnSpec, TargetContext
from woesql.binning.numeric import list_prebin_cuts
from woesql.datasets.base import Dataset
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FeatureRules, Rules
from woesql.training.columns import create_column_spec, resolve_column_rules
from woesql.training.derived import add_derived_columns
from woesql.training.histograms import ColumnHistogram, count_columns, detect_boolean_column
from woesql.training.profile import compute_profile
from woesql.training.refit import resolve_target_options


@dataclass(frozen=True)
class FeatureHistogram:
    """The histogram of one input. Its methods run no query."""

    counted: ColumnHistogram
    target: TargetContext
    model_rules: Rules

    @property
    def column(self) -> ColumnSpec:
        return self.counted.column

    @property
    def histogram(self) -> Histogram:
        return self.counted.histogram

    def bin_with_rules(self, rules: FeatureRules) -> Feature:
        """Return the feature that `fit` gives with `rules` and the model's defaults.

        A cell is never split. So `rules` must have the `special` and `closed` rules that the histogram was counted by,
        each explicit cut must fall between two cells, and the method "uniform" needs a histogram of its own.
        """
        name = self.column.name
        merged_rules = resolve_column_rules(name, self.column.dtype, self.model_rules.replace(features={name: rules}))
        column = replace(self.column, rules=merged_rules)
        if column.detects_sentinels and self.counted.sentinel_codes:
            column = replace(column, rules=merged_rules.replace(special=self.counted.sentinel_codes))
        return bin_column(self.histogram, column, self.target, histogram_cuts=self.counted.spec.cuts).feature

    def list_prebin_cuts(self) -> list[float]:
        """Return round cuts that divide a numeric input into pre-bins, each of which falls between two cells."""
        return list_prebin_cuts(self.histogram, self.column, self.target)


def fetch_histograms(
    spec: ModelSpec, dataset: Dataset, rules_by_name: Mapping[str, FeatureRules]
) -> dict[str, FeatureHistogram]:
    """Count each named column or derived feature by its rules, for the target of `spec`, as `fit` does.

    A numeric input gets one cell for each range if its rules have `cuts`, and fine cells otherwise.
    """
    target_options = resolve_target_options(dataset, spec)
    feature_by_name = {feature.name: feature for feature in spec.features}
    dataset = add_derived_columns(dataset, target_options, spec.rules.replace(features=rules_by_name), spec.features)
    columns = []
    for name, rules in rules_by_name.items():
        stored_name = dataset.columns.resolve(name)
        column = create_column_spec(dataset, stored_name, spec.rules.replace(features={stored_name: rules}))
        columns.append(replace(column, previous_feature=feature_by_name.get(name)))

    def count_batch(batch_dataset: Dataset, batch: Sequence[ColumnSpec]) -> list[FeatureHistogram]:
        profile = compute_profile(batch_dataset, target_options, [column.name for column in batch if column.is_numeric])
        target = profile.create_target_context(spec.sign)
        typed_columns = [detect_boolean_column(column, batch_dataset, profile) for column in batch]
        counted_columns = count_columns(batch_dataset, profile, typed_columns)
        return [FeatureHistogram(counted, target, spec.rules) for counted in counted_columns]

    histograms = [histogram for batch in dataset.map_batches(columns, count_batch) for histogram in batch]
    return dict(zip(rules_by_name, histograms, strict=True))
