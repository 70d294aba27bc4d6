"""Plots a feature's bins with matplotlib."""

import textwrap

lazy from matplotlib.colors import LinearSegmentedColormap
lazy from matplotlib.figure import Figure

from woesql.common.errors import import_extra
from woesql.common.escaping import escape_unprintable
from woesql.reporting.bin_values import BinValues, get_bin_values
from woesql.reporting.display import format_feature_title
from woesql.schema.feature import Feature
from woesql.schema.model_spec import ModelSpec

_RISKIER_COLOUR = "#b4472f"
_SAFER_COLOUR = "#2f6690"
_NEUTRAL_COLOUR = "#b8c0c8"
_WIDTH_INCHES = 8
_MARGIN_HEIGHT_INCHES = 1.5
_BAR_HEIGHT_INCHES = 0.35
_MAX_HEIGHT_INCHES = 60
_MAX_LABEL_LENGTH = 40
_HEAT_MAP_LIMIT = 1.4
"""Risks reach 1, so the darkest cell is still light enough for black text."""


def plot_feature(spec: ModelSpec, feature: Feature) -> Figure:
    """Return bar charts of the bins or, for a pair, a heat map. The figure bypasses pyplot, so it needs no display."""
    import_extra("matplotlib.figure", "plot")  # Raises an error that names the extra if matplotlib is missing.
    row_count = len(feature.axes_or_self[0].bins)
    margin = _MARGIN_HEIGHT_INCHES * len(feature.axes_or_self)
    height = min(margin + _BAR_HEIGHT_INCHES * row_count, _MAX_HEIGHT_INCHES)
    figure = Figure(figsize=(_WIDTH_INCHES, height), layout="constrained")
    figure.suptitle(escape_unprintable(format_feature_title(spec, feature)), parse_math=False)
    bin_values = get_bin_values(spec, feature)
    value_title = spec.woe_formula if bin_values.column == "woe" else "points"
    if feature.axes:
        _draw_heat_map(figure, feature, bin_values, value_title)
    else:
        _draw_bars(figure, feature, bin_values, value_title)
    return figure


def _draw_bars(figure: Figure, feature: Feature, bin_values: BinValues, value_title: str) -> None:
    value_axes, share_axes = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    bin_indices = range(len(feature.bins))
    colours = [_RISKIER_COLOUR if risk > 0 else _SAFER_COLOUR for risk in bin_values.risks]
    value_axes.barh(bin_indices, bin_values.values, color=colours)
    value_axes.axvline(0, color="black", linewidth=0.8)
    value_axes.set_yticks(bin_indices, _shorten_labels(feature), parse_math=False)
    value_axes.invert_yaxis()
    value_axes.set_xlabel(value_title)

    shares = [100 * bin.weight / (feature.totals.weight or 1) for bin in feature.bins]
    share_axes.barh(bin_indices, shares, color=_NEUTRAL_COLOUR)
    share_axes.set_xlabel("% of rows")


def _draw_heat_map(figure: Figure, pair: Feature, bin_values: BinValues, value_title: str) -> None:
    row_axis, column_axis = pair.axes_or_self
    axes = figure.subplots()
    colour_map = LinearSegmentedColormap.from_list("risk", [_SAFER_COLOUR, "white", _RISKIER_COLOUR])
    risks = [[bin_values.risks[index] for index in indices] for indices in pair.bin_index_grid]
    axes.imshow(risks, cmap=colour_map, vmin=-_HEAT_MAP_LIMIT, vmax=_HEAT_MAP_LIMIT, aspect="auto")
    for row, indices in enumerate(pair.bin_index_grid):
        for column, index in enumerate(indices):
            axes.text(column, row, f"{bin_values.values[index]:.2f}", ha="center", va="center", fontsize="small")
    column_labels = _shorten_labels(column_axis)
    axes.set_xticks(range(len(column_labels)), column_labels, parse_math=False, rotation=30, ha="right")
    axes.set_yticks(range(len(row_axis.bins)), _shorten_labels(row_axis), parse_math=False)
    axes.set_xlabel(escape_unprintable(column_axis.name), parse_math=False)
    axes.set_ylabel(escape_unprintable(row_axis.name), parse_math=False)
    axes.set_title(value_title, fontsize="medium")


def _shorten_labels(feature: Feature) -> list[str]:
    return [textwrap.shorten(escape_unprintable(label), _MAX_LABEL_LENGTH, placeholder="…") for label in feature.labels]
