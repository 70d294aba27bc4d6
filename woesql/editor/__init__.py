"""The bin editor: a local web page over the editing functions of the library. It needs the `editor` extra."""

lazy from woesql.editor.launch import run_editor

__all__ = ["run_editor"]
