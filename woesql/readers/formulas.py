"""Finds workbook formulas that were written by a library and never calculated.

Such a formula has no cached value, or a placeholder, so it would be read as a missing value or as zero.
"""

import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc

from woesql.common.errors import import_extra
from woesql.readers.locations import FileLocation

UNCALCULATED = "#UNCALCULATED!"
"""The text that replaces an uncalculated formula, so that the error is raised only if its column is used."""


class _FormulaCell(NamedTuple):
    attributes: dict[str, str]
    """The attributes of the cell's XML element, in which `r` is a reference such as B7."""
    cached_value: str | None


def find_uncalculated_cells(path: Path, sheet_name: str) -> list[tuple[int, int]]:
    """Return the zero-based row and column index of each uncalculated formula in the sheet `sheet_name`.

    This parses the sheet's XML. calamine returns only values, and openpyxl returns the same cell for a text formula
    that was never calculated as for one whose result is the empty string.
    """
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    with ZipFile(path) as archive:
        # Parsing is slow and most data sheets have no formulas, so first search the bytes for a formula tag.
        paths_with_formulas = {
            name for name in archive.namelist() if "worksheets/" in name and b"f>" in archive.read(name)
        }
        if not paths_with_formulas:
            return []
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        sheet_path = _find_sheet_path(archive, workbook, sheet_name)
        if sheet_path not in paths_with_formulas:
            return []
        cells = list(_read_formula_cells(archive, sheet_path))
    # XlsxWriter caches 0 for every formula and sets fullCalcOnLoad.
    has_only_placeholders = _requests_recalculation(workbook) and all(
        cell.cached_value in (None, "0") for cell in cells
    )
    if not has_only_placeholders:
        cells = [cell for cell in cells if cell.cached_value is None]
    parse_reference = import_extra("xlsxwriter.utility", "excel").xl_cell_to_rowcol
    return [parse_reference(cell.attributes["r"]) for cell in cells]


def find_formula_errors(columns: Mapping[str, pa.ChunkedArray], file: FileLocation) -> dict[str, str]:
    """Return an error message for each of `columns` that contains an uncalculated formula."""
    if not file.is_workbook:
        return {}
    errors = {}
    for name, column in columns.items():
        row_index = find_first_uncalculated(column)
        if row_index is not None:
            errors[name] = (
                f"In {file.path}, the column {name!r} has a formula that was never calculated, in data row "
                f"{row_index + 1:,}. Open the workbook in a spreadsheet program, recalculate it and save it."
            )
    return errors


def find_first_uncalculated(column: pa.ChunkedArray) -> int | None:
    """Return the index of the first uncalculated formula in `column`, or None if there is none."""
    row_index: int = pc.index(column, UNCALCULATED).as_py()
    return row_index if row_index >= 0 else None


def _requests_recalculation(workbook: ElementTree.Element) -> bool:
    return any(properties.get("fullCalcOnLoad") in ("1", "true") for properties in workbook.iterfind("{*}calcPr"))


def _find_sheet_path(archive: ZipFile, workbook: ElementTree.Element, sheet_name: str) -> str:
    """Return the path within `archive` of the XML for the sheet `sheet_name`."""
    sheet = next(sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == sheet_name)
    relationship_id = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    relationship = next(element for element in relationships if element.get("Id") == relationship_id)
    return posixpath.join("xl", relationship.attrib["Target"]).lstrip("/")


def _read_formula_cells(archive: ZipFile, sheet_path: str) -> Iterator[_FormulaCell]:
    """Yield each `<c>` element that has a formula `<f>`, with its cached value `<v>`."""
    with archive.open(sheet_path) as stream:
        for _, element in ElementTree.iterparse(stream):
            if not element.tag.endswith("}row"):
                continue
            namespace = element.tag.removesuffix("row")
            for cell in element:
                if cell.find(f"{namespace}f") is None:
                    continue
                cached_value = cell.findtext(f"{namespace}v")
                # The empty string is a valid result only for a formula that returns text.
                if cached_value == "" and cell.get("t") != "str":
                    cached_value = None
                yield _FormulaCell(cell.attrib, cached_value)
            element.clear()
