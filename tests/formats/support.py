"""Constants and helpers that the importer tests share."""

import pandas as pd

from tests.support import FIXTURES

EXPORTS = FIXTURES / "exports"
"""The files that tests/fixtures/make_exports.py writes."""

WOE_TOLERANCE = 6e-7
"""Importers round a tool's WoE to 6 decimals."""


def transform_values(model, values):
    """Return the WoE that `model`, whose only feature is x, gives to each of `values`."""
    return model.transform(pd.DataFrame({"x": values})).iloc[:, 0].tolist()


def score_values(scorecard, values):
    """Return the score that `scorecard`, whose only feature is x, gives to each of `values`."""
    return scorecard.score(pd.DataFrame({"x": values}), allow_drift=True)["score"].tolist()
