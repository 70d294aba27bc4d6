"""Builds scorecards with points alone, as an importer does."""

import random

import numpy as np
import pandas as pd

import woesql
from tests.support.synthetic_models import make_numeric
from woesql.schema.model_spec import ModelSpec, Segment, Segments
from woesql.schema.scorecard import Scale, Scorecard

_CUTS = (1, 2)
_BIN_COUNT = 4


def make_points_feature(name, points, *, cuts=_CUTS, bin_fields=None, **fields):
    """Return a numeric feature. `points` and `bin_fields` start with the missing bin."""
    feature = make_numeric(name, cuts, **fields)
    bins = [
        bin.replace(points=bin_points, **extra_fields)
        for bin, bin_points, extra_fields in zip(feature.bins, points, bin_fields or [{}] * len(points), strict=True)
    ]
    return feature.replace(bins=bins)


def make_points_card(*features, base_points=0, **scale_fields):
    scorecard = Scorecard(scale=Scale(has_odds=False, **scale_fields), base_points=base_points)
    return woesql.Model(ModelSpec(origin="table", features=features, scorecard=scorecard))


def make_random_card(seed, feature_count=4, *, has_segments=False):
    """Return a card with many tied shortfalls, and with reasons that bins and features share."""
    generator = random.Random(seed)
    decimals = generator.choice([0, 2, 9])
    scale_fields = {"decimals": decimals, "rises_with_risk": generator.random() < 0.5}
    step = {0: 1, 2: 0.1, 9: 0.123456789}[decimals]

    def draw_feature(name):
        reasons = [{}, {}, {"reason": "shared"}, {"reason": f"{name} is low", "reason_code": "L"}]
        return make_points_feature(
            name,
            [round(generator.randint(-3, 3) * step, decimals) for _ in range(_BIN_COUNT)],
            bin_fields=generator.choices(reasons, k=_BIN_COUNT) if generator.random() < 0.5 else None,
            reason=generator.choice([None, None, "shared"]),
            baseline_points=generator.choice([None, 0, -0.25, step]),
        )

    def draw_spec(first_index):
        features = [draw_feature(f"x{index}") for index in range(first_index, feature_count)]
        return make_points_card(*features, base_points=generator.choice([0, 500]), **scale_fields).spec

    spec = draw_spec(0)
    if has_segments:
        segments = Segments(router=make_numeric("route", _CUTS), cards=[Segment(position=2, card=draw_spec(1))])
        spec = spec.replace(segments=segments)
    return woesql.Model(spec)


def make_random_rows(card, row_count=200):
    generator = np.random.default_rng(0)
    names = dict.fromkeys(feature.name for feature in card.spec.all_features)
    rows = pd.DataFrame({name: generator.choice([np.nan, 0, 1, 2], row_count) for name in names})
    return rows.assign(id=range(row_count))
