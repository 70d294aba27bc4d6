"""Writes a scorecard as a PMML 4.4 document."""

from collections import Counter
from importlib import metadata

from lxml import etree

from woesql.common.errors import InputError
from woesql.common.text import format_value
from woesql.formats.pmml.elements import E, Element, create_field
from woesql.formats.pmml.export_fields import FieldCatalog
from woesql.formats.pmml.export_outputs import build_output
from woesql.formats.pmml.export_predicates import build_bin_predicate
from woesql.schema import model_file
from woesql.schema.feature import Bin, Feature
from woesql.schema.model_spec import ModelSpec
from woesql.schema.reasons import get_baseline_points, get_bin_reason
from woesql.sql.scoring import ScoreOptions, ScorePlan

_TIE_BREAK_STEP = 1e-9
_TIE_BREAK_COMMENT = (
    " Each baselineScore is moved by a few billionths, so that rounding error neither creates a reason nor orders "
    "equal reasons. Scores do not depend on it. "
)


def serialize_pmml(spec: ModelSpec, reason_count: int) -> str:
    """Return a Scorecard or, for a model with segments, a MiningModel that selects one of several."""
    output_names = ScorePlan(spec, ScoreOptions(reasons=reason_count)).output_columns
    try:
        document = _DocumentBuilder(spec, reason_count, output_names).build_document()
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            "A name, category or reason of this model has a control character that XML cannot hold. "
            "Remove it from the data and fit again."
        ) from error
    return etree.tostring(document, xml_declaration=True, encoding="UTF-8", pretty_print=True).decode()


class _DocumentBuilder:
    def __init__(self, spec: ModelSpec, reason_count: int, output_names: list[str]) -> None:
        self._spec = spec
        self._reason_count = reason_count
        self._fields = FieldCatalog(spec)
        for name in output_names:
            if self._fields.allocate_name(name) != name:
                raise InputError(
                    f"The model reads a column {name!r}, and PMML cannot also have an output with that name. "
                    "Rename the column and fit again."
                )
        self._target_name = self._fields.allocate_name("total_points")

    def build_document(self) -> Element:
        model = self._build_segmented_model() if self._spec.segments else self._build_scorecard(self._spec, None)
        header = E.Header(
            E.Application(name="woesql", version=metadata.version("woesql")),
            description=f"woesql model {model_file.compute_hash(self._spec)}",
        )
        dtype_by_name = self._fields.dtype_by_column | {self._target_name: "number"}
        data_fields = [create_field("DataField", name, dtype) for name, dtype in dtype_by_name.items()]
        document: Element = E.PMML(header, E.DataDictionary(*data_fields), model, version="4.4")
        if self._fields.derived_fields:
            model.addprevious(E.TransformationDictionary(*self._fields.derived_fields))
        return document

    def _build_segmented_model(self) -> Element:
        segments = self._spec.segments
        assert segments is not None
        segmentation = E.Segmentation(multipleModelMethod="selectFirst")
        for segment, label in zip(segments.cards, self._spec.segment_specs, strict=True):
            predicate = build_bin_predicate(segments.router, segment.position, self._fields)
            segmentation.append(E.Segment(predicate, self._build_scorecard(segment.card, label)))
        segmentation.append(E.Segment(E("True"), self._build_scorecard(self._spec, "all rows")))
        model: Element = E.MiningModel(self._build_mining_schema(), segmentation, functionName="regression")
        return model

    def _build_mining_schema(self) -> Element:
        fields = [E.MiningField(name=name, invalidValueTreatment="asIs") for name in self._fields.dtype_by_column]
        schema: Element = E.MiningSchema(*fields, E.MiningField(name=self._target_name, usageType="target"))
        return schema

    def _build_scorecard(self, spec: ModelSpec, segment_label: str | None) -> Element:
        scorecard = spec.require_scorecard()
        scale = scorecard.scale
        offsets = _compute_tie_break_offsets(spec)
        characteristics = E.Characteristics(etree.Comment(_TIE_BREAK_COMMENT))
        for feature, offset in zip(spec.features, offsets, strict=True):
            baseline = get_baseline_points(feature, scale) - scale.direction * offset
            attributes = [self._build_attribute(feature, index) for index in range(len(feature.bins))]
            characteristics.append(
                E.Characteristic(*attributes, name=feature.name, baselineScore=format_value(round(baseline, 12)))
            )
        best_method = "min" if scale.rises_with_risk else "max"
        model: Element = E.Scorecard(
            self._build_mining_schema(),
            # The bands belong to the whole model, not to a segment.
            build_output(self._spec.require_scorecard(), self._reason_count, segment_label),
            characteristics,
            functionName="regression",
            initialScore=format_value(scorecard.base_points),
            useReasonCodes="true",
            reasonCodeAlgorithm="pointsAbove" if scale.rises_with_risk else "pointsBelow",
            baselineMethod={"best": best_method, "mean": "mean"}.get(scorecard.reason_baseline, "other"),
        )
        return model

    def _build_attribute(self, feature: Feature, bin_index: int) -> Element:
        bin = feature.bins[bin_index]
        attribute: Element = E.Attribute(
            build_bin_predicate(feature, bin_index, self._fields),
            partialScore=format_value(bin.points or 0),
            reasonCode=_get_reason_code(feature, bin),
        )
        return attribute


def _get_reason_code(feature: Feature, bin: Bin) -> str:
    reason = get_bin_reason(feature, bin)
    return reason.code or reason.text


def _compute_tie_break_offsets(spec: ModelSpec) -> list[float]:
    """Return an offset for each feature. The offsets of features that share a reason sum to that reason's rank."""
    codes = [_get_reason_code(feature, feature.bins[0]) for feature in spec.features]
    rank_by_code = {code: rank for rank, code in enumerate(dict.fromkeys(codes), start=1)}
    count_by_code = Counter(codes)
    return [_TIE_BREAK_STEP * rank_by_code[code] / count_by_code[code] for code in codes]
