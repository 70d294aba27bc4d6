"""Checks a command's output file against its inputs, which are recognized by the names of its parameters."""

from collections.abc import Mapping
from typing import Any

from woesql.cli.data_options import DataOptions
from woesql.common.overwrites import check_output_path
lazy from woesql.datasets.input_files import list_input_paths
lazy from woesql.datasets.writers import is_file_destination

_DATA_PARAMETERS = ("data", "holdout", "compare")
_MODEL_UPDATE_COMMANDS = ("scorecard", "calibrate", "scale", "baseline", "refit", "edit")
"""The commands that write a model, and so may replace the model file that they read."""


def check_command_output(command_name: str, arguments: Mapping[str, Any], data_options: DataOptions) -> None:
    """Raise `InputError` if the command's `output_path` or `destination` is, or would become, one of its inputs.

    The inputs are the data parameters, and every other parameter whose name ends in `_path` or `_paths`.
    """
    output_path = arguments.get("output_path") or arguments.get("destination")
    if not output_path:
        return
    input_paths = _list_file_arguments(command_name, arguments)
    if "destination" in arguments:
        # The library checks `destination` against the data, and it may name a table.
        if is_file_destination(output_path):
            check_output_path(output_path, input_paths)
        return
    for data in filter(None, map(arguments.get, _DATA_PARAMETERS)):
        if data_options.is_table(data):
            input_paths += list_input_paths(data_options.resolve_location(data))
        else:
            input_paths.append(data)
    check_output_path(output_path, input_paths)


def _list_file_arguments(command_name: str, arguments: Mapping[str, Any]) -> list[str]:
    excluded_names = ["output_path"]
    if command_name in _MODEL_UPDATE_COMMANDS:
        excluded_names.append("model_path")
    paths: list[str] = []
    for name, value in arguments.items():
        if value and name not in excluded_names and name.endswith(("_path", "_paths")):
            paths += value if isinstance(value, list) else [value]
    return paths
