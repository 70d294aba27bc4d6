"""Resolves the field names of one PMML model to data fields and expressions."""

from typing import Self

from woesql.common.text import TextMatching
from woesql.formats.pmml.data_fields import DataField, get_field_dtype
from woesql.formats.pmml.document import PmmlError, get_attribute, get_child, parse_constant
from woesql.formats.pmml.elements import Element
from woesql.formats.pmml.export_fields import CAPITAL_SIGMA, TRIM_PATTERN, WHITESPACE_PATTERN

MAX_EXPANDED_ELEMENTS = 1_000_000
"""The limit on the size of all expressions after each derived field is replaced by its definition."""
MAX_FIELD_DEPTH = 30


class FieldScope:
    """The fields that the last of `models` can read. Each model is nested in the one before it."""

    def __init__(self, root: Element, models: tuple[Element, ...] = ()) -> None:
        self._root = root
        self._models = models
        self._data_elements = {
            get_attribute(field, "name"): field for field in root.iterfind("DataDictionary/DataField")
        }
        self._data_fields: dict[str, DataField] = {}
        self._mining_fields = [
            {field.get("name"): field for field in model.iterfind("MiningSchema/MiningField")} for model in models
        ]
        derived_fields = root.findall("TransformationDictionary/DerivedField")
        derived_fields += [field for model in models for field in model.iterfind("LocalTransformations/DerivedField")]
        self._derived_fields = {get_attribute(field, "name"): field for field in derived_fields}
        self._columns_by_derived_name: dict[str, tuple[frozenset[str], int]] = {}

    def enter_model(self, model: Element) -> Self:
        return type(self)(self._root, (*self._models, model))

    def resolve_field(self, reference: Element, attribute: str = "field") -> DataField | Element:
        """Return the data field or the DerivedField element that an attribute of `reference` names."""
        name = get_attribute(reference, attribute)
        if name in self._derived_fields:
            return self._derived_fields[name]
        if name not in self._data_elements:
            raise PmmlError(reference, f"it reads the field {name!r}, which is not declared. Declare it.")
        if name not in self._data_fields:
            mining_fields = [fields[name] for fields in self._mining_fields if name in fields]
            self._data_fields[name] = DataField(self._data_elements[name], mining_fields)
        return self._data_fields[name]

    def list_columns(self, element: Element) -> frozenset[str]:
        """Return the data fields that `element` reads. Raise PmmlError if it is cyclic or too large."""
        return self._expand(element, depth=0)[0]

    def _expand(self, element: Element, depth: int) -> tuple[frozenset[str], int]:
        if depth > MAX_FIELD_DEPTH:
            raise PmmlError(element, f"it refers to itself, or is nested over {MAX_FIELD_DEPTH} deep. Simplify it.")
        columns: set[str] = set()
        size = 0
        for descendant in element.iter():
            size += 1
            if "field" not in descendant.attrib:
                continue
            field = self.resolve_field(descendant)
            if isinstance(field, DataField):
                columns.add(field.name)
                continue
            name = get_attribute(field, "name")
            if name not in self._columns_by_derived_name:
                self._columns_by_derived_name[name] = self._expand(field, depth + 1)
            derived_columns, derived_size = self._columns_by_derived_name[name]
            columns |= derived_columns
            size += derived_size
        if size > MAX_EXPANDED_ELEMENTS:
            raise PmmlError(element, f"it expands to over {MAX_EXPANDED_ELEMENTS:,} elements. Simplify it.")
        return frozenset(columns), size

    def reject_conversion(self, derived_field: Element) -> None:
        """Raise PmmlError if the dataType of `derived_field` can change the value of its expression."""
        expression = get_child(derived_field)
        if derived_field.get("dataType") == "integer" and not self._is_integer(expression):
            raise PmmlError(
                derived_field, "it converts a fraction to an integer, which engines do differently. Use floor."
            )
        if expression.tag == "FieldRef":
            source = self.resolve_field(expression)
            source_dtype = source.dtype if isinstance(source, DataField) else get_field_dtype(source)
            dtype = get_field_dtype(derived_field)
            if source_dtype != dtype:
                raise PmmlError(
                    derived_field, f"it converts a {source_dtype} field to a {dtype} field. Give both one dataType."
                )

    def _is_integer(self, expression: Element) -> bool:
        """Return whether `expression` never has a fractional part."""
        match expression.tag, expression.get("function"):
            case "Constant", _:
                value = parse_constant(expression)
                return not isinstance(value, float) or value.is_integer()
            case "FieldRef", _:
                field = self.resolve_field(expression)
                element = field.element if isinstance(field, DataField) else field
                return element.get("dataType") in ("integer", "boolean")
            case "Apply", "if":
                return all(map(self._is_integer, expression[1:]))
            case "Apply", "+" | "-" | "*" | "abs" | "min" | "max":
                return all(map(self._is_integer, expression))
            case _, function:
                return function != "/"

    def remove_normalization(self, operand: DataField | Element) -> tuple[DataField | Element, TextMatching]:
        """Return the field or expression inside any calls that trim text or convert it to lower case."""
        if isinstance(operand, DataField):
            return operand, "exact"
        if operand.tag == "FieldRef" and "mapMissingTo" not in operand.attrib:
            return self.remove_normalization(self.resolve_field(operand))
        if operand.tag == "DerivedField":
            inner, matching = self.remove_normalization(get_child(operand))
            if isinstance(inner, DataField):
                self.reject_conversion(operand)
            return (operand if inner is get_child(operand) else inner), matching
        call = (operand.get("function"), *(argument.text for argument in operand[1:]))
        if call not in _MATCHING_BY_CALL or operand.attrib.keys() != ["function"]:
            return operand, "exact"
        inner, matching = self.remove_normalization(get_child(operand))
        return inner, max(matching, _MATCHING_BY_CALL[call], key=_MATCHINGS_BY_LENIENCY.index)


_MATCHINGS_BY_LENIENCY: tuple[TextMatching, ...] = ("exact", "ignore_whitespace", "ignore_case")
_MATCHING_BY_CALL: frozendict[tuple[str | None, ...], TextMatching] = frozendict(
    {
        ("replace", TRIM_PATTERN, "$1"): "exact",
        ("replace", WHITESPACE_PATTERN, " "): "ignore_whitespace",
        ("trimBlanks",): "ignore_whitespace",
        ("replace", CAPITAL_SIGMA, CAPITAL_SIGMA.lower()): "ignore_case",
        ("lowercase",): "ignore_case",
    }
)
