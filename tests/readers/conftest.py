import pytest

import woesql


@pytest.fixture(scope="session")
def sample_loans(loans):
    """600 loans with five columns. One housing category contains a comma, so a CSV file must quote it."""
    frame = loans.head(600)[["age", "income", "utilisation", "housing", "status"]]
    return frame.assign(income=frame["income"].astype(float), housing=frame["housing"].replace("Own", "Own, outright"))


@pytest.fixture(scope="session")
def sample_model(sample_loans):
    """The model fitted on `sample_loans` in memory, which a file with the same data must reproduce."""
    return woesql.fit(sample_loans, "status", "bad")


@pytest.fixture
def fit_file(tmp_path):
    """A function that writes text or bytes to a file in `tmp_path` and fits a model on that file."""

    def write_and_fit(content, file_name="data.csv", rules=None, **file_options):
        path = tmp_path / file_name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return woesql.fit(woesql.file(path, **file_options), "status", "bad", rules=rules)

    return write_and_fit
