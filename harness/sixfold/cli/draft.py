"""`sixfold draft`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, warn
from sixfold.cli.options import CALLING, MODELS, READING, WORKSPACE, AsJson, with_flags

_SHARED = {**MODELS, **CALLING, **READING}
_FLAGS = {
    name: _SHARED[name]
    for name in ("api_base", "api_key_env", "max_cost", "fields", "join", "limit")
}


@app.command()
@with_flags(_FLAGS, WORKSPACE)
def draft(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders of transcripts.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new YAML file. [default: rules.yaml]")
    ] = None,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draft from this prose, not from the system messages."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A model to split and name the rules, and propose checks."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Draft rules from a policy, as a file to review and pass to `grade --policy`."""
    from sixfold.api import draft as api

    output = output or Path("rules.yaml")
    result = api.draft(*paths or (), output=output, policy=policy, model=model, **options)
    warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.draft import print_draft

        print_draft(
            result, [*([str(path) for path in paths or ()] or ["PATH"]), "--model", model or "ID"]
        )
