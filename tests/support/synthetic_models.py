"""Builds features and scorecards directly, with synthetic counts, so that tests of the compiler need no fitting."""

import itertools
import random

import woesql
from woesql.schema.expressions import list_expression_columns, parse_expression
from woesql.schema.feature import Bin, Feature
from woesql.schema.inputs import Operand
from woesql.schema.model_spec import ModelSpec, Target, assign_points
from woesql.schema.scorecard import Scale, Scorecard

OPERAND_DTYPES = frozendict(born="date", applied="date", postcode="text", home="text", is_joint="boolean")
"""Any other operand is a number."""


def make_numeric(name, cuts, special=(), **fields):
    bins = [
        Bin(kind="missing"),
        *(Bin(kind="special", values=(code,)) for code in special),
        *(Bin(kind="range", below=cut) for cut in (*cuts, None)),
    ]
    return Feature(name=name, type="numeric", dtype="number", method="given", bins=bins, **fields)


def make_categorical(name, groups, dtype="text", **fields):
    bins = [Bin(kind="missing"), *(Bin(kind="group", values=group) for group in groups), Bin(kind="unseen")]
    return Feature(name=name, type="categorical", dtype=dtype, method="given", bins=bins, **fields)


def make_pair(name, first_axis, second_axis, rectangles):
    bins = [Bin(kind="rectangle", axis_bins=rectangle) for rectangle in rectangles]
    return Feature(name=name, type="pair", method="given", axes=(first_axis, second_axis), bins=bins)


def make_random_pair(name, first_axis, second_axis, seed, rectangle_count=6):
    """Return a pair whose rectangles come from splitting the grid into arbitrary subsets of an axis."""
    generator = random.Random(seed)
    rectangles = [[list(range(len(axis.bins))) for axis in (first_axis, second_axis)]]
    while len(rectangles) < rectangle_count:
        rectangle = generator.choice(rectangles)
        axis_index = generator.randrange(2)
        indices = rectangle[axis_index]
        if len(indices) > 1:
            moved = sorted(generator.sample(indices, generator.randrange(1, len(indices))))
            rectangles.append([moved if index == axis_index else rectangle[index] for index in range(2)])
            rectangle[axis_index] = [index for index in indices if index not in moved]
    return make_pair(name, first_axis, second_axis, rectangles)


def make_model(*features, has_points=False):
    """Return a model in which every bin has rows, and a WoE that no other bin of its feature has."""
    features = [_add_counts(feature) for feature in features]
    target = Target(column="y", event=(1.0,), non_event=(0.0,))
    if not has_points:
        return woesql.Model(ModelSpec(target=target, features=features))
    scale = Scale()
    features = [assign_points(feature, 1, 0, scale, len(features)) for feature in features]
    return woesql.Model(ModelSpec(target=target, features=features, scorecard=Scorecard(scale=scale, intercept=0)))


def _add_counts(feature):
    bins = [
        bin.replace(rows=100, events=20, non_events=80, woe=woe, woe_from="given")
        for bin, woe in zip(feature.bins, itertools.count(-1, 0.25), strict=False)
    ]
    return feature.replace(bins=bins)


def make_derived(name, expression, bins, special=frozendict(), **fields):
    """Return a derived feature over the columns of OPERAND_DTYPES. `bins` holds cuts, or groups of categories."""
    operands = tuple(
        Operand(column=column, dtype=OPERAND_DTYPES.get(column, "number"), special=special.get(column, ()))
        for column in list_expression_columns(expression)
    )
    dtype = parse_expression(expression, operands).dtype
    if dtype == "number":
        return make_numeric(name, bins, expression=expression, operands=operands, **fields)
    return make_categorical(name, bins, dtype, expression=expression, operands=operands, **fields)
