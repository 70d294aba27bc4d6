import hashlib

import numpy as np
import pandas as pd
import pytest

import woesql
from tests.support import assert_same_bins, make_signal_frame


@pytest.fixture(scope="module")
def frame():
    return make_signal_frame(2000, 2, strength=1).assign(id=np.arange(2000) * 1024 - 5000)


@pytest.fixture(scope="module")
def model(frame):
    return woesql.fit(frame, "y", holdout=0.3, key="id")


def is_held_out(keys, share, seed=0):
    digests = [hashlib.sha256(f"{seed}:{key}".encode()).hexdigest() for key in keys]
    return np.array([int(digest[:8], 16) < share * 2**32 for digest in digests])


def test_split_follows_documented_hash(frame, model):
    mask = is_held_out(frame["id"], 0.3)
    expected = woesql.fit(frame[~mask], "y", exclude="id", holdout=frame[mask])
    assert model.spec.features == expected.spec.features
    assert not model.skipped
    assert sum(bin.holdout.rows for bin in model.spec.features[0].bins) == mask.sum()


@pytest.mark.parametrize("convert", [lambda keys: keys.astype(float), lambda keys: keys.map(" {} ".format)])
def test_split_is_independent_of_key_type_and_row_order(frame, model, convert):
    shuffled = frame.assign(id=convert(frame["id"])).sample(frac=1, random_state=0)
    assert woesql.fit(shuffled, "y", holdout=0.3, key="id").hash == model.hash


@pytest.mark.parametrize("first_key", [10**17, 10**24])
def test_long_integer_keys_in_text_file_keep_every_digit(frame, first_key, tmp_path):
    keys = [first_key + index for index in range(200)]
    frame[:200].assign(id=keys).to_csv(tmp_path / "rows.csv", index=False)
    model = woesql.fit(tmp_path / "rows.csv", "y", holdout=0.3, key="id")
    assert model.spec.features[0].totals.rows == (~is_held_out(keys, 0.3)).sum()


def test_scorecard_and_rules_keep_split(frame, model, tmp_path):
    model.save(tmp_path / "model.json")
    scorecard = woesql.load(tmp_path / "model.json").scorecard(frame)
    assert scorecard.hash == woesql.fit(frame, "y", exclude="id").scorecard(frame, holdout=0.3, key="id").hash
    assert sum(band.rows for band in scorecard.spec.scorecard.holdout.ranges) == is_held_out(frame["id"], 0.3).sum()
    (tmp_path / "rules.toml").write_text(model.to_rules())
    assert_same_bins(woesql.fit(frame, "y", rules=tmp_path / "rules.toml"), model)
    assert woesql.fit(frame, "y", rules={"fit": {"holdout": 0.3, "key": "id"}}).hash == model.hash


def test_scorecard_combines_split_with_condition_and_larger_share(frame):
    model = woesql.fit(frame, "y", holdout=0.2, key="id", seed=7)
    scorecard = model.scorecard(frame, holdout="x0 > 1").scorecard(frame, holdout=0.4)
    is_training = ~is_held_out(frame["id"], 0.4, seed=7) & (frame["x0"] <= 1)
    assert scorecard.spec.features[0].totals.rows == is_training.sum()
    with pytest.raises(woesql.InputError, match="has key='id' and seed=7, not"):
        model.scorecard(frame, holdout=0.2, seed=8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": 0.3}, "needs a key"),
        ({"holdout": 30, "key": "id"}, "between 0 and 1"),
        ({"key": "id"}, "need its share"),
        ({"holdout": 0.3, "key": "id", "seed": -1}, "seed: input should be greater"),
        ({"holdout": 0.3, "key": "absent"}, "no column 'absent'"),
        ({"holdout": 0.3, "key": "x0"}, "missing or not an integer in"),
        ({"holdout": 0.3, "key": "code"}, "missing in 2 rows"),
        ({"holdout": 0.3, "key": "day"}, "holds date values"),
        ({"holdout": 0.3, "key": "y"}, "cannot be both"),
    ],
)
def test_invalid_split_is_rejected(frame, options, message):
    data = frame[:50].assign(code=[None, " ", *["a"] * 48], day=pd.Timestamp("2025-01-01"))
    with pytest.raises(woesql.InputError, match=message):
        woesql.fit(data, "y", **options)
