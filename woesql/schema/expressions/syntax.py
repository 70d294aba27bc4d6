"""Converts the text of an expression to an untyped tree, in which each operation has one spelling."""

import re
from functools import cache, lru_cache

from sqlglot import exp

from woesql.common.text import normalize_column_name
from woesql.schema.expressions import functions
from woesql.schema.expressions.functions import FUNCTIONS, Call
from woesql.schema.expressions.tokens import CALL_PREFIX, parse_sql
from woesql.schema.expressions.tree import MAX_MAGNITUDE, MIN_MAGNITUDE, NULL, Expression, ExpressionError, Operation

MAX_EXPRESSION_CHARACTERS = 10_000
MAX_EXPRESSION_DEPTH = 12
MAX_EXPRESSION_NODES = 1_000
"""The limit on the nodes of the compiled SQL, which repeats some arguments."""

_MAX_DEPTH_WITH_CHAINS = 64
_SIMPLIFY_ADVICE = "Simplify it, or compute a part of it in a column of the data."
_BINARY_OPERATIONS: frozendict[type[exp.Expr], Operation] = frozendict(
    {
        exp.Add: "add",
        exp.Sub: "subtract",
        exp.Mul: "multiply",
        exp.Div: "divide",
        exp.EQ: "=",
        exp.NEQ: "<>",
        exp.LT: "<",
        exp.LTE: "<=",
        exp.GT: ">",
        exp.GTE: ">=",
    }
)
_CHAINS = ({"add", "subtract"}, {"multiply", "divide"})
"""The sets of operations that do not nest in SQL when one is the left argument of another."""
_COPIES_IN_SQL = frozendict(
    to_number=2, least=2, greatest=2, floor=3, month_boundaries=2, whole_months=6, whole_years=7
)


@lru_cache(maxsize=256)
def parse_syntax(text: str) -> Expression:
    """Return the untyped tree of `text`, or raise ExpressionError if it is outside the subset or too large."""
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        raise ExpressionError(f"is past the limit of {MAX_EXPRESSION_CHARACTERS:,} characters. {_SIMPLIFY_ADVICE}")
    try:
        tree = _convert(parse_sql(text, FUNCTIONS))
        validate_size(tree)
    except RecursionError:
        raise ExpressionError(f"is nested too deeply. {_SIMPLIFY_ADVICE}") from None
    return tree


def list_expression_columns(text: str) -> list[str]:
    """Return the columns that the expression `text` reads, each in its first spelling."""
    name_by_key: dict[str, str] = {}
    for node in parse_syntax(text).walk():
        if node.op == "column":
            name_by_key.setdefault(normalize_column_name(node.value), str(node.value))
    return list(name_by_key.values())


def validate_size(tree: Expression) -> None:
    """Raise ExpressionError if the SQL for `tree` would be too large or too deep for a parser."""

    @cache
    def count_nodes(node: Expression) -> int:
        argument_count = 1 if node.op == "in" else len(node.args)
        return 1 + _COPIES_IN_SQL.get(node.op, 1) * sum(map(count_nodes, node.args[:argument_count]))

    @cache
    def measure_depth(node: Expression, *, counts_chains: bool) -> int:
        depths = [1 + measure_depth(arg, counts_chains=counts_chains) for arg in node.args]
        if depths and not counts_chains and any({node.op, node.args[0].op} <= chain for chain in _CHAINS):
            depths[0] -= 1
        return max(depths, default=0)

    if count_nodes(tree) > MAX_EXPRESSION_NODES:
        raise ExpressionError(f"compiles to over {MAX_EXPRESSION_NODES:,} operations. {_SIMPLIFY_ADVICE}")
    if measure_depth(tree, counts_chains=True) > _MAX_DEPTH_WITH_CHAINS:
        raise ExpressionError(f"has over {_MAX_DEPTH_WITH_CHAINS} operators in a row. {_SIMPLIFY_ADVICE}")
    if measure_depth(tree, counts_chains=False) > MAX_EXPRESSION_DEPTH:
        raise ExpressionError(f"is nested over {MAX_EXPRESSION_DEPTH} levels deep. {_SIMPLIFY_ADVICE}")


