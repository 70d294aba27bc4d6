"""Fetches the counts that edits are computed from. This is the only module of the editor that counts rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from woesql.binning.editing import EditableFeature
from woesql.binning.overlaps import find_overlapping_bins
from woesql.common import limits
from woesql.common.errors import logger
from woesql.common.text import format_list
from woesql.datasets.counts import count_bins
from woesql.editor.prebins import create_category_prebins, sum_prebins
from woesql.metrics.woe import WoeConvention, get_convention
from woesql.readers.locations import Data
from woesql.schema.base import Value
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FeatureRules
from woesql.training.column_histograms import FeatureHistogram, fetch_histograms
from woesql.training.editing import (
    WEIGHT_TOLERANCE,
    Samples,
    bin_edited_feature,
    check_training_rows,
    open_samples,
    remove_cuts,
)
from woesql.training.refit import profile_target

type _Request = tuple[Feature, FeatureRules]
"""A feature, and rules whose cuts and special codes the counts must be able to answer."""
type _CacheKey = tuple[str, frozenset[Value]]


@dataclass(frozen=True)
class FeatureCounts:
    """Everything that the editor knows about the rows of one feature. A pair has no histograms."""

    prebins: Feature
    holdout_prebins: Feature | None
    fine_histogram: FeatureHistogram | None
    """The cells that `fit` searches, from which the p-value comes."""
    grid_histogram: FeatureHistogram | None
    """One cell for each pre-bin of a numeric feature, or for each category."""

    def bin_with_rules(self, rules: FeatureRules) -> Feature:
        assert self.fine_histogram and self.grid_histogram, "a pair cannot be binned by rules"
        return bin_edited_feature(self.grid_histogram, self.fine_histogram, rules)

    def count_holdout(self, feature: Feature, convention: WoeConvention) -> Feature | None:
        """Return `feature` with the counts and WoE of the hold-out, or None if there is no hold-out."""
        return None if self.holdout_prebins is None else sum_prebins(self.holdout_prebins, feature, convention)


class CountCache:
    """Holds the counts of each feature, and queries the data only for an edit that they cannot answer.

    The data is opened for each fetch, so that an idle editor holds no connection or lock.
    """

    def __init__(self, spec: ModelSpec, data: Data, holdout: Data) -> None:
        self._spec = spec
        self._data = data
        self._holdout = holdout
        self._counts: dict[_CacheKey, FeatureCounts] = {}

    def preload_counts(self, editables: Sequence[EditableFeature], samples: Samples) -> None:
        self._fetch_counts([(editable.feature, editable.explicit_rules) for editable in editables], samples)
        if names := [editable.feature.name for editable in editables if self._has_other_counts(editable)]:
            logger.warning(
                f"{samples.name} does not give the model's counts for {format_list(names)}, so an edit will change "
                "them. Check that it is the training data, and that it is read with the same options."
            )

    def get_counts(self, editable: EditableFeature, rules: FeatureRules | None = None) -> FeatureCounts:
        """Return counts from which the bins of `editable`, or those that `rules` give it, can be computed."""
        feature = editable.feature
        request = (feature, rules or editable.explicit_rules)
        counts = self._counts.get(_get_cache_key(*request))
        if counts is None or not _can_answer(counts, *request):
            with open_samples(self._spec, [feature], self._data, self._holdout) as samples:
                self._fetch_counts([request], samples)
        return self._counts[_get_cache_key(*request)]

    def _has_other_counts(self, editable: EditableFeature) -> bool:
        recounted = sum_prebins(self.get_counts(editable).prebins, editable.feature, get_convention(self._spec))
        bin_pairs = zip(recounted.bins, editable.feature.bins, strict=True)
        return not all(math.isclose(new.weight, old.weight, rel_tol=WEIGHT_TOLERANCE) for new, old in bin_pairs)

    def _fetch_counts(self, requests: Sequence[_Request], samples: Samples) -> None:
        spec = self._spec
        convention = get_convention(spec)
        uncut_rules = {feature.name: remove_cuts(rules) for feature, rules in requests if not feature.axes}
        fine_histograms = fetch_histograms(spec, samples.training, uncut_rules) if uncut_rules else {}
        grid_rules = {
            feature.name: self._build_grid_rules(feature, rules, fine_histograms[feature.name])
            for feature, rules in requests
            if feature.type == "numeric"
        }
        grid_histograms = fine_histograms | (fetch_histograms(spec, samples.training, grid_rules) if grid_rules else {})

        all_prebins = []
        for feature, _ in requests:
            if feature.type == "numeric":
                prebins = grid_histograms[feature.name].bin_with_rules(grid_rules[feature.name])
            elif feature.type == "categorical":
                prebins = create_category_prebins(feature, grid_histograms[feature.name].histogram, convention)
            else:
                prebins = feature
            check_training_rows(feature, prebins.totals, samples.training)
            all_prebins.append(prebins)

        holdout_prebins = self._count_holdout(all_prebins, samples)
        for (feature, rules), prebins in zip(requests, all_prebins, strict=True):
            self._counts[_get_cache_key(feature, rules)] = FeatureCounts(
                prebins=prebins,
                holdout_prebins=holdout_prebins.get(feature.name),
                fine_histogram=fine_histograms.get(feature.name),
                grid_histogram=grid_histograms.get(feature.name),
            )

    def _build_grid_rules(self, feature: Feature, rules: FeatureRules, fine: FeatureHistogram) -> FeatureRules:
        """Return rules that cut at each pre-bin bound, at each cut of `rules`, and at each cut that was used before."""
        cached = self._counts.get(_get_cache_key(feature, rules))
        cuts = sorted({*(cached.prebins.cuts if cached else fine.list_prebin_cuts()), *(rules.cuts or ())})
        codes = _list_special_codes(rules)
        if len(cuts) + len(codes) >= limits.MAX_BINS:
            cuts = list(rules.cuts or ())
        return rules.replace(cuts=cuts, special=codes, special_woe="own", missing="own", searched=None)

    def _count_holdout(self, all_prebins: Sequence[Feature], samples: Samples) -> Mapping[str, Feature]:
        if samples.holdout is None:
            return {}
        target_encoding = profile_target(samples.holdout, self._spec).target_encoding
        counted = count_bins(samples.holdout, all_prebins, target_encoding)
        return {prebins.name: get_convention(self._spec).assign_woe(prebins) for prebins in counted}


def _get_cache_key(feature: Feature, rules: FeatureRules) -> _CacheKey:
    """Special codes are counted apart from the ranges, so a numeric feature has counts for each set of codes."""
    return feature.name, frozenset(_list_special_codes(rules) if feature.type == "numeric" else ())


def _list_special_codes(rules: FeatureRules) -> list[Value]:
    return [code for codes in rules.special or () for code in codes]


def _can_answer(counts: FeatureCounts, feature: Feature, rules: FeatureRules) -> bool:
    if feature.type != "numeric":
        return all(len(indices) == 1 for indices in find_overlapping_bins(counts.prebins, feature))
    # Each code has its own pre-bin, so only the cuts can divide one.
    return set(counts.prebins.cuts).issuperset(rules.cuts or ())
