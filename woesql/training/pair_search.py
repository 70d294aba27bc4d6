"""Searches for the two-way features that add most to a fitted regression."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from woesql.binning.pair_axes import MAX_AXIS_BINS, PairAxis
from woesql.binning.pair_grid import compute_gain_per_iv
from woesql.binning.pairs import PairResult
from woesql.binning.rectangles import InteractionTest
from woesql.binning.significance import round_p_value
from woesql.common.errors import logger
from woesql.common.text import format_list, normalize_column_name
from woesql.schema.feature import Feature, expand_pairs
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import FeatureRules
from woesql.schema.rules_file import build_feature_rules
from woesql.schema.scorecard import SelectionCriteria
from woesql.sql.identifiers import Namespace
from woesql.sql.regression import Predictor, Term
from woesql.training.column_histograms import fetch_histograms
from woesql.training.design import Design
from woesql.training.pair_screening import score_pairs
from woesql.training.pairs import create_binners
from woesql.training.regression import Estimate, maximize_likelihood
from woesql.training.selection import Selection
from woesql.training.selection_search import search_backward

MAX_SEARCHED_INPUTS = 100
"""Screening takes time in proportion to the number of pairs."""

_MAX_TESTED_PAIRS = 48
_MAX_PARTITIONED_PAIRS = 8
_PAIR_SIGNIFICANCE_LEVEL = 0.05
_SEARCH_SIGNIFICANCE_LEVELS = (0.01, 0.05)
"""For the first pair, which rejects the additive model, and for each later one."""
_MIN_P_VALUE = 1e-300
_MIN_MARGINAL_IV = 0.002
"""In a large sample, the error of binning alone is significant."""
_MAX_RECTANGLES = 12
_MIN_RECTANGLE_SHARE = 0.002
_MIN_COARSE_RANGES = 4

type _InputPair = tuple[str, str]


class PairSearch:
    """Adds pairs of `inputs` to an estimate, one at a time.

    Pairs are screened by the product of their inputs and tested for an interaction on the inputs' own bins. Only the
    significant ones are counted on a fine grid and partitioned.
    """

    def __init__(self, spec: ModelSpec, selection: Selection, design: Design, inputs: Iterable[Feature]) -> None:
        self._spec = spec
        self._selection = selection
        self._design = design
        self._target = design.profile.create_target_context(spec.sign)
        totals = spec.features[0].totals
        self._min_statistic = _MIN_MARGINAL_IV * compute_gain_per_iv(self._target, totals.events, totals.non_events)
        self._axes = {
            feature.name: PairAxis(feature, is_ordinal=spec.rules.get_feature_rules(feature.name).order is not None)
            for feature in _choose_inputs(spec, selection, inputs)
        }
        self._prebin_cuts: dict[str, list[float]] = {}
        self._namespace = Namespace(
            [*design.dataset.columns.all_names, *(feature.name for feature in spec.features), *self._axes]
        )

    def add_pairs(self, estimate: Estimate) -> Estimate:
        """Return the exact estimate with the pairs that are found, and without the terms that they make redundant."""
        decided_names = {*self._selection.excluded_names, *(term.feature.name for term in estimate.terms)}
        decided_features = [feature for feature in self._spec.features if feature.name in decided_names]
        existing_pairs = [{axis.name for axis in feature.axes} for feature in decided_features if feature.axes]
        all_pairs = [pair for pair in itertools.combinations(self._axes, 2) if set(pair) not in existing_pairs]
        if not all_pairs:
            return estimate
        coarse_axes = self._create_coarse_axes()
        candidates = all_pairs
        if len(all_pairs) > _MAX_TESTED_PAIRS:
            scores = score_pairs(self._design, estimate.predictor, coarse_axes)
            candidates = sorted(all_pairs, key=scores.__getitem__, reverse=True)[:_MAX_TESTED_PAIRS]
        extended = estimate
        for index in range(self._selection.criteria.interactions):
            tests = self._test_pairs(extended.predictor, coarse_axes, candidates)
            p_values = self._list_significant_pairs(tests)
            # The test, corrected for the number of pairs, decides whether to go on. The gain then decides the pair.
            if min(p_values.values(), default=1) * len(all_pairs) > _SEARCH_SIGNIFICANCE_LEVELS[index > 0]:
                break
            results = self._partition_pairs(extended.predictor, list(p_values)[:_MAX_PARTITIONED_PAIRS])
            if not results:
                break
            best_pair = max(results, key=lambda pair: results[pair].gain)
            extended = self._add_pair(extended, results[best_pair], p_values[best_pair])
            # The new pair changes the other tests a little, so those that nearly passed are repeated.
            del tests[best_pair]
            candidates = [
                pair
                for pair, test in tests.items()
                if test.log_p_value < 0 and test.statistic > self._min_statistic / 2
            ]
        return estimate if extended is estimate else search_backward(self._selection, self._design, extended.predictor)

    def _create_coarse_axes(self) -> dict[str, PairAxis]:
        """Return the inputs' own bins, with more cuts for an input that has few because it hardly matters alone."""
        names = [name for name, axis in self._axes.items() if len(axis.feature.cuts) + 1 < _MIN_COARSE_RANGES]
        self._fetch_prebin_cuts(names)
        coarse_axes = dict(self._axes)
        for name, cuts in self._prebin_cuts.items():
            indices = {index * len(cuts) // _MIN_COARSE_RANGES for index in range(1, _MIN_COARSE_RANGES) if cuts}
            coarse_axes[name] = self._axes[name].add_cuts([cuts[index] for index in indices])
        return coarse_axes

    def _fetch_prebin_cuts(self, names: Iterable[str]) -> None:
        features = [self._axes[name].feature for name in names if name not in self._prebin_cuts]
        rules_by_name = {
            feature.name: build_feature_rules(feature, FeatureRules()).replace(cuts=None, searched=None)
            for feature in features
            # Cuts that the user chose are kept as they are.
            if feature.type == "numeric" and feature.method == "optimal" and not feature.edited
        }
        if rules_by_name:
            for name, histogram in fetch_histograms(self._spec, self._design.dataset, rules_by_name).items():
                self._prebin_cuts[name] = histogram.list_prebin_cuts()

    def _test_pairs(
        self, predictor: Predictor, axes: dict[str, PairAxis], pairs: Sequence[_InputPair]
    ) -> dict[_InputPair, InteractionTest]:
        axis_pairs = [(axes[first], axes[second]) for first, second in pairs]
        binners = create_binners(self._design, predictor, axis_pairs, self._target)
        return {pair: binner.measure_interaction() for pair, binner in zip(pairs, binners, strict=True)}

    def _list_significant_pairs(self, tests: dict[_InputPair, InteractionTest]) -> dict[_InputPair, float]:
        """Return the p-value of each pair that matters, most significant first."""
        p_values = {}
        for pair, test in sorted(tests.items(), key=lambda item: round(item[1].log_p_value, 4)):
            p_value = max(math.exp(min(test.log_p_value, 0)), _MIN_P_VALUE)
            if p_value <= _PAIR_SIGNIFICANCE_LEVEL and test.statistic >= self._min_statistic:
                p_values[pair] = p_value
        return p_values

    def _partition_pairs(self, predictor: Predictor, pairs: Sequence[_InputPair]) -> dict[_InputPair, PairResult]:
        """Return the rectangles of each of `pairs` that has any that depend on both inputs."""
        names = list(dict.fromkeys(itertools.chain(*pairs)))
        self._fetch_prebin_cuts(names)
        fine_axes = {name: self._axes[name].add_cuts(self._prebin_cuts.get(name, ())) for name in names}
        axis_pairs = [(fine_axes[first], fine_axes[second]) for first, second in pairs]
        defaults = self._spec.rules.defaults
        rules = FeatureRules(
            max_bins=defaults.max_bins or _MAX_RECTANGLES,
            min_bin_size=defaults.min_bin_size or _MIN_RECTANGLE_SHARE,
            min_events=defaults.min_events,
            smoothing=defaults.smoothing,
        )
        binners = create_binners(self._design, predictor, axis_pairs, self._target)
        results = {
            pair: binner.create_pair("_by_".join(pair), rules) for pair, binner in zip(pairs, binners, strict=True)
        }
        return {pair: result for pair, result in results.items() if _depends_on_both_axes(result.feature)}

    def _add_pair(self, estimate: Estimate, result: PairResult, p_value: float) -> Estimate:
        first, second = (self._axes[axis.name].feature for axis in result.feature.axes_or_self)
        has_reason = first.reason or second.reason
        pair = result.feature.replace(
            name=self._namespace.allocate(result.feature.name),
            p_value=round_p_value(p_value),
            reason=f"{first.reason or first.name} and {second.reason or second.name}" if has_reason else None,
        )
        self._selection.add_feature(pair, f"{first.name} and {second.name} interact (p = {p_value:.2g})")
        # The pair's own WoE would repeat the effect of its inputs, so its column is what the other terms miss.
        sign = self._selection.sign
        term = Term(pair, sign * result.log_odds_ratios)
        start = replace(estimate.predictor, coefficients={**estimate.predictor.coefficients, term: sign})
        return maximize_likelihood(self._design, start, sign=sign, fixed_terms=estimate.fixed_terms, exact=False)


def remove_searched_pairs(spec: ModelSpec, criteria: SelectionCriteria) -> tuple[ModelSpec, list[Feature]]:
    """Return `spec` without the pairs of an earlier search, unless `criteria` name them, and a new search's inputs."""
    named_features = [*criteria.include, *criteria.exclude, *criteria.features, *spec.rules.features]
    named_keys = set(map(normalize_column_name, named_features))
    searched_pairs = [
        feature
        for feature in spec.features
        if feature.axes and feature.method == "tree" and normalize_column_name(feature.name) not in named_keys
    ]
    features = [feature for feature in spec.features if feature not in searched_pairs]
    input_by_name = {feature.name: feature for feature in features if not feature.axes}
    for axis in expand_pairs(searched_pairs):
        input_by_name.setdefault(axis.name, axis)
    return spec.replace(features=features or spec.features), list(input_by_name.values())


def _choose_inputs(spec: ModelSpec, selection: Selection, inputs: Iterable[Feature]) -> list[Feature]:
    """Return the inputs that can be an axis, by descending IV."""
    chosen = []
    monotonic_names = []
    for feature in inputs:
        rules = spec.rules.resolve_feature_rules(feature.name)
        is_ordered = feature.type == "numeric" or rules.order is not None
        if is_ordered and rules.monotonic not in (None, "auto", "none"):
            monotonic_names.append(feature.name)
        elif len(feature.bins) <= MAX_AXIS_BINS:
            chosen.append(feature)
    if monotonic_names:
        logger.warning(
            f"The search for interactions left out {format_list(monotonic_names)}, "
            "because two-way bins could break their monotonic rule."
        )
    chosen.sort(key=selection.convention.compute_iv, reverse=True)
    return chosen[:MAX_SEARCHED_INPUTS]


def _depends_on_both_axes(pair: Feature) -> bool:
    searched_bins = [bin.axis_bins for bin in pair.bins if bin.axis_bins and bin.woe_from == "counts"]
    return all(len({axis_bins[index] for axis_bins in searched_bins}) > 1 for index in (0, 1))
