"""Renders the singular data tests. Each selects the failing rows, as dbt requires of a test."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup

from woesql.dbt.context import RenderContext, SqlCompiler, render_sql_file
from woesql.dbt.models import DbtModel
from woesql.dbt.sql_style import DBT_STYLE
from woesql.metrics.input_checks import InputCheck, build_input_checks
from woesql.schema.feature import Feature, expand_pairs
from woesql.sql.input_checks import compile_input_test
from woesql.sql.inputs import InputsCte
from woesql.sql.render import Relation, render_template

_MAX_UNSEEN_SHARE = 0.01
_MAX_FEATURES_PER_INPUT_TEST = 100
"""A feature needs up to nine counts, and Oracle allows 1,000 columns in a SELECT."""
_INPUT_TEST_STYLE = replace(DBT_STYLE, width=250)
"""Gives each count one line."""


@dataclass(frozen=True)
class _DataTest:
    suffix: str
    compile_sql: SqlCompiler
    input_call: str
    severity: str = "error"


def render_data_tests(context: RenderContext, models: Sequence[DbtModel]) -> dict[str, str]:
    """Return the content of each singular data test, keyed by file name."""
    files = {}
    for test in itertools.chain(_build_input_tests(context), _build_model_tests(context, models)):
        sql = context.compile_for_targets(test.compile_sql, context.add_expression(test.input_call))
        config = {"severity": "'warn'"} if test.severity == "warn" else {}
        files[f"{context.prefix}_{test.suffix}.sql"] = render_sql_file(sql, config)
    return files


def _build_input_tests(context: RenderContext) -> Iterator[_DataTest]:
    """Yield the tests of the input table.

    If a test fails, `dbt build` skips the models that depend on all of its parents. The macro `select_inputs` adds this
    version's seed to the parents, so a test that calls it does not skip another version's models.
    """
    spec = context.spec
    input_call = context.options.input_call
    features = {feature.name: feature for feature in spec.all_features}.values()
    for number, batch in enumerate(itertools.batched(features, _MAX_FEATURES_PER_INPUT_TEST, strict=False), start=1):
        compile_sql: SqlCompiler = partial(_compile_input_test, context, build_input_checks(spec, batch))
        yield _DataTest("input" if number == 1 else f"input_{number}", compile_sql, input_call)
    categorical_features = {axis.name: axis for axis in expand_pairs(spec.features) if axis.type == "categorical"}
    if categorical_features:
        compile_sql = partial(_compile_unseen_test, context, list(categorical_features.values()))
        yield _DataTest("unseen_share", compile_sql, input_call, "warn")
    if context.options.unique_key:
        compile_sql = _bind_template("checks/unique_key", key_columns=context.options.unique_key)
        yield _DataTest("unique_key", compile_sql, input_call)


def _build_model_tests(context: RenderContext, models: Sequence[DbtModel]) -> Iterator[_DataTest]:
    for model in models:
        model_call = f"ref('{model.name}')"
        if model.kind == "score":
            compile_sql = _bind_template("checks/score_range", spec=context.spec, model_hash=context.model_hash)
            yield _DataTest("score_in_range", compile_sql, model_call)
        if model.kind == "psi":
            for severity, statuses in (("warn", ["watch", "shifted"]), ("error", ["shifted"])):
                compile_sql = _bind_template(
                    "checks/drift",
                    statuses=statuses,
                    model_hash=context.model_hash,
                    judged_period=_call_latest_period(context),
                )
                yield _DataTest(f"psi_{severity}", compile_sql, model_call, severity)


def _bind_template(template: str, **template_context: object) -> SqlCompiler:
    return lambda relation: render_template(template, relation, DBT_STYLE, **template_context)


def _call_latest_period(context: RenderContext) -> Markup | None:
    if context.options.date is None:
        return None
    return context.calls.call_macro("select_latest_period", context.options.input_call)


def _build_inputs(context: RenderContext, relation: Relation) -> InputsCte:
    return context.build_inputs(relation, context.options.period if context.options.date else None)


def _compile_input_test(context: RenderContext, checks: Sequence[InputCheck], relation: Relation) -> str:
    return compile_input_test(checks, _build_inputs(context, relation), _INPUT_TEST_STYLE, _call_latest_period(context))


def _compile_unseen_test(context: RenderContext, features: Sequence[Feature], relation: Relation) -> str:
    return render_template(
        "checks/unseen_share",
        relation,
        DBT_STYLE,
        inputs=_build_inputs(context, relation),
        features=features,
        max_share=_MAX_UNSEEN_SHARE,
        judged_period=_call_latest_period(context),
    )
