import numpy as np
import pytest

import woesql
from tests.support import make_signal_frame


@pytest.fixture(scope="package")
def applications():
    """Synthetic applications, in which `sex` depends on x0 and some rows have no label."""
    frame = make_signal_frame(1500, 3, seed=1)
    rng = np.random.default_rng(2)
    return frame.assign(
        y=frame["y"].mask(rng.random(len(frame)) < 0.1),
        sex=np.where(frame["x0"] + rng.normal(size=len(frame)) > 0, "F", "M"),
        amount=rng.integers(100, 5000, len(frame)),
        month=rng.integers(1, 4, len(frame)),
    )


@pytest.fixture(scope="package")
def card():
    training = make_signal_frame(3000, 3)
    return woesql.fit(training, "y", max_bins=4).scorecard(training, bands={"low": 0, "mid": 510, "high": 530})


@pytest.fixture(scope="package")
def scored(card, applications):
    return applications.join(card.score(applications, reasons=2))
