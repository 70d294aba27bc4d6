"""The values that a PMML model compares with constants, and the cells into which those constants divide them."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from woesql.common.text import TextMatching, get_category_key
from woesql.formats.cells import Axis, CellKey, list_numeric_cells
from woesql.formats.entries import Sentinel
from woesql.formats.intervals import Interval
from woesql.formats.pmml.data_fields import DataField
from woesql.schema.base import Dtype, Value
from woesql.schema.inputs import Operand

_UNSEEN_TEXT = "\0"
"""XML cannot hold this character, so it equals no constant."""


class Cell(NamedTuple):
    sample: Value | None
    is_single_value: bool = True


@dataclass(eq=False)
class Variable:
    """A data field, or an expression that becomes a derived feature."""

    name: str
    dtype: Dtype
    text_matching: TextMatching
    data_field: DataField | None = None
    expression: str | None = None
    operands: tuple[Operand, ...] = ()
    constants: dict[Value, None] = field(default_factory=dict)

    def add_constants(self, constants: Iterable[Value]) -> None:
        self.constants.update(dict.fromkeys(constants))

    def read_value(self, cell: Cell) -> Value | None:
        """Return the value that the model compares, after the field's treatments."""
        return self.data_field.apply_treatments(cell.sample) if self.data_field else cell.sample

    def list_cells(self) -> dict[CellKey, Cell]:
        constants = [*self.constants, *(self.data_field.constants if self.data_field else ())]
        if self.dtype == "number":
            thresholds = [float(constant) for constant in constants if math.isfinite(float(constant))]
            if self.data_field and self.data_field.is_integer:
                return _list_integer_cells(thresholds)
            samples = list_numeric_cells(thresholds)
            return {key: Cell(sample, not isinstance(key, Interval) or key.is_point) for key, sample in samples.items()}
        cells: dict[CellKey, Cell] = {Sentinel.MISSING: Cell(None)}
        if self.dtype == "boolean":
            return cells | {False: Cell(False), True: Cell(True), Sentinel.UNSEEN: Cell(None)}
        for category in map(str, constants):
            key = get_category_key(category, self.text_matching)
            # Normalized text cannot equal a constant that is not normalized.
            if key and (key == category or self.text_matching == "exact"):
                cells[category] = Cell(category)
        return cells | {Sentinel.UNSEEN: Cell(_UNSEEN_TEXT, is_single_value=False)}

    def create_axis(self, cells: Iterable[CellKey], alias: str | None = None) -> Axis:
        """With `alias`, a data field becomes a derived feature of that name whose expression is the column."""
        axis = Axis(alias or self.name, self.dtype, list(cells), self.expression, self.operands, self.text_matching)
        if alias and not self.expression:
            operand = Operand(column=self.name, dtype=self.dtype)
            return axis._replace(expression=exp.column(self.name, quoted=True).sql(), operands=(operand,))
        return axis


def _list_integer_cells(thresholds: Iterable[float]) -> dict[CellKey, Cell]:
    """Return cells that each contain an integer, so that "<= 18" and ">= 19" leave no gap."""
    cuts = sorted({float(math.floor(threshold) + step) for threshold in thresholds for step in (0, 1)})
    cells: dict[CellKey, Cell] = {Sentinel.MISSING: Cell(None)}
    for start, end in itertools.pairwise([-math.inf, *cuts, math.inf]):
        sample = start if start > -math.inf else min(end - 1, 0.0)
        cells[Interval(start, end)] = Cell(sample, is_single_value=end - start == 1)
    return cells
