"""The cell type that the workbook's sheets use for a live formula."""

from typing import NamedTuple

FIRST_DATA_ROW_NUMBER = 2
"""Excel numbers rows from 1, and row 1 has the headings."""


class Formula(NamedTuple):
    """An Excel formula without its leading `=`, and its result for programs that do not recalculate."""

    expression: str
    cached_value: float
