import pandas as pd
import pytest

import woesql
from tests.support import assert_same_bins, assert_same_rows, format_income

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_thousands_points_require_decimal_option(sample_loans, sample_model, tmp_path):
    path = tmp_path / "loans.xlsx"
    format_income(sample_loans, lambda income: f"{income:,.0f}".replace(",", ".")).to_excel(path, index=False)
    with pytest.raises(woesql.InputError, match="decimals or thousands"):
        sample_model.transform(path)
    assert_same_rows(sample_model.transform(woesql.file(path, decimal=",")), sample_model.transform(sample_loans))


def test_sheet_option_selects_a_later_sheet(sample_loans, sample_model, tmp_path, caplog):
    path = tmp_path / "loans.xlsx"
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"note": ["x"]}).to_excel(writer, sheet_name="Notes")
        sample_loans.to_excel(writer, sheet_name="Loans", index=False, startrow=2, startcol=1)
    assert_same_bins(woesql.fit(woesql.file(path, sheet="loans"), "status", "bad"), sample_model)
    with pytest.raises(woesql.InputError, match="no column"):
        woesql.fit(path, "status", "bad")
    assert "--sheet" in caplog.text


def test_hidden_sheet_is_skipped(sample_loans, sample_model, tmp_path):
    path = tmp_path / "loans.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        sample_loans.head(99).to_excel(writer, sheet_name="Old", index=False)
        sample_loans.to_excel(writer, sheet_name="Loans", index=False)
        writer.sheets["Old"].sheet_state = "hidden"
    assert_same_bins(woesql.fit(path, "status", "bad"), sample_model)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["x", "#REF!", 2], "the error #REF! where a bin should be"),
        (["x", "=E1", 2], "'bin' has a formula"),
        (["x", "Rent", "=LN(2)"], "'woe' has a formula"),
    ],
)
def test_error_or_uncalculated_cell_in_bin_table_is_rejected(tmp_path, row, message):
    path = tmp_path / "bins.xlsx"
    bin_table = pd.DataFrame([["x", "Own", 1], row], columns=["feature", "bin", "woe"])
    bin_table.to_excel(path, index=False, engine="openpyxl")
    with pytest.raises(woesql.InputError, match=message):
        woesql.from_table(path)
