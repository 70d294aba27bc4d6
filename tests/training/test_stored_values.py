import numpy as np
import pytest

import woesql
from tests.support import assert_same_bins, make_signal_frame
from woesql.schema.model_file import serialize_model
from woesql.schema.model_spec import SkipReason


@pytest.fixture
def frame():
    emails = [f"{'User' if index % 2 else 'user'}{index // 2}@example.com" for index in range(1000)]
    pairs = [f"user{index // 2}@example.com" for index in range(1000)]
    frame = make_signal_frame(1000, 1).assign(email=pairs)
    return frame.assign(contact=np.where(frame["x0"] > 0.5, "none", np.where(frame["x0"] > 0, "branch", emails)))


def test_repeated_personal_values_are_not_stored(frame, caplog):
    model = woesql.fit(frame, "y")
    assert dict(model.spec.skipped) == {"email": SkipReason.RARE_VALUES}
    assert model.table("contact")["bin"].tolist() == ["missing", "branch", "none", "unseen"]
    assert model.table("contact")["count"].iloc[-1] == (frame["x0"] <= 0).sum()
    assert "@" not in serialize_model(model.spec) + model.to_rules() + caplog.text


@pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")
def test_named_column_fits_without_its_values(frame, tmp_path):
    model = woesql.fit(frame, "y", features=["email", "contact", "x0"])
    assert model.table("email")["count"].tolist() == [0, 1000]
    assert "@" not in serialize_model(model.spec)
    assert model.verify(frame).ok
    assert model.transform(frame)["contact_woe"].nunique() == 3
    model.to_rules(tmp_path / "rules.toml")
    assert_same_bins(woesql.fit(frame, "y", rules=tmp_path / "rules.toml"), model)


def test_informative_missingness_is_kept_without_values(frame):
    model = woesql.fit(frame.assign(email=frame["email"].where(frame["x0"] > 0)), "y")
    assert model.table("email")["woe"].iloc[-1] > 0.2
    assert model.spec.get_feature("email").p_value < 0.01
    assert "@" not in serialize_model(model.spec)
