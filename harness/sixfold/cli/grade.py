"""`sixfold grade`."""

from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, tell, warn
from sixfold.cli.options import (
    CALLING,
    DIMENSIONS,
    FLEETS,
    MODELS,
    READING,
    WORKSPACE,
    AsJson,
    Paths,
    with_flags,
)


@app.command()
@with_flags(MODELS, DIMENSIONS, CALLING, FLEETS, READING, WORKSPACE)
def grade(
    paths: Paths,
    sample: Annotated[
        int | None,
        typer.Option(metavar="N", help="Grade only N tasks, drawn at random, with their trials."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the calls and price; send nothing.")
    ] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Grade transcripts on six dimensions; each must pass them all.

    Without --model it uses the judges in sixfold.yaml, or else a small model on this machine.
    Running it again resumes, and pays for no verdict twice. It exits 0 even when items fail: use
    `gate` in CI.
    """
    from sixfold.api import grade as api

    if dry_run:
        forecast = api.estimate(*paths, sample=sample, **options)
        if as_json:
            print_json(forecast)
        else:
            from sixfold.reporting.terminal.console import say, say_next

            cached = f"{forecast.cached_verdicts:,} verdicts are cached"
            say(f"{forecast.items:,} transcripts: {forecast}; {cached}. Nothing was sent.")
            say_next("run it without --dry-run. --max-cost USD sets a limit.")
        return
    try:
        run = api.grade(*paths, sample=sample, **options)
    except api.IncompleteRunError as error:
        run = error.run
    summary = run.summary
    warn(summary.warnings)
    if as_json:
        print_json(summary)
    elif summary.items or summary.complete:
        from sixfold.reporting.terminal.rules import rules_hint
        from sixfold.reporting.terminal.run import print_run

        print_run(summary, aside=rules_hint(run) if summary.complete else "")
    if summary.stop_reason:
        tell(f"Error: {summary.stop_reason}")
        if summary.items or summary.input_tokens:
            tell("What was graded is kept: the same command resumes.")
        raise typer.Exit(api.IncompleteRunError.exit_code)
