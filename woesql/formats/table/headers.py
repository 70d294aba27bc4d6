"""Identifies the columns of a bin table by their headers."""

import re
import unicodedata
from collections.abc import Mapping

from woesql.common.errors import InputError
from woesql.common.text import format_list, normalize_column_name, suggest_choice
from woesql.formats.notes import ImportNotes
from woesql.formats.table.sheets import Sheet
from woesql.schema.rules import Closed

type HeaderByField = dict[str, str]

COUNT_FIELDS = ("count", "events", "non_events")
NUMERIC_FIELDS = ("lower", "upper", "woe", "points", "base_points", "event_rate", *COUNT_FIELDS)

_EVENT = r"(events?|bads?|defaults?|defaulters?|pos|positives?)"
_NON_EVENT = rf"(non{_EVENT}|no(event|default)s?|goods?|neg|negatives?)"
_NUMBER_OF = r"(n|no|num|number|cnt|count|total|#)(of)?"
_ROWS = r"(obs|observations?|rows|records?|rec|loans|accounts|borrowers|customers|applicants|samples?|cases|train)"
_BOUND_SUFFIX = r"(bound|limit|value|val|edge|bin)?((in|ex)cl(usive|uded)?)?"
_HEADER_PATTERNS = frozendict(
    feature=(
        r"(input|original)?(feature|variable|var|characteristic|predictor|column)s?(name)?|caracteristica|变量名?称?|特征名?称?",
        r"name|field(name)?|factor|input",
    ),
    type=(r"(feature|variable|var|data|d)?type",),
    values=(r"values",),
    lower=(rf"(bin|range)?(lower|low|min|minimum|from|start|left){_BOUND_SUFFIX}|lb|ll",),
    upper=(rf"(bin|range)?(upper|high|max|maximum|to|end|right){_BOUND_SUFFIX}|ub|ul",),
    bin=(
        r"(bin|label|attribute|value|range|band|bucket|interval|group|class|level|condition|cutpoint)s?"
        r"(label|name|range|value)?|categor(y|ies)|subname|atributo|分箱(区间)?|区间",
    ),
    woe=(r"storedwoe", r"(bin)?(woe|weightofevidence)(values?|woe|值|goodoverbad|badovergood)?"),
    points=(
        r"(scorecard|partial|bin|attribute|score|final)?(points?|pts|scores?)(rounded|final)?|puntaje|得分|分数|分值",
    ),
    base_points=(r"base(points|score)",),
    count=(rf"n|cnt|counts?|total|freq|frequency|({_NUMBER_OF})?{_ROWS}|total(count|cnt|n)|counttotal|样本总?数",),
    events=(rf"({_NUMBER_OF})?{_EVENT}(count|cnt|num|n|#)?|坏(样本|客户)数",),
    non_events=(rf"({_NUMBER_OF})?{_NON_EVENT}(count|cnt|num|n|#)?|好(样本|客户)数",),
    event_rate=(rf"(sample|observed)?{_EVENT}(rate|prob)(train|%)?|坏(样本|客户)率",),
    reason=(r"reason",),
    reason_code=(r"reasoncode",),
    text_matching=(r"textmatching",),
)
"""For each field, patterns in descending order of preference. A header is used for one field at most."""
_EXPORT_FIELDS = ("definition", "segment")
"""Fields that only woesql's own exports have."""
_POINTS_LIKE_HEADER = re.compile(r"point|score|pts|woe")
_DERIVED_HEADER = re.compile(
    r"column\d+|unnamed\d*|index|note|iv|js|ks|bin(id|iv)|totaliv|informationvalue|breaks|isspecialvalues"
    r"|.*(%|pct|percent|rate|prob|share|distr?).*"
)
"""Row numbers, and statistics that follow from the other columns."""
_SEGMENT_HEADER = re.compile(r"(segment|scorecard|card|model)(id|name)?")
_BIN_NUMBER = re.compile(r"\s*(-?\d{1,3}(\.0)?|\.)\s*")
_OPERATOR = re.compile(r"[<>]=?|[≤≥]")
_ADVICE = "Name its columns with --column FIELD=HEADER (columns=), such as --column points=Score."


def match_headers(sheet: Sheet, named_columns: Mapping[str, str]) -> HeaderByField:
    """Return the header of each field that `sheet` has. `named_columns` overrides the usual spellings."""
    header_by_field = _resolve_named_columns(sheet, named_columns)
    for field, patterns in _HEADER_PATTERNS.items():
        for pattern in patterns:
            unused = (header for header in sheet.columns if header not in header_by_field.values())
            matches = [header for header in unused if re.fullmatch(pattern, compact_header(header))]
            if field == "bin" and len(matches) > 1:
                matches = _find_label_headers(sheet, matches, header_by_field)
            if matches and field not in header_by_field:
                header_by_field[field] = _require_one(sheet, field, matches)
    if "definition" in sheet.columns and {"values", "text_matching"} <= header_by_field.keys():
        header_by_field |= {field: field for field in _EXPORT_FIELDS if field in sheet.columns}

    if not header_by_field.keys() & {"woe", "points"} and not has_counts(header_by_field):
        return {}
    if not header_by_field.keys() & {"bin", "values", "lower", "upper"}:
        return {}
    if not has_counts(header_by_field):
        header_by_field = {field: header for field, header in header_by_field.items() if field not in COUNT_FIELDS}
    elif "events" in header_by_field or "non_events" in header_by_field:
        header_by_field.pop("event_rate", None)
    return header_by_field


