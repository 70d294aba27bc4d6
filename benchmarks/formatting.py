"""Formats benchmark results as Markdown."""


def format_table(header, rows):
    """Return a Markdown table of the strings in `header` and `rows`."""
    separator = ["---"] * len(header)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, separator, *rows])


def format_ratio(ratio):
    """Return `ratio` as a multiple such as 4.8x or 39x, never in scientific notation."""
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2g}x"
