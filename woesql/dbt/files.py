"""Renders the files of one version of a model, at their paths in a dbt project."""

from dataclasses import dataclass

from woesql.dbt import properties
from woesql.dbt.checksums import render_constants_test
from woesql.dbt.context import RenderContext
from woesql.dbt.data_tests import render_data_tests
from woesql.dbt.layout import ProjectLayout
from woesql.dbt.macros import render_macros
from woesql.dbt.models import DbtModel, render_model
from woesql.dbt.seed import build_seed
from woesql.dbt.unit_tests import build_unit_tests
from woesql.dbt.versions import VersionProperties, pin_references


@dataclass(frozen=True)
class VersionFiles:
    content_by_path: dict[str, str]
    """Paths are relative to the project root."""
    properties: VersionProperties
    """This version's part of the YAML file that the versions share."""


def render_files(
    context: RenderContext, models: list[DbtModel], layout: ProjectLayout, *, is_versioned: bool
) -> VersionFiles:
    name_prefix = context.options.name_prefix
    model_files = {f"{model.file_stem}.sql": render_model(context, model) for model in models}
    test_files = render_data_tests(context, models)
    macro_file = render_macros(context, models)
    seed = build_seed(context.spec)
    constants_test = render_constants_test(context, model_files | test_files, macro_file, seed.rows)
    if is_versioned:
        test_files = {name: pin_references(sql, name_prefix, context.version) for name, sql in test_files.items()}
    unit_tests = build_unit_tests(context, models)

    files_by_directory = {
        layout.get_model_directory(name_prefix): model_files,
        layout.get_seed_directory(name_prefix): {
            f"{context.seed_name}.csv": seed.format_csv(),
            f"_{context.prefix}__seeds.yml": properties.render_seed_properties(context, seed),
        },
        f"{layout.test_paths[0]}/woesql/{name_prefix}": test_files
        | {f"{context.prefix}_constants.sql": constants_test},
        f"{layout.test_paths[0]}/fixtures/woesql/{name_prefix}": unit_tests.fixture_files,
    }
    content_by_path = {layout.get_macro_path(context.prefix): macro_file}
    for directory, files in files_by_directory.items():
        content_by_path |= {f"{directory}/{file_name}": content for file_name, content in files.items()}
    model_by_name = {model.name: properties.build_model_properties(context, model) for model in models}
    return VersionFiles(content_by_path, VersionProperties(model_by_name, unit_tests.definitions))
