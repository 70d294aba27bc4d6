"""Writes the Output element of a PMML scorecard: the score, the probability, the band and the reasons."""

import itertools
import math

from woesql.common.text import format_value
from woesql.formats.pmml.elements import E, Element, create_apply, create_constant, create_field, create_reference
from woesql.schema.scorecard import Bands, Scale, Scorecard


def build_output(scorecard: Scorecard, reason_count: int, segment_label: str | None) -> Element:
    """Return fields with the names and the order of the score query's columns."""
    expression_by_name = {}
    if scorecard.scale.has_odds:
        expression_by_name["probability"] = build_probability(scorecard.scale)
    if segment_label is not None:
        expression_by_name["segment"] = create_constant(segment_label)
    if scorecard.bands:
        expression_by_name["band"] = _build_band(scorecard.bands, scorecard.scale.decimals)

    output: Element = E.Output(create_field("OutputField", "score", "number", feature="predictedValue"))
    for name, expression in expression_by_name.items():
        dtype = "number" if name == "probability" else "text"
        output.append(create_field("OutputField", name, dtype, expression, feature="transformedValue"))
    for rank in range(1, reason_count + 1):
        output.append(create_field("OutputField", f"reason_{rank}", "text", feature="reasonCode", rank=str(rank)))
    return output


def build_probability(scale: Scale) -> Element:
    excess = create_apply("-", create_reference("score"), scale.base_score)
    doublings = create_apply("/", excess, scale.direction * scale.pdo)
    odds = create_apply("*", scale.base_odds, create_apply("pow", 2.0, doublings))
    return create_apply("/", 1.0, create_apply("+", 1.0, odds))


def _build_band(bands: Bands, decimals: int) -> Element:
    # An engine's sum has floating-point error, so each boundary is halfway between two possible scores.
    units_per_point = 10**decimals
    margins = [(math.ceil(round(cut * units_per_point, 3)) - 0.5) / units_per_point for cut in bands.cuts]
    discretize: Element = E.Discretize(field="score", dataType="string")
    for name, (left, right) in zip(bands.names, itertools.pairwise([None, *margins, None]), strict=True):
        bounds = {"leftMargin": left, "rightMargin": right}
        attributes = {key: format_value(bound) for key, bound in bounds.items() if bound is not None}
        discretize.append(E.DiscretizeBin(E.Interval(closure="closedOpen", **attributes), binValue=name))
    return discretize
