"""Writes the points of a model's features, and the choice between its segments, as expressions."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from woesql.analysis.graph.builders import build_case, build_node
from woesql.analysis.graph.nodes import Node
from woesql.analysis.graph.types import BOOLEAN
from woesql.analysis.semantics import Semantics
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec
from woesql.verification.proof.bin_graph import BinGraph, create_decimal


class SegmentGraph(BinGraph):
    def __init__(self, spec: ModelSpec, columns: Mapping[str, Node], semantics: Semantics) -> None:
        super().__init__(columns, semantics)
        self._spec = spec

    @cached_property
    def points_by_feature(self) -> dict[str, Node]:
        return {
            name: self._select_by_segment(list(map(self._build_points, features)))
            for name, features in self._features_by_name.items()
        }

    @cached_property
    def _features_by_name(self) -> dict[str, list[Feature | None]]:
        """The feature with each name in each of `all_specs`, or None for a scorecard that omits it."""
        feature_maps = [{feature.name: feature for feature in spec.features} for spec in self._spec.all_specs]
        names = dict.fromkeys(name for features in feature_maps for name in features)
        return {name: [features.get(name) for features in feature_maps] for name in names}

    def _build_points(self, feature: Feature | None) -> Node:
        if feature is None:
            return create_decimal(0)
        return self._select_by_bin(feature, [create_decimal(bin.points or 0) for bin in feature.bins])

    def _select_by_segment(self, results: Sequence[Node]) -> Node:
        """Return the one of `results` that has the index of the row's scorecard in `all_specs`."""
        segments = self._spec.segments
        if segments is None:
            return results[0]
        bin_index = self.build_bin_index(segments.router)
        conditions = [
            build_node("in", [bin_index], BOOLEAN, frozenset([segment.position])) for segment in segments.cards
        ]
        return build_case(zip(conditions, results[1:], strict=True), results[0])
