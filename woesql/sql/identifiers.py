"""Column and table names: parsing them, quoting them, and fitting them to an engine's limits."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib import resources

import sqlglot
from sqlglot import TokenType, exp

from woesql.common.errors import InputError
from woesql.common.text import normalize_text
from woesql.sql.dialects import Dialect
from woesql.sql.sqlserver_subqueries import convert_to_subquery

# Any whitespace and comments, then an opening parenthesis or a keyword that starts a query.
_QUERY_START_PATTERN = re.compile(
    r"(?:\s|--[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*(?:\(|(?:select|with|from)[\s(*])", re.IGNORECASE
)
# One part of a dotted name: "quoted", `quoted`, [quoted] or unquoted.
_TABLE_PART_PATTERN = re.compile(r'"(?:[^"]|"")+"|`[^`]+`|\[(?:[^]]|]])+]|[^."`[\];]+')
# The engines on which an unquoted part may contain more than letters, digits and underscores.
_UNQUOTED_PART_PATTERNS = frozendict(
    oracle=r"[A-Za-z][A-Za-z0-9_$#]*",
    snowflake=r"[A-Za-z_][A-Za-z0-9_$]*",
    sqlserver=r"[A-Za-z_#][A-Za-z0-9_$#@]*",
)
_ORACLE_LINK_PATTERN = re.compile(r"(?P<table>[^@]+)(?P<link>@[A-Za-z][A-Za-z0-9_$#.@]*)")
# The engines on which `database..table` names a table in the default schema.
_DEFAULT_SCHEMA_DIALECTS = ("sqlserver", "snowflake")
# The arguments of `exp.Table` for the table, the schema and the catalog.
_TABLE_PART_KEYS = ("this", "db", "catalog")
_NAME_HASH_LENGTH = 6
_MAX_NAME_SUFFIX_BYTES = 8


@cache
def _load_reserved_words() -> frozenset[str]:
    """Return the words that at least one engine reserves. Quoting them on every engine is harmless."""
    return frozenset(resources.files("woesql.sql").joinpath("reserved_words.txt").read_text().split())


def _is_reserved_word(name: str) -> bool:
    return name.lower() in _load_reserved_words()


def build_identifier(name: str, dialect: Dialect, *, exact: bool = False) -> exp.Identifier:
    """Return `name` as an identifier that is quoted only if necessary.

    An engine that converts unquoted names to upper case stores a file's `age` column as AGE, so by default a simple
    name is left unquoted for the engine to convert. Pass `exact=True` if `name` is the name as the engine stores it.
    """
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        return exp.Identifier(this=name, quoted=True)
    if dialect.folds_to_upper and not exact:
        if _is_reserved_word(name):
            return exp.Identifier(this=name.upper(), quoted=True)
        return exp.Identifier(this=name, quoted=False)
    name_if_unquoted = name.upper() if dialect.folds_to_upper else name.lower()
    return exp.Identifier(this=name, quoted=name != name_if_unquoted or _is_reserved_word(name))


def sanitize_column_name(name: str, dialect: Dialect) -> str:
    """Return `name` with an underscore in place of each character that `dialect` forbids in a column name."""
    if not dialect.illegal_name_pattern:
        return name
    return re.sub(dialect.illegal_name_pattern, "_", name)


def make_legal_name(name: str, dialect: Dialect) -> str:
    """Return `name` as a legal name for a new column in `dialect`.

    If `name` is too long, its middle is replaced by a hash, so it stays unique and keeps a suffix such as `_woe`.
    """
    name = sanitize_column_name(name, dialect)
    encoded_name = name.encode()
    if len(encoded_name) <= dialect.max_identifier_bytes:
        return name
    name_hash = hashlib.sha256(encoded_name).hexdigest()[:_NAME_HASH_LENGTH]
    last_word = name.rpartition("_")[2]
    # Slicing bytes can split a character, which `errors="ignore"` then drops.
    truncated_word = last_word.encode()[-_MAX_NAME_SUFFIX_BYTES:].decode(errors="ignore")
    suffix = f"_{name_hash}_{truncated_word}"
    max_prefix_bytes = dialect.max_identifier_bytes - len(suffix.encode())
    return encoded_name[:max_prefix_bytes].decode(errors="ignore") + suffix


class Namespace:
    """Allocates names that differ, ignoring case, from those in `taken` and from each other."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._used_names = {normalize_text(name) for name in taken}

    def allocate(self, name: str) -> str:
        """Reserve and return `name`, with `_value` appended as many times as it takes to be unique."""
        while normalize_text(name) in self._used_names:
            name += "_value"
        self._used_names.add(normalize_text(name))
        return name


