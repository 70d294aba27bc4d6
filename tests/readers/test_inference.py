import numpy as np
import pandas as pd
import pytest

import woesql
from tests.readers.csv_text import format_csv
from woesql.readers.base import ReadSchema
from woesql.readers.formats import load_file
from woesql.readers.frames import load_frame

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_text_values_are_preserved(fit_file):
    rows = ["NA,00202,yes,3+", "None,10001,no,0", "FR,10002,no,1"]
    statuses = ["bad"] * 9 + ["good"] * 20
    lines = [f"{row},{status}" for row in rows for status in statuses]
    model = fit_file("\n".join(["country,code,answer,children,status", *lines]))
    categories = {feature.name: set(feature.bin_index_by_value) for feature in model.spec.features}
    assert categories == {
        "country": {"NA", "None", "FR"},
        "code": {"00202", "10001", "10002"},
        "answer": {"yes", "no"},
        "children": {"0", "1", "3+"},
    }


def test_model_dtypes_override_inference(tmp_path):
    model = woesql.from_map({"Code": {"202": 1, "1.50": 2}, "amount": {"< 5": 3, ">= 5": 4}})
    input_path = tmp_path / "input.csv"
    output_path = tmp_path / "output.csv"
    input_path.write_text("ref, AMOUNT ,code,day\n007,07,202,01/02/2024\n1.10,NA,1.50,02/02/2024\n")
    model.transform(input_path, keep=["ref", "amount", "day"], into=output_path)
    expected = "ref,AMOUNT,day,Code_woe,amount_woe\n007,07,01/02/2024,1.0,4.0\n1.10,NA,02/02/2024,2.0,0.0\n"
    assert output_path.read_text() == expected


MARKERS = ["unknown", "refused", "n/k", "pending"]


def replace_with_markers(column, percentage):
    markers = np.resize(MARKERS, len(column))
    return column.astype(str).mask(column.index % 100 < percentage, markers)


@pytest.mark.parametrize("percentage", [4, 12, 80])
@pytest.mark.parametrize("divisor", [1, 3])
def test_numbers_among_marker_words_are_rejected(sample_loans, fit_file, percentage, divisor):
    ages = sample_loans["age"] // divisor
    frame = sample_loans.assign(age=replace_with_markers(ages, percentage))
    with pytest.raises(woesql.InputError, match="'unknown', 'refused', 'n/k', 'pending' as missing with --missing-v"):
        fit_file(format_csv(frame))
    for dtype in ("str", object, "category"):
        with pytest.raises(woesql.InputError, match=r"'age'.*'unknown', 'refused', 'n/k', 'pending'"):
            woesql.fit(frame.astype({"age": dtype}), "status", "bad")

    model = fit_file(format_csv(frame), missing_values=MARKERS)
    assert {feature.name: feature.type for feature in model.spec.features}["age"] == "numeric"


def test_categorical_rule_keeps_numbers_among_words_as_text(sample_loans, tmp_path):
    frame = pd.DataFrame({"code": replace_with_markers(sample_loans["age"], 12)})
    path = tmp_path / "codes.csv"
    path.write_text(format_csv(frame))
    schema = ReadSchema(categorical_keys=frozenset(["code"]))
    for loaded in (load_frame(frame, schema), load_file(woesql.file(path), schema)):
        assert not loaded.column_errors
        assert loaded.table["code"].to_pylist() == frame["code"].tolist()


def test_text_column_warning_quotes_no_cell(sample_loans, fit_file, caplog):
    phones = [f"ask Jo {index}" if index % 3 == 0 else str(7_700_900_000 + index) for index in sample_loans.index]
    fit_file(format_csv(sample_loans.assign(phone=phones)))
    assert "Read 'phone' as text" in caplog.text
    assert "Jo" not in caplog.text


def test_numbers_among_marker_words_in_parquet_need_a_categorical_rule(sample_loans, tmp_path):
    frame = sample_loans.assign(age=replace_with_markers(sample_loans["age"], 12))
    path = tmp_path / "loans.parquet"
    frame.to_parquet(path)
    with pytest.raises(woesql.InputError, match=r"'age'.*'n/k', 'pending', 'refused', 'unknown'"):
        woesql.fit(path, "status", "bad")
    for data in (path, frame):
        assert "age" in woesql.fit(data, "status", "bad", rules={"features": {"age": {"type": "categorical"}}}).features


@pytest.mark.parametrize("content", ["1,Jo Smith,2\n2,Al,3\n", "Jo Smith,a,b,c,0\nAl,a,b,c,1\n", "Jo Smith~1\nAl~0\n"])
def test_unknown_column_error_quotes_no_data_row(fit_file, content):
    with pytest.raises(woesql.InputError, match="no column 'status'") as error_info:
        fit_file(content)
    assert "Smith" not in str(error_info.value)
