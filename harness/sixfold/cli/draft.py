"""`sixfold draft`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, warn
from sixfold.cli.calibrate import LABELS, DryRun
from sixfold.cli.options import CALLING, DIMENSIONS, MODELS, READING, WORKSPACE, AsJson, with_flags
from sixfold.core.errors import InputError

_SHARED = {**MODELS, **CALLING, **READING}
_FLAGS = {
    name: _SHARED[name]
    for name in ("api_base", "api_key_env", "max_cost", "fields", "join", "limit")
}
_FOR_EDITS = {**DIMENSIONS, **{name: LABELS[name] for name in ("labels", "source")}}


@app.command()
@with_flags(_FLAGS, _FOR_EDITS, WORKSPACE)
def draft(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files or folders of transcripts.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A new file for the rules or the diff. [default for rules: rules.yaml]",
        ),
    ] = None,
    policy: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draft from this prose, not from the system messages."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A model to split and name the rules, and propose checks."),
    ] = None,
    from_labels: Annotated[
        bool, typer.Option("--from-labels", help="Draft a rubric edit from labels, and test it.")
    ] = False,
    dev_share: Annotated[
        float | None,
        typer.Option(metavar="P", help="With --from-labels, the share of tasks for development."),
    ] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Turn a written policy into rules that are counted one by one.

    Review the file that it writes, then pass it to `grade --policy`. With --from-labels, it drafts
    an edit to a rubric instead, as a diff. PATH may then be a run, and is by default the latest.
    """
    from sixfold.reporting.terminal.draft import print_draft, print_edit

    paths, options = paths or [], {**options, "policy": policy, "model": model}
    if from_labels and dry_run:
        raise InputError("--dry-run prices drafted rules only. Cap an edit with --max-cost USD.")
    if from_labels:
        from sixfold.api.draft_edit import draft_edit

        edit = draft_edit(*paths, output=output, dev_share=dev_share, **options)
        (print_json if as_json else print_edit)(edit)
        return
    from sixfold.api import draft as api
    from sixfold.engine.forecast import Forecast

    for_edits = [options.pop(name) for name in _FOR_EDITS]
    if any(for_edits) or dev_share is not None:
        raise InputError("--dimension, --labels, --source and --dev-share go with --from-labels.")
    result = api.draft(*paths, output=output or Path("rules.yaml"), dry_run=dry_run, **options)
    if isinstance(result, Forecast):
        if as_json:
            print_json(result)
        else:
            print(f"Drafting rules: {result}. Nothing was sent or written.")
        return
    warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        print_draft(result, [*(list(map(str, paths)) or ["PATH"]), "--model", model or "ID"])
