"""Writes the calls that stand in for the inputs and the bins in each dbt model.

The dbt models are the ordinary queries. templates/sql/macros/dbt.sql sends their inputs and bin lookups here, so that
each cut and each WoE value is written only in the project's macro file.
"""

import re
from collections.abc import Callable, Sequence

from markupsafe import Markup

from woesql.dbt.jinja import Placeholders, format_literal
from woesql.schema.feature import Bin, Feature
from woesql.schema.model_spec import ModelSpec
from woesql.sql.identifiers import Namespace
from woesql.sql.render import BIN_ID_STRIDE

_NUMBER_PATTERN = re.compile(r"-?\d[\d.]*(e[-+]?\d+)?")


class MacroCalls:
    """Each `call_*` method returns a placeholder for one call of a generated dbt macro."""

    def __init__(self, spec: ModelSpec, prefix: str) -> None:
        self.placeholders = Placeholders()
        self.key_by_feature: dict[Feature, str] = {}
        """The name by which the macros know each feature that they must define."""
        self._features = spec.features
        self._has_woe = spec.has_woe
        self._prefix = prefix
        self._namespace = Namespace()
        for feature in spec.features:
            self._register_feature(feature, feature.name)
        for label, segment_spec in spec.segment_specs.items():
            for feature in segment_spec.features:
                self._register_feature(feature, f"{feature.name} in segment {label}")
        if spec.segments:
            self._register_feature(spec.segments.router, f"segment by {spec.segments.router.name}")

    def call_macro(self, name: str, *arguments: str) -> Markup:
        """Return a placeholder for a call of `<prefix>_<name>`, whose `arguments` are Jinja expressions."""
        return Markup(self.placeholders.add_source(f"{{{{ {self._prefix}_{name}({', '.join(arguments)}) }}}}"))

    def call_select_inputs(self) -> Markup:
        return self.call_macro("select_inputs")

    def call_look_up(self, feature: Feature, results: Sequence[object]) -> Markup:
        """Return the call that maps the input of `feature` to `results`: a stored output, or a list of integers."""
        key = format_literal(self._register_feature(feature, feature.name))
        if isinstance(results, range):
            offset = [f"offset={results.start}"] if results.start else []
            return self.call_macro("look_up", key, "'index'", *offset)
        output = _find_stored_output(feature, results, has_woe=self._has_woe)
        assert output or all(isinstance(result, int) for result in results)
        return self.call_macro("look_up", key, format_literal(output or list(results)))

    def call_select(self, output: str) -> Markup:
        """Return the call that stands for `list_select_items(output)`."""
        return self.call_macro("select", format_literal(output))

    def list_select_items(self, output: str) -> list[str]:
        """Return the DuckDB SQL of the columns that the `select` macro writes, one for each of the model's features."""
        items = []
        for number, feature in enumerate(self._features, start=1):
            key = format_literal(self.key_by_feature[feature])
            if output == "index":
                call = self.call_macro("look_up", key, "'index'", f"offset={number * BIN_ID_STRIDE}")
                items.append(f"{call} AS {feature.name}_bin")
            else:
                call = self.call_macro("look_up", key, format_literal(output))
                value = call if output == "bin" else f"CAST({call} AS DOUBLE)"
                items.append(f"{value} AS {feature.name}_{output}")
        return items

    def call_select_bins(
        self, features: Sequence[Feature], extra_columns: Sequence[str], write_value: Callable[[Feature, Bin, str], str]
    ) -> Markup:
        """Return the call that selects one row for each bin of `features`. `write_value` gives the SQL of a number."""
        lines = []
        for feature in features:
            columns = [
                [_parse_number(write_value(feature, bin, name)) for bin in feature.bins] for name in extra_columns
            ]
            # The score is monitored like a feature. The macros do not define it, and count its first column's items.
            values: list[object] = [_abbreviate_column(column, feature) for column in columns]
            if feature not in self.key_by_feature:
                values[0] = columns[0]
            key = self.key_by_feature.get(feature, feature.name)
            lines.append(f"\n    {format_literal(key)}: {format_literal(values)},")
        return self.call_macro("select_bins", format_literal(extra_columns), f"{{{''.join(lines)}\n}}")

    def _register_feature(self, feature: Feature, key: str) -> str:
        if feature not in self.key_by_feature:
            self.key_by_feature[feature] = self._namespace.allocate(key)
        return self.key_by_feature[feature]


def _find_stored_output(feature: Feature, results: Sequence[object], *, has_woe: bool) -> str | None:
    results_by_output: dict[str, list[object]] = {
        "woe": [bin.woe for bin in feature.bins] if has_woe else [],
        "points": [bin.points for bin in feature.bins],
        "bin": list(feature.labels),
    }
    return next((output for output, stored in results_by_output.items() if stored == list(results)), None)


def _parse_number(sql: str) -> float:
    """Return the number in `sql`, which may wrap it in a cast."""
    match = _NUMBER_PATTERN.search(sql)
    assert match
    return int(match[0]) if match[0].isdecimal() else float(match[0])


def _abbreviate_column(values: list[float], feature: Feature) -> float | str | list[float]:
    """Return one number if all of `values` are equal, "woe" if they are the WoE values, or else `values`."""
    if len(set(values)) == 1:
        return values[0]
    return "woe" if values == [bin.woe for bin in feature.bins] else values
