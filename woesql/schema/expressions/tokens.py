"""Tokenizes an expression, rejects what is not a function of the row, and parses the rest with sqlglot."""

import itertools
import re
from collections.abc import Collection

import sqlglot
from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from woesql.schema.expressions.tree import ExpressionError

CALL_PREFIX = "woesql_"
"""Added to each function's name, so that sqlglot keeps its arguments as written instead of assuming one dialect."""

_KEYWORD = re.compile(r"and|or|not|in|is|like|between|when|then|else|null|true|false|as|from|for|distinct|interval")
_SPECIAL_CALLS = frozenset({"cast", "try_cast", "safe_cast", "extract", "substring"})
"""Their arguments are separated by keywords, so sqlglot must recognize them."""
_CLOCK_KEYWORD = re.compile(r"current_(date|time|timestamp|datetime)|localtime(stamp)?|sys(date|timestamp)")
_CLOCK_FUNCTION = re.compile(
    r"now(64)?|today|yesterday|cur(date|time)|get(utc)?date|sys(utc)?datetime(offset)?|get_current_\w+"
    r"|(utc|unix|clock|statement|transaction)_(date|time|timestamp)"
)
_RANDOM_FUNCTION = re.compile(r"\w*(rand|uuid)\w*|newid|uniform|normal")
_QUOTED_TOKENS = (TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.IDENTIFIER)
_CLOCK_ADVICE = "so a row's bin would change from day to day. Use a date column, or a date such as DATE '2025-12-31'."


def parse_sql(text: str, function_names: Collection[str]) -> exp.Expr:
    """Return sqlglot's tree for `text`, in which each of `function_names` is an anonymous function."""
    # Without the parentheses, a first word such as `show` would make the rest one token.
    source = f"({text}\n)"
    try:
        # SQLite's tokenizer accepts all three ways of quoting a name: "x", `x` and [x].
        tokens = sqlglot.tokenize(source, "sqlite")
        _validate_tokens(tokens)
        _mark_names(tokens, function_names)
        [tree] = sqlglot.Dialect.get_or_raise(None).parser().parse(tokens, source)
    except sqlglot.errors.SqlglotError as error:
        details = error.errors[0] if isinstance(error, sqlglot.errors.ParseError) and error.errors else {}
        location = f" near {details['highlight']!r}" if details.get("highlight", ")") != ")" else ""
        raise ExpressionError(
            f"is not valid SQL{location}. Check its operators, parentheses and quotes, and put a column name that "
            "has spaces in double quotes."
        ) from None
    assert tree is not None
    return tree


def _get_word(token: Token) -> str:
    """Return an unquoted word in lower case, or "" for any other token."""
    is_word = token.token_type not in _QUOTED_TOKENS and re.fullmatch(r"[^\W\d]\w*", token.text)
    return token.text.lower() if is_word else ""


def _validate_tokens(tokens: list[Token]) -> None:
    depth = 0
    for token, next_token in itertools.pairwise(tokens):
        word = _get_word(token)
        is_call = next_token.token_type == TokenType.L_PAREN
        depth += {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(token.token_type, 0)
        if word in ("select", "exists"):
            raise ExpressionError(
                f"has a subquery ({word.upper()}), but it can read only the columns of one row. "
                "Join the value to the data as a column."
            )
        if _CLOCK_KEYWORD.fullmatch(word) or (is_call and _CLOCK_FUNCTION.fullmatch(word)):
            raise ExpressionError(f"reads the clock ({token.text}), {_CLOCK_ADVICE}")
        if is_call and _RANDOM_FUNCTION.fullmatch(word):
            raise ExpressionError(
                f"uses random numbers ({token.text}), so a row's bin would change on every run. Remove the call."
            )
        if depth < 1 or token.token_type == TokenType.SEMICOLON:
            raise ExpressionError(f"has an unexpected {token.text!r}. Give a single SQL expression.")


def _mark_names(tokens: list[Token], function_names: Collection[str]) -> None:
    """Mark every word that is not part of the subset's grammar as a name, so that `balance / limit` is valid."""
    open_case_count = 0
    for previous, token, following in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word = _get_word(token)
        is_type = previous.token_type in (TokenType.ALIAS, TokenType.DCOLON) or following.token_type == TokenType.STRING
        if word == "case":
            open_case_count += 1
        elif word == "end" and open_case_count:
            open_case_count -= 1
        elif not word or _KEYWORD.fullmatch(word) or is_type:
            continue
        elif following.token_type != TokenType.L_PAREN:
            # The unit of EXTRACT must stay a bare word.
            if following.token_type != TokenType.FROM:
                token.token_type = TokenType.IDENTIFIER
        elif word in function_names and word not in _SPECIAL_CALLS:
            token.token_type = TokenType.VAR
            token.text = CALL_PREFIX + word
        elif word not in _SPECIAL_CALLS:
            raise ExpressionError(
                f"calls {token.text}, which is not in the portable subset. Use arithmetic, comparisons, CASE, "
                "COALESCE, NULLIF, ABS, FLOOR, LEAST, GREATEST, LEFT, DATEDIFF or TIMESTAMPDIFF, or compute the "
                "value in a column of the data."
            )
