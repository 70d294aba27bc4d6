import pytest


@pytest.fixture
def render_report(tmp_path):
    """Return a function that writes a model's report to `tmp_path / "audit.html"` and returns its HTML."""

    def render_html(model, data=None, **options):
        path = tmp_path / "audit.html"
        model.report(path, data, **options)
        return path.read_text(encoding="utf-8")

    return render_html
