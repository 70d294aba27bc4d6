"""Reads what a PMML model computes from its sum of points: a rescaled score, a probability and a band."""

import itertools

from woesql.formats.notes import ImportNotes
from woesql.formats.pmml.document import PmmlError, get_attribute, get_child, get_number, list_tokens
from woesql.formats.pmml.elements import Element
from woesql.formats.pmml.export_outputs import build_probability
from woesql.schema.scorecard import Bands, Scale

_CONSTANTS_IN_PROBABILITY = 6


def read_rescaling(model: Element) -> tuple[float, float]:
    """Return the factor and the constant that the model's Target applies to the sum of points."""
    target = model.find("Targets/Target")
    if target is None:
        return 1, 0
    factor = get_number(target, "rescaleFactor", 1)
    if factor <= 0 or any(name in target.attrib for name in ("min", "max", "castInteger")):
        raise PmmlError(
            target, "it caps, rounds or reverses the score, which is then not a sum of points. Remove that."
        )
    return factor, get_number(target, "rescaleConstant", 0)


def read_scale(model: Element, notes: ImportNotes) -> Scale | None:
    """Return the scale, as far as the model states it, and note each computed output that is not imported."""
    scale = None
    if "reasonCodeAlgorithm" in model.attrib:
        scale = Scale(has_odds=False, rises_with_risk=model.get("reasonCodeAlgorithm") == "pointsAbove")
    for output in model.xpath("Output/OutputField[@feature='transformedValue' or @feature='decision']"):
        if output_scale := _match_probability(output):
            scale = output_scale
        elif output.find("Constant") is None and _match_bands(output, model) is None:
            notes.add("this output of the PMML was not imported.", get_attribute(output, "name"))
    return scale


def read_bands(model: Element) -> Bands | None:
    matches = (_match_bands(output, model) for output in model.iterfind("Output/OutputField"))
    return next(filter(None, matches), None)


def _match_probability(output: Element) -> Scale | None:
    """Return the scale if `output` has the formula that `build_probability` writes."""
    constants = [constant.text or "" for constant in output.iter("Constant")]
    if len(constants) != _CONSTANTS_IN_PROBABILITY or output.get("name") != "probability":
        return None
    _, _, base_odds, _, base_score, signed_pdo = map(float, constants)
    scale = Scale(pdo=abs(signed_pdo), base_score=base_score, base_odds=base_odds, rises_with_risk=signed_pdo < 0)
    return scale if list_tokens(get_child(output)) == list_tokens(build_probability(scale)) else None


def _match_bands(output: Element, model: Element) -> Bands | None:
    """Return bands if `output` divides all scores into ranges that are closed on the left."""
    discretize = output.find("Discretize")
    score_names = model.xpath("Output/OutputField[not(@feature) or @feature='predictedValue']/@name")
    if discretize is None or not len(discretize) or discretize.get("field") not in score_names:
        return None
    intervals = [get_child(bin, "Interval") for bin in discretize]
    if "leftMargin" in intervals[0].attrib or "rightMargin" in intervals[-1].attrib:
        return None
    for lower, upper in itertools.pairwise(intervals):
        is_left_closed = lower.get("closure", "").endswith("Open") and upper.get("closure", "").startswith("closed")
        if not is_left_closed or lower.get("rightMargin") != upper.get("leftMargin"):
            return None
    cuts = tuple(get_number(interval, "leftMargin") for interval in intervals[1:])
    return Bands(cuts=cuts, names=tuple(get_attribute(bin, "binValue") for bin in discretize))