def has_counts(header_by_field: HeaderByField) -> bool:
    fields = header_by_field.keys()
    return len(fields & COUNT_FIELDS) > 1 or fields >= {"count", "event_rate"}


def compact_header(header: str) -> str:
    """Return `header` in lower case, with only its letters, digits, "#" and "%", so that "% bad" is not "bad"."""
    return re.sub(r"[^\w#%]|_", "", unicodedata.normalize("NFKD", header.lower()))


def infer_closed(header_by_field: HeaderByField) -> Closed | None:
    """Return "right" if the headers of the bounds state it, as "Min (>)" and "Max (inclusive)" do."""
    lower, upper = (header_by_field.get(field, "").lower() for field in ("lower", "upper"))
    includes_lower = re.search("[=≤≥]|incl", lower)
    excludes_lower = re.search("[<>]|excl", lower)
    includes_upper = re.search("[=≤≥]|incl", upper)
    return "right" if (excludes_lower or includes_upper) and not includes_lower else None


def reject_operator_column(sheet: Sheet, header_by_field: HeaderByField) -> None:
    """Raise InputError for an unused column of comparison operators, without which thresholds would be categories."""
    if header_by_field.keys() & {"lower", "upper"}:
        return
    for header, column in sheet.columns.items():
        cells = (cell.strip() for cell in column.to_pylist() if cell)
        if header not in header_by_field.values() and any(map(_OPERATOR.fullmatch, cells)):
            raise InputError(
                f"The column {header!r} of {sheet} has comparison operators. "
                "Move each one into the label of its bin, as in '< 25', and remove the column."
            )


def reject_segment_column(sheet: Sheet, header_by_field: HeaderByField) -> None:
    """Raise InputError for an unused column that names several scorecards, whose points would otherwise be summed."""
    for header, column in sheet.columns.items():
        is_unused_segment = header not in header_by_field.values() and _SEGMENT_HEADER.fullmatch(compact_header(header))
        if is_unused_segment and len(set(filter(None, column.to_pylist()))) > 1:
            raise InputError(
                f"The column {header!r} of {sheet} names several scorecards, but not which rows each one scores. "
                "Import the bins of each one separately or, if they form one scorecard, remove the column."
            )


def build_header_error(sheet: Sheet) -> InputError:
    return InputError(
        "A bin table needs the columns feature, bin, and one of woe, points or counts, but "
        f"{sheet} has {format_list(sheet.columns, 20)}. {_ADVICE}"
    )


def note_ignored_headers(sheet: Sheet, header_by_field: HeaderByField, notes: ImportNotes) -> None:
    ignored = [
        header
        for header in sheet.columns
        if header not in header_by_field.values()
        and (_POINTS_LIKE_HEADER.search(key := compact_header(header)) or not _DERIVED_HEADER.fullmatch(key))
    ]
    if ignored and "definition" not in header_by_field:
        notes.add(
            f"Ignored the columns {format_list(ignored, 30)}. If one has points, WoE or counts, name it with "
            "--column FIELD=HEADER (columns=). Counts need two of count, events and non_events."
        )


def _resolve_named_columns(sheet: Sheet, named_columns: Mapping[str, str]) -> HeaderByField:
    header_by_key = {normalize_column_name(header): header for header in sheet.columns}
    for field in named_columns:
        if field not in _HEADER_PATTERNS:
            raise InputError(
                f"columns (--column) has the unknown field {field!r}. {suggest_choice(field, _HEADER_PATTERNS)}"
            )
    keys = {field: normalize_column_name(header) for field, header in named_columns.items()}
    return {field: header_by_key[key] for field, key in keys.items() if key in header_by_key}


def validate_named_columns(sheets: list[Sheet], named_columns: Mapping[str, str]) -> None:
    headers = [header for sheet in sheets for header in sheet.columns]
    for header in named_columns.values():
        if normalize_column_name(header) not in map(normalize_column_name, headers):
            raise InputError(
                f"columns (--column) names {header!r}, which the bin table lacks. {suggest_choice(header, headers)}"
            )


def _find_label_headers(sheet: Sheet, headers: list[str], header_by_field: HeaderByField) -> list[str]:
    """Return `headers` without those that number the bins or describe the feature, as SAS's Group and Label do."""
    names = sheet.columns[header_by_field["feature"]].to_pylist() if "feature" in header_by_field else []
    label_headers = []
    for header in headers:
        cells = sheet.columns[header].to_pylist()
        texts = set(filter(None, cells))
        is_numbering = len(texts) > 1 and all(map(_BIN_NUMBER.fullmatch, texts))
        pairs = [(name, cell) for name, cell in zip(names, cells, strict=False) if cell]
        is_description = len(cells) > len(set(pairs)) == len(dict(pairs)) and bool(names)
        if not is_numbering and not is_description:
            label_headers.append(header)
    return label_headers or headers


def _require_one(sheet: Sheet, field: str, headers: list[str]) -> str:
    if len(headers) > 1:
        raise InputError(
            f"In {sheet}, any of {format_list(headers)} could be the bin table's {field} column. "
            f"Choose one with --column {field}=HEADER (columns=)."
        )
    return headers[0]
