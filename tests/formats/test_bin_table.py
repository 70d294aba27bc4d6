import numpy as np
import pandas as pd
import pytest

import woesql
from tests.formats.support import transform_values
from tests.support import assert_same_rows, special_text

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def import_csv_text(text, directory):
    path = directory / "bins.csv"
    path.write_text(text, encoding="utf-8")
    return woesql.from_table(path)


def test_csv_with_header_synonyms_decimal_commas_and_totals(tmp_path):
    lines = [
        "Characteristic;Attribute;Weight of Evidence",
        "age;< 25;0,5",
        ";>= 25;-0,25",
        ";Missing;0,1",
        ";Total;",
        "zip;00202 | 10001;1",
    ]
    model = import_csv_text("\n".join(lines) + "\n", tmp_path)
    result = model.transform(pd.DataFrame({"age": [24, 25, None], "zip": ["00202", "202", "10001"]}))
    assert result.to_numpy().tolist() == [[0.5, 1], [-0.25, 0], [0.1, 1]]


def test_woe_is_computed_from_workbook_bounds_and_counts(tmp_path):
    table = pd.DataFrame({"feature": "x", "min": [None, 5], "max": [5, None], "bads": [10, 40], "goods": [40, 10]})
    table.to_excel(tmp_path / "bins.xlsx", index=False)
    assert transform_values(woesql.from_table(tmp_path / "bins.xlsx"), [4, 5]) == [-1.386294, 1.386294]


def test_exported_bin_table_round_trips(cli, loans, tmp_path):
    categories = [text for text in special_text.CATEGORIES if "\r" not in text]
    frame = loans.assign(kind=np.resize(categories, len(loans)))
    rules = {"features": {"income": {"missing": 30000}, "kind": {"method": "none"}}}
    model = woesql.fit(frame, "status", "bad", sign="non_event", special=[-9], rules=rules)
    model.save("model.json")

    table_text = cli("show", "model.json", "--bins", "--format", "csv").stdout
    (tmp_path / "bins.csv").write_text(table_text, encoding="utf-8")
    cli("import", "bins.csv", "-o", "imported.json")

    imported_model = woesql.load("imported.json")
    assert imported_model.spec.sign == "non_event"
    assert_same_rows(imported_model.transform(frame), model.transform(frame))


@pytest.mark.parametrize(
    "text",
    [
        "feature,bin,woe\nx,<25,1\nx,<35,2\nx,else,3\n",
        "feature,bin,woe\nx,<25,1\nX ,<35,2\nx,else,3\n",
        "feature,type,bin,woe\nx,numeric,18-24,1\nx,,25 to 34,2\nx,,35+,3\nx,,N/A,0\n",
        "feature,type,bin,woe\nx,Continuous,Under £25,1\nx,,£25 to £34,2\nx,,£35 and over,3\n",
        "Variable,Bin,Lower bound,Upper bound,WoE\nx,1,18,24,1\nx,2,25,34,2\nx,3,35,35,3\n",
        "feature,bin,woe,bads,goods\nx,,,,\n,<25,1,5,5\n,<35,2,6,4\n,>=35,3,7,3\n,,0,18,12\nTotal,,,18,12\n",
        "feature,bin,woe\nx,<25,1\nx,<35 or Missing,2\nx,>=35,3\nx,Grand Total,0\n",
        "feature,min,max,woe\nx,18,24.5,1\nx,24.5,34.5,2\nx,34.5,,3\n",
        'feature,bin,min,max,woe\nx,"(0,24]",0,24,1\nx,"(24,34]",24,34,2\nx,"(34,99]",34,99,3\n',
    ],
)
def test_range_notations_are_equivalent(text, tmp_path):
    assert transform_values(import_csv_text(text, tmp_path), [24, 25, 34, 35]) == [1, 2, 2, 3]


def test_sign_is_inferred_from_counts_and_category_named_total_is_kept(tmp_path):
    text = "feature,bin,count,bad,% bad,woe\nx,Nil,950,50,0.5,0.58\nx,Total,150,50,0.5,-1.6\n"
    model = import_csv_text(text, tmp_path)
    assert model.spec.sign == "non_event"
    assert model.table("x").set_index("bin")["non_events"]["Total"] == 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature,bin,range,woe\nx,1,<25,1\n", "could be the bin table's bin"),
        ("feature,bin,woe\n", "no bins"),
        ("feature,bin,bads,goods\nx,<25,#REF!,400\nx,>=25,20,600\n", "'<25' of 'x' lacks a count"),
    ],
)
def test_malformed_table_raises_input_error(text, message, tmp_path):
    with pytest.raises(woesql.InputError, match=message):
        import_csv_text(text, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("feature,bin,woe\nx,18-25,1\nx,26+,2\n", "may be ranges or categories"),
        ("feature,bin,woe\nx,<25,1\nx,Special,2\n", "'Special' of 'x' is not a range"),
        ("feature,bin,woe\nx,< 30%,1\nx,30% - 60%,2\nx,> 60%,3\n", "ranges or categories"),
        ("feature,bin,woe\nx,Under 25,1\nx,25 to 34,2\nx,35 and over,3\n", "ranges or categories"),
        ('feature,bin,woe\nx,"< 20,000",1\nx,">= 20,000",2\n', "plain numbers"),
        ("feature;bin;woe\nx;< 20.000;0,5\nx;>= 20.000;-0,4\n", "may be a thousands separator"),
    ],
)
def test_ambiguous_labels_raise_input_error(text, message, tmp_path):
    with pytest.raises(woesql.InputError, match=message):
        import_csv_text(text, tmp_path)


@pytest.mark.parametrize("text", ["=A1&x", "+x", "-x", "@x", "'x", "'=x", "''-x"])
def test_formula_escape_is_removed_only_from_woesql_layout(tmp_path, text):
    escaped = text if text == "'x" else f"'{text}"
    path = tmp_path / "bins.csv"
    path.write_text(
        f"feature,bin,count,share,events,non_events,event_rate,woe,iv\n{escaped},{escaped},2,1,1,1,0.5,3,0\n"
    )
    assert woesql.from_table(path).transform(pd.DataFrame({text: [text]})).iloc[0, 0] == 3

    path.write_text(f"feature,bin,woe\n{escaped},{escaped},3\n")
    assert woesql.from_table(path).transform(pd.DataFrame({escaped: [escaped]})).iloc[0, 0] == 3
