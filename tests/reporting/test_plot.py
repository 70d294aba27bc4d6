import io

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::woesql.WoesqlWarning")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plot_has_a_woe_bar_for_each_bin(special_text_scorecard):
    figure = special_text_scorecard.plot("kind")

    bar_widths = [bar.get_width() for bar in figure.axes[0].patches]
    assert bar_widths == special_text_scorecard.table("kind")["woe"].tolist()
    # Saving renders the labels, which fails if matplotlib parses one as math text.
    figure.savefig(io.BytesIO())
