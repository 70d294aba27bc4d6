"""Describes the whole session to the page, which only formats and draws what it receives."""

from collections.abc import Callable

from woesql.binning.editing import EditableFeature
from woesql.editor.checks import list_feature_flags
from woesql.editor.feature_view import Json, describe_feature
from woesql.editor.session import EditorSession
from woesql.schema.model_spec import ModelSpec
from woesql.schema.rules import Trend
from woesql.sql.dialects import DIALECTS


class ViewBuilder:
    def __init__(self, session: EditorSession, model_name: str) -> None:
        self._session = session
        self._model_name = model_name
        self._summaries: dict[str, tuple[EditableFeature, Trend | None, Json]] = {}

    def build_view(self, feature_name: str) -> Json:
        session = self._session
        scorecard = session.scorecards.find_scorecard(session.state)
        steps = {"undo": session.history.undoable_step, "redo": session.history.redoable_step}
        return {
            "revision": session.revision,
            "status": session.status,
            "history": {name: step.description if step else None for name, step in steps.items()},
            "feature": describe_feature(session, feature_name, scorecard),
            "features": [self._summarize_feature(name) for name in session.start.iv_by_name],
            "scorecard": self._describe_scorecard(scorecard),
            "model": self._describe_model(feature_name),
            "output": self._describe_output(),
        }

    def _summarize_feature(self, name: str) -> Json:
        session = self._session
        summary = {"name": name, "is_included": session.scorecards.is_included(session.state, name)}
        if name not in session.start.features:
            return summary | {"iv": session.start.iv_by_name[name], "flags": []}
        editable = session.get_feature(name)
        expected_trend = session.get_expected_trend(name)
        # Checking every feature for each response would take longer than the edit.
        cached = self._summaries.get(name)
        if cached is None or cached[0] is not editable or cached[1] != expected_trend:
            feature = editable.feature
            details = {
                "type": feature.type,
                "iv": session.start.convention.compute_iv(feature),
                "trend": feature.trend,
                "is_edited": feature.edited,
                "flags": [flag.title for flag in list_feature_flags(session.start.bins_spec, feature, expected_trend)],
            }
            cached = (editable, expected_trend, details)
            self._summaries[name] = cached
        return summary | cached[2]

    def _describe_scorecard(self, scorecard: ModelSpec | None) -> Json:
        start_model = self._session.start
        baseline = self._session.scorecards.baseline
        measures: dict[str, Callable[[ModelSpec], float | None]] = {
            "Gini, training": lambda spec: _get_gini(spec, "training"),
            "Gini, hold-out": lambda spec: _get_gini(spec, "holdout"),
            "Features": lambda spec: len(spec.features),
        }
        if not start_model.spec.holdout and start_model.holdout is None:
            del measures["Gini, hold-out"]
        rows = []
        for name, measure in measures.items():
            start = measure(baseline) if baseline else None
            current = measure(scorecard) if scorecard else None
            change = None if start is None or current is None else current - start
            rows.append(
                {"name": name, "is_count": name == "Features", "start": start, "current": current, "change": change}
            )
        return {"is_current": scorecard is not None, "measures": rows}

    def _describe_model(self, feature_name: str) -> Json:
        start = self._session.start
        target = start.spec.require_target()
        counts = start.counts.get_counts(self._session.get_feature(feature_name))
        return {
            "name": self._model_name,
            "data_name": start.data_name,
            "target": str(target),
            "is_weighted": target.is_weighted,
            "row_count": counts.prebins.totals.rows,
            "holdout_row_count": counts.holdout_prebins.totals.rows if counts.holdout_prebins else 0,
            "woe_formula": start.spec.woe_formula,
            "dialect": start.dialect_name,
            "dialects": sorted(DIALECTS),
        }

    def _describe_output(self) -> Json:
        session = self._session
        output = session.output
        return {
            "directory": str(output.model_path.parent),
            "model_name": output.model_path.name,
            "rules_name": output.rules_path.name,
            "writes_rules": output.writes_rules,
            # Bins alone do not record which features are included.
            "is_scorecard": session.saves_scorecard or bool(session.state.inclusion),
            "has_unsaved_edits": session.has_unsaved_edits,
        }


def _get_gini(spec: ModelSpec, sample: str) -> float | None:
    performance = getattr(spec.require_scorecard(), sample)
    return performance.gini if performance else None
