import pytest

import woesql
from tests.readers.csv_text import format_csv

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


def test_mismatch_between_percentages_and_fractions_is_rejected(sample_loans, sample_model, fit_file, tmp_path):
    percentages = (sample_loans["utilisation"] * 100).map("{:.1f}%".format)
    percentage_model = fit_file(format_csv(sample_loans.assign(utilisation=percentages)))
    with pytest.raises(woesql.InputError, match="in percentages, but the frame has it in fractions"):
        percentage_model.transform(sample_loans)
    first_five_rows = woesql.file(tmp_path / "data.csv", skip_footer=595)
    with pytest.raises(woesql.InputError, match=r"in fractions, but .* has it in percentages"):
        sample_model.transform(first_five_rows)
