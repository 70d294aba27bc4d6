"""The three requests that the page makes, independent of HTTP."""

from woesql.common.errors import InputError
from woesql.editor import actions
from woesql.editor.feature_view import Json
from woesql.editor.log_capture import collect_logged_warnings
from woesql.editor.session import EditorSession
from woesql.editor.views import ViewBuilder
from woesql.schema.base import translate_validation_errors
from woesql.sql.queries import compile_feature_expression


class StaleViewError(InputError):
    """An action refers to bins that have changed since the page received them."""


class EditorApi:
    def __init__(self, session: EditorSession, model_name: str) -> None:
        self._session = session
        self._views = ViewBuilder(session, model_name)
        self._warnings: list[str] = []
        """The messages that the next view shows."""
        self._shown_warnings: set[str] = set()
        with collect_logged_warnings(self._warnings):
            session.restore_edits()

    def get_view(self, feature_name: str | None) -> Json:
        """Return the view of this feature or, if the model has no such feature, of the strongest one."""
        names = self._session.start.iv_by_name
        view = self._views.build_view(feature_name if feature_name in names else next(iter(names)))
        # Each refit repeats its warnings, so a message is shown only once.
        view["warnings"] = [message for message in dict.fromkeys(self._warnings) if message not in self._shown_warnings]
        self._shown_warnings.update(self._warnings)
        self._warnings.clear()
        return view

    def get_sql(self, feature_name: str, dialect_name: str, output: str) -> Json:
        feature = self._session.get_feature(feature_name).feature
        return {"sql": compile_feature_expression(feature, dialect_name, output, None)}

    def apply_action(self, request_body: bytes) -> Json:
        """Apply the action of an `ActionRequest` in JSON, and return the resulting view."""
        with translate_validation_errors("Invalid request"):
            request = actions.ActionRequest.model_validate_json(request_body)
        # These two name their feature and refer to no bin, so they are valid in any revision.
        is_independent = isinstance(request.action, actions.NoteAction | actions.IncludeAction)
        if request.revision != self._session.revision and not is_independent:
            raise StaleViewError("The model was edited in another tab, so this page was updated. Repeat the action.")
        with collect_logged_warnings(self._warnings):
            feature_name = self._dispatch_action(request.action, request.feature)
        return self.get_view(feature_name)

    def _dispatch_action(self, action: actions.Action, feature_name: str) -> str:
        """Return the name of the feature to show next."""
        session = self._session
        match action:
            case actions.SimpleAction(type="undo" | "redo"):
                return session.move_in_history(is_undo=action.type == "undo") or feature_name
            case actions.SimpleAction(type="reset"):
                session.reset_feature(feature_name)
            case actions.SimpleAction():
                session.refit_scorecard()
            case actions.NoteAction():
                session.set_note(action.name, action.text)
            case actions.IncludeAction():
                session.set_inclusion(action.name, action.is_included)
            case actions.SaveAction():
                session.save_model(action)
            case _:
                session.edit_bins(feature_name, action)
        return feature_name
