"""Fixtures for the tests of the command-line interface."""

import pytest


@pytest.fixture
def model_files(cli, model, scorecard):
    """Save model.json and card.json in the working directory of the `cli` fixture."""
    model.save("model.json")
    scorecard.save("card.json")
