import pandas as pd
import pytest

import woesql
from tests.support import assert_same_bins, make_frame


def test_label_spellings_are_merged_and_blank_labels_excluded(caplog):
    frame = make_frame(("a", 10, 30), ("b", 30, 10))
    spellings = {0: ["No", "no "], 1: ["Yes", "YES"]}
    text_labelled = frame.assign(y=[spellings[label][index % 2] for index, label in enumerate(frame["y"])])
    unlabelled = pd.DataFrame({"x": ["a", "c"], "y": [None, " "]})
    assert_same_bins(woesql.fit(pd.concat([text_labelled, unlabelled]), "Y ", "yes"), woesql.fit(frame, "y"))
    assert "Left out 2 rows with no target" in caplog.text
    with pytest.raises(woesql.InputError, match="Say which is the event"):
        woesql.fit(text_labelled, "y")


@pytest.mark.parametrize(
    ("labels", "message"), [([0, 1, 2], "3 values in the frame: 0, 1, 2"), ([1, 1, 1], "one value in the frame: 1")]
)
def test_target_requires_two_classes(labels, message):
    with pytest.raises(woesql.InputError, match=message):
        woesql.fit(pd.DataFrame({"x": [1, 2, 3], "y": labels}), "y")
