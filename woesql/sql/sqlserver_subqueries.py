"""Turns a SQL Server query into one that is valid as a subquery, where WITH and a bare ORDER BY are not allowed."""

from dataclasses import dataclass

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.tokenizer_core import Token

from woesql.common.errors import InputError

_VIEW_ADVICE = "Create a view from the query, and pass the name of the view."


@dataclass(frozen=True)
class _Cte:
    body: str
    column_list: str


def convert_to_subquery(query: str) -> str:
    """Return `query` with each reference to a CTE replaced by the CTE's text, which is how SQL Server evaluates it.

    The rest of the text is unchanged. Raise InputError for a recursive CTE, or an ORDER BY without TOP or OFFSET.
    """
    tokens = _list_outer_tokens(query)
    keywords = {token.text.upper() for token in tokens if token.token_type != TokenType.IDENTIFIER}
    has_order_by = any(token.token_type == TokenType.ORDER_BY for token in tokens)
    if has_order_by and not keywords & {"TOP", "OFFSET"}:
        raise InputError("SQL Server does not allow ORDER BY in a subquery. Remove it from the query.")
    if tokens[0].token_type != TokenType.WITH:
        return query
    ctes: dict[str, _Cte] = {}
    try:
        while tokens[0].token_type in (TokenType.WITH, TokenType.COMMA):
            _, name, *tokens = tokens
            column_list = ""
            if tokens[0].token_type == TokenType.L_PAREN:
                opening, closing, *tokens = tokens
                column_list = query[opening.start : closing.end + 1]
            _, opening, closing, *tokens = tokens
            body = query[opening.end + 1 : closing.start]
            if any(table.name.lower() == name.text.lower() for table in _find_unqualified_tables(body)):
                raise InputError(f"SQL Server does not allow the recursive CTE {name.text!r} here. {_VIEW_ADVICE}")
            ctes[name.text.lower()] = _Cte(_inline_ctes(body, ctes), column_list)
        return _inline_ctes(query[tokens[0].start :], ctes)
    except InputError:
        raise
    except (sqlglot.errors.SqlglotError, IndexError, ValueError) as error:
        raise InputError(f"Cannot parse the WITH clause of {query!r:.80}. {_VIEW_ADVICE}") from error


def _list_outer_tokens(query: str) -> list[Token]:
    """Return the tokens of `query` that are not inside parentheses, with the outermost parentheses themselves."""
    outer_tokens = []
    depth = 0
    for token in sqlglot.tokenize(query, "tsql"):
        if token.token_type == TokenType.R_PAREN:
            depth -= 1
        if depth == 0:
            outer_tokens.append(token)
        if token.token_type == TokenType.L_PAREN:
            depth += 1
    return outer_tokens


def _find_unqualified_tables(query: str) -> list[exp.Table]:
    """Return the tables of `query` that could be CTEs, from last to first."""
    tables = [
        table
        for table in sqlglot.parse_one(query, "tsql").find_all(exp.Table)
        if isinstance(table.this, exp.Identifier) and len(table.parts) == 1 and not table.this.args.get("temporary")
    ]
    return sorted(tables, key=lambda table: -table.this.meta["start"])


def _inline_ctes(query: str, ctes: dict[str, _Cte]) -> str:
    for table in _find_unqualified_tables(query):
        if cte := ctes.get(table.name.lower()):
            start = table.this.meta["start"]
            alias = table.args["alias"].this if table.alias else table.this
            end = alias.meta["end"] + 1
            alias_text = query[alias.meta["start"] : end]
            query = f"{query[:start]}({cte.body}\n) AS {alias_text}{cte.column_list}{query[end:]}"
    return query
