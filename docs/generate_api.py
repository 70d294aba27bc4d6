"""Regenerates the entries of docs/api.md from the Google-style docstrings of the public API.

Run `python docs/generate_api.py` after changing a public signature or docstring. The page lists the entries of each
generated block in its opening marker, and everything outside the markers is written by hand:

    <!-- generated: fit, Model.score -->
    <!-- end generated -->
"""

import inspect
import re
import textwrap
from annotationlib import Format
from operator import attrgetter
from pathlib import Path
from typing import Any

import woesql
from woesql.dbt.sync import SyncResult
from woesql.monitoring.diff import Difference
from woesql.monitoring.result import Evaluation
from woesql.verification.result import Verification

PAGE_PATH = Path(__file__).with_name("api.md")
RESULT_TYPES = frozendict({cls.__name__: cls for cls in (Evaluation, Verification, Difference, SyncResult)})
"""Classes that `Model` methods return but that `woesql` does not export."""

_GENERATED_BLOCK = re.compile(r"<!-- generated: (?P<names>.*?) -->\n.*?<!-- end generated -->", re.DOTALL)
_SECTION_HEADING = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)
_SECTION_ITEM = re.compile(r"^(?P<name>[*\w]+): (?P<description>.*(?:\n +.*)*)", re.MULTILINE)
_MAX_SIGNATURE_WIDTH = 90


def get_documented_object(name: str) -> Any:
    """Return the object for an entry name such as `fit`, `Model.score` or `Evaluation`."""
    if name in RESULT_TYPES:
        return RESULT_TYPES[name]
    return attrgetter(name)(woesql)


def list_entry_names(page: str) -> list[str]:
    return [name for block in _GENERATED_BLOCK.finditer(page) for name in block["names"].split(", ")]


def parse_docstring(documented: Any) -> dict[str, str]:
    """Return the text of each section by its heading. The text before the first heading is under "Description"."""
    description, *headings_and_bodies = _SECTION_HEADING.split(inspect.getdoc(documented) or "")
    sections = {"Description": description.strip()}
    for heading, body in zip(headings_and_bodies[::2], headings_and_bodies[1::2], strict=True):
        sections[heading] = textwrap.dedent(body).strip()
    return sections


def parse_items(section: str) -> dict[str, str]:
    """Return the description of each `name: description` item in an Args, Attributes or Raises section."""
    return {item["name"]: _join_lines(item["description"]) for item in _SECTION_ITEM.finditer(section)}


def get_signature(documented: Any) -> inspect.Signature | None:
    """Return the signature without `self`, or None for a property or a class that users do not instantiate."""
    if isinstance(documented, property) or documented in (woesql.Model, *RESULT_TYPES.values()):
        return None
    signature = inspect.signature(documented, annotation_format=Format.STRING)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "self"]
    if inspect.isclass(documented):
        return inspect.Signature(parameters)
    return signature.replace(parameters=parameters)


def render_page(page: str) -> str:
    """Return `page` with the contents of every generated block replaced."""
    return _GENERATED_BLOCK.sub(_render_block, page)


def _render_block(block: re.Match[str]) -> str:
    entries = [_render_entry(name) for name in block["names"].split(", ")]
    return "\n\n".join([f"<!-- generated: {block['names']} -->", *entries, "<!-- end generated -->"])


def _render_entry(name: str) -> str:
    documented = get_documented_object(name)
    sections = parse_docstring(documented)
    paragraphs = [f"### `{name}`"]
    if declaration := _format_declaration(name, documented):
        paragraphs.append(f"```py\n{declaration}\n```")
    paragraphs.append(sections["Description"])
    if "Args" in sections:
        paragraphs.append(_render_table("Parameter", parse_items(sections["Args"])))
    if "Attributes" in sections:
        attributes = parse_items(sections["Attributes"])
        if name in RESULT_TYPES:
            attributes = _add_property_descriptions(documented, attributes)
        paragraphs.append(_render_table("Attribute", attributes))
    if "Returns" in sections:
        paragraphs.append(f"**Returns:** {_join_lines(sections['Returns'])}")
    for exception_name, condition in parse_items(sections.get("Raises", "")).items():
        paragraphs.append(f"**Raises `{exception_name}`:** {condition}")
    if "Example" in sections:
        paragraphs.append(f"```pycon\n{sections['Example']}\n```")
    return "\n\n".join(paragraphs)


def _format_declaration(name: str, documented: Any) -> str | None:
    if isinstance(documented, property):
        return f"{name}: {inspect.get_annotations(documented.fget, format=Format.STRING)['return']}"
    signature = get_signature(documented)
    if signature is None:
        return None
    qualified_name = name if "." in name else f"woesql.{name}"
    max_width = _MAX_SIGNATURE_WIDTH - len(qualified_name)
    return qualified_name + signature.format(max_width=max_width, quote_annotation_strings=False)


def _add_property_descriptions(cls: type, attributes: dict[str, str]) -> dict[str, str]:
    """Return `attributes` followed by the public properties of `cls` that it does not already describe."""
    descriptions = dict(attributes)
    for name, member in vars(cls).items():
        if isinstance(member, property) and not name.startswith("_"):
            descriptions.setdefault(name, _join_lines(parse_docstring(member)["Description"]))
    return descriptions


def _render_table(name_heading: str, descriptions: dict[str, str]) -> str:
    lines = [f"| {name_heading} | Description |", "| --- | --- |"]
    for name, description in descriptions.items():
        lines.append(f"| `{name}` | {description.replace('|', r'\|')} |")
    return "\n".join(lines)


def _join_lines(text: str) -> str:
    return " ".join(line.strip() for line in text.splitlines())


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(PAGE_PATH.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
