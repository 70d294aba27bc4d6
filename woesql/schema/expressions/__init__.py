"""The expression of a derived feature: its portable subset of SQL, parsed to a small typed tree."""

from woesql.schema.expressions.checking import infer_operand_dtypes, parse_expression
from woesql.schema.expressions.syntax import list_expression_columns
from woesql.schema.expressions.tree import MAX_MAGNITUDE, MIN_MAGNITUDE, Expression, ExpressionError

__all__ = [
    "MAX_MAGNITUDE",
    "MIN_MAGNITUDE",
    "Expression",
    "ExpressionError",
    "infer_operand_dtypes",
    "list_expression_columns",
    "parse_expression",
]
