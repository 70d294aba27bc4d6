import numpy as np
import pandas as pd
import pytest

import woesql

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


@pytest.fixture(params=[int, bool])
def repayments(request):
    index = np.arange(1000)
    return pd.DataFrame({"x": index / 1000, "y": (index % 10 >= index / 250).astype(request.param)})


def test_inferred_majority_event_must_be_confirmed(repayments, tmp_path):
    woesql.fit(repayments, "y").save(tmp_path / "model.json")
    model = woesql.load(tmp_path / "model.json")
    for unconfirmed in (model, model.refit(repayments)):
        with pytest.raises(woesql.InputError, match=r"7\d% of the rows.*event="):
            unconfirmed.scorecard(repayments)
    expected = woesql.fit(repayments, "y", 1).scorecard(repayments)
    assert model.scorecard(repayments, event=1) == expected
    assert expected.scorecard(repayments).features == ["x"]
    assert model.refit(repayments, event=1).scorecard(repayments).features == ["x"]


def test_other_event_fits_bins_again(repayments):
    scorecard = woesql.fit(repayments, "y").scorecard(repayments, event=0)
    assert scorecard == woesql.fit(repayments, "y", 0).scorecard(repayments)
    scores = scorecard.score(repayments)["score"]
    assert scores.iloc[0] > scores.iloc[-1]


@pytest.mark.parametrize("arguments", [{"event": 1}, {"monotonic": "decreasing"}])
def test_other_event_is_rejected_if_bins_were_specified_for_their_event(repayments, arguments):
    with pytest.raises(woesql.InputError, match=r"fit\(\.\.\., event=0\) or woesql fit --event 0"):
        woesql.fit(repayments, "y", **arguments).scorecard(repayments, event=0)


def test_event_inferred_by_scorecard_must_be_confirmed(repayments):
    frame = repayments.assign(grade=np.where(repayments["x"] < 0.5, "A", "B"))
    with pytest.raises(woesql.InputError, match="Say which it is"):
        woesql.from_map({"grade": {"A": 0.5, "B": -0.5}}).scorecard(frame, target="y")


def test_minority_event_stores_no_note(repayments):
    frame = repayments.assign(y=repayments["y"] == 0)
    assert woesql.fit(frame, "y") == woesql.fit(frame, "y", True)
