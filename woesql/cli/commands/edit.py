"""The command that opens the bin editor."""

from typing import Annotated

from woesql.cli.app import register_command
from woesql.cli.data_options import DataOptions
from woesql.cli.options import DataArgument, ModelArgument, define_option
lazy from woesql.editor import run_editor


@register_command("edit")
def edit_model(
    model_path: ModelArgument,
    data: DataArgument,
    data_options: DataOptions,
    output_path: Annotated[
        str | None, define_option("The model file to save to; by default MODEL.", "--output", "-o", metavar="FILE")
    ] = None,
    rules_output: Annotated[
        str | None, define_option("A rules file to write whenever the model is saved.", metavar="FILE")
    ] = None,
    holdout: Annotated[
        str | None, define_option("The hold-out, if it is a second file or table.", metavar="DATA")
    ] = None,
    port: Annotated[int, define_option("The port on 127.0.0.1; by default a free one.")] = 0,
    no_browser: Annotated[bool, define_option("Print the URL, but do not open it.", "--no-browser")] = False,
) -> None:
    """Edit the bins of a model in a browser.

    DATA must hold the rows that MODEL was fitted on. Press Ctrl-C to stop. Running the same command again recovers
    edits that were not saved.

    Example: woesql edit model.json loans.csv
    """
    run_editor(
        model_path,
        data_options.resolve_location(data),
        output=output_path,
        rules_output=rules_output,
        holdout=data_options.resolve_location(holdout),
        port=port,
        open_browser=not no_browser,
    )
