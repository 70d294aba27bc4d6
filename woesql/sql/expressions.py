"""What templates/sql/macros/expressions.sql needs to compile the expression of a derived feature."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from woesql.schema.expressions import MAX_MAGNITUDE, MIN_MAGNITUDE, Expression
from woesql.schema.inputs import Operand


@dataclass(frozen=True)
class ExpressionPlan:
    text: str
    operands: tuple[Operand, ...]
    """Each has a conversion only if the SQL must apply it."""
    tree: Expression = field(compare=False)

    @property
    def operand_by_column(self) -> Mapping[str, Operand]:
        return {operand.column: operand for operand in self.operands}

    @property
    def magnitude_range(self) -> Markup:
        """The bounds of a BETWEEN. They are shorter than exact literals, and need not be exact."""
        return Markup(f"{MIN_MAGNITUDE} AND {MAX_MAGNITUDE}".replace("+", ""))