def is_query(text: str) -> bool:
    """Return whether `text` is a query rather than a table name."""
    return _QUERY_START_PATTERN.match(text) is not None


def parse_table_name(name: str, dialect: Dialect) -> exp.Table:
    """Parse `name` as [[catalog.]schema.]table. Simple unquoted parts stay unquoted, so the engine sets their case."""
    if "://" in name:  # The message omits the URL, which may contain a password.
        raise InputError("The table name is a URL. Pass the URL as --db, or as con in woesql.table().")
    if dialect.name == "oracle" and (link_match := _ORACLE_LINK_PATTERN.fullmatch(name)):
        table = parse_table_name(link_match["table"], dialect)
        table.set("this", exp.Identifier(this=table.this.sql("oracle") + link_match["link"], quoted=False))
        return table
    parts = _TABLE_PART_PATTERN.findall(name)
    if dialect.name in _DEFAULT_SCHEMA_DIALECTS and len(parts) == 2 and "..".join(parts) == name:
        catalog, table_name = (_parse_table_part(part, dialect) for part in parts)
        return exp.Table(this=table_name, db="", catalog=catalog)
    part_identifiers = [_parse_table_part(part, dialect) for part in parts]
    if dialect.name == "bigquery":
        part_identifiers = _split_bigquery_path(part_identifiers)
    if ".".join(parts) != name or not 0 < len(part_identifiers) <= len(_TABLE_PART_KEYS):
        raise InputError(f"{name!r} is neither a table name nor a SELECT. Write it as schema.table.")
    return exp.Table(**dict(zip(_TABLE_PART_KEYS, reversed(part_identifiers), strict=False)))


def _parse_table_part(part: str, dialect: Dialect) -> exp.Identifier:
    if part[0] in '"`[':
        closing_quote = part[-1]
        return exp.Identifier(this=part[1:-1].replace(closing_quote * 2, closing_quote), quoted=True)
    pattern = _UNQUOTED_PART_PATTERNS.get(dialect.name, r"[A-Za-z_][A-Za-z0-9_]*")
    if re.fullmatch(pattern, part) and not _is_reserved_word(part):
        return exp.Identifier(this=part, quoted=False)
    return build_identifier(part, dialect)


def _split_bigquery_path(parts: list[exp.Identifier]) -> list[exp.Identifier]:
    """Split at the dots inside backticks too. Extra dots belong to the project, as in `example.com:project`."""
    if not any("." in part.name for part in parts):
        return parts
    names = ".".join(part.name for part in parts).rsplit(".", len(_TABLE_PART_KEYS) - 1)
    return [exp.Identifier(this=name, quoted=True) for name in names]


def format_table_source(name_or_query: str, dialect: Dialect) -> str:
    """Return the SQL that follows FROM. A query is already in `dialect`, so it is parenthesized but not transpiled."""
    text = name_or_query.strip()
    if is_query(text):
        query = extract_single_statement(text, dialect)
        if dialect.name == "sqlserver":
            query = convert_to_subquery(query)
        return f"(\n{query}\n)"
    return parse_table_name(text, dialect).sql(dialect.sqlglot_name)


def extract_single_statement(text: str, dialect: Dialect) -> str:
    """Return the user's SQL `text` without its trailing semicolon, ready to be embedded in parentheses.

    Raise InputError if `text` has another semicolon, or closes a parenthesis that it did not open.
    """
    try:
        tokens = sqlglot.tokenize(text, dialect.sqlglot_name)
    except sqlglot.errors.SqlglotError as error:
        raise InputError(f"Cannot read the SQL {text!r:.80}. Check for an unclosed quote or comment.") from error
    if tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        trailing_semicolon = tokens.pop()
        text = text[: trailing_semicolon.start]
    depth = 0
    for token in tokens:
        if token.token_type == TokenType.L_PAREN:
            depth += 1
        elif token.token_type == TokenType.R_PAREN:
            depth -= 1
        if depth < 0 or token.token_type == TokenType.SEMICOLON:
            raise InputError(f"The SQL {text!r:.80} has an unexpected {token.text!r}. Pass a single statement.")
    return text