def _convert(node: exp.Expr) -> Expression:
    if op := _BINARY_OPERATIONS.get(type(node)):
        return Expression(op, (_convert(node.this), _convert(node.expression)))
    if name := functions.get_call_name(node):
        return FUNCTIONS[name](Call(name, node.expressions, _convert))
    match node:
        case exp.Paren():
            return _convert(node.this)
        case exp.Column(this=exp.Identifier()) if not node.table:
            return Expression("column", value=node.name)
        case exp.Literal() | exp.National() | exp.Null() | exp.Boolean():
            return _convert_constant(node)
        case exp.Neg():
            operand = _convert(node.this)
            if operand.op == "constant" and isinstance(operand.value, float):
                return Expression("constant", value=0.0 - operand.value)
            return Expression("negate", (operand,))
        case exp.Case():
            return _convert_case(node)
        case exp.Cast():
            return _convert_cast(node)
        case exp.Extract():
            return functions.convert_date_part(Call("extract", [node.this, node.expression], _convert))
        case exp.Substring():
            return functions.convert_substring(Call("substring", list(node.iter_expressions()), _convert))
    condition = _convert_condition(node)
    return Expression("not", (condition,)) if node.args.get("negate") else condition


def _convert_constant(node: exp.Expr) -> Expression:
    if isinstance(node, exp.Null):
        return NULL
    if isinstance(node, exp.Boolean):
        return Expression("constant", value=float(node.this))
    if not node.is_number:
        if node.name.lower() == "now":
            raise ExpressionError("reads the clock ('now'). Use a date column, or a date such as DATE '2025-12-31'.")
        return Expression("constant", value=node.name)
    number = float(node.name) if re.fullmatch(r"[\d.]+([eE][-+]?\d+)?", node.name) else None
    if number is None or (number and not MIN_MAGNITUDE <= number <= MAX_MAGNITUDE):
        raise ExpressionError(f"has the number {node.name:.30}. Use 0, or one from {MIN_MAGNITUDE} to {MAX_MAGNITUDE}.")
    return Expression("constant", value=number)


def _convert_case(node: exp.Case) -> Expression:
    subject = _convert(node.this) if node.this else None
    args = []
    for branch in node.args["ifs"]:
        test = _convert(branch.this)
        args += [Expression("=", (subject, test)) if subject else test, _convert(branch.args["true"])]
    default = node.args.get("default")
    return Expression("case", (*args, _convert(default) if default else NULL))


def _convert_cast(node: exp.Cast) -> Expression:
    """Accept the casts that change no value, such as those that users add to avoid integer division."""
    operand = _convert(node.this)
    is_condition = isinstance(node.this.unnest(), exp.Predicate | exp.Connector | exp.Not)
    if node.to.is_type("date"):
        return Expression("cast", (operand,), "date")
    if not node.to.expressions and node.to.is_type(*exp.DataType.TEXT_TYPES):
        return Expression("cast", (operand,), "text")
    is_real = not node.to.expressions and node.to.is_type(*exp.DataType.REAL_TYPES)
    if is_real or (is_condition and node.to.is_type(*exp.DataType.INTEGER_TYPES)):
        return Expression("cast", (operand,), "number")
    raise ExpressionError(
        f"has a cast to {node.to.sql()}, which is not portable. Remove it, as every number is a 64-bit float, "
        "or use FLOOR."
    )


def _convert_condition(node: exp.Expr) -> Expression:
    match node:
        case exp.And() | exp.Or():
            return Expression("and" if isinstance(node, exp.And) else "or", tuple(map(_convert, node.flatten())))
        case exp.Not():
            return Expression("not", (_convert(node.this),))
        case exp.Is(expression=exp.Null()):
            return Expression("is_null", (_convert(node.this),))
        case exp.Is(expression=exp.Boolean()):
            value = _convert(node.this)
            is_present = Expression("not", (Expression("is_null", (value,)),))
            return Expression("and", (is_present, value if node.expression.this else Expression("not", (value,))))
        case exp.Between() if not node.args.get("symmetric"):
            value = _convert(node.this)
            low, high = (_convert(node.args[bound]) for bound in ("low", "high"))
            return Expression("and", (Expression(">=", (value, low)), Expression("<=", (value, high))))
        case exp.In() if node.expressions:
            value = _convert(node.this)
            members = tuple(map(_convert, node.expressions))
            if all(member.op == "constant" for member in members):
                return Expression("in", (value, *members))
            return Expression("or", tuple(Expression("=", (value, member)) for member in members))
        case exp.Like(expression=exp.Literal(is_string=True)) if re.fullmatch(r"[^%_\\]+%", node.expression.name):
            prefix = Expression("constant", value=node.expression.name.removesuffix("%"))
            return functions.build_prefix_test(_convert(node.this), prefix)
    sql = re.sub(f'(?i){CALL_PREFIX}|"', "", node.sql(comments=False))
    raise ExpressionError(
        f"has {sql!r:.80}, which is not in the portable subset. Rewrite it with the operations in docs/features.md, "
        "or compute the value in a column of the data."
    )
