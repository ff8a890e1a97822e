"""`sixfold runs` and `sixfold delete`."""

import sys
from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json
from sixfold.cli.options import WORKSPACE, AsJson, with_flags


@app.command()
@with_flags(WORKSPACE)
def runs(as_json: AsJson = False, **options: Any) -> None:
    """List the stored runs, the newest first."""
    from sixfold.api import runs as api

    result = api.runs(**options)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.runs import print_runs

        print_runs(result.runs)


@app.command()
@with_flags(WORKSPACE)
def delete(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="RUN", help="Runs' ids, or `latest~N`.")
    ] = None,
    items: Annotated[
        list[str] | None,
        typer.Option("--item", metavar="ID", help="Only this item: from RUN, or from everywhere."),
    ] = None,
    older_than: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="All that is older, in runs or cached. 0 is everything."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="At a terminal, do not ask.")] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Delete runs or items for good, cache included.

    Their transcripts, cached verdicts, prompts, replies and reports under runs/ go too, unless
    another run uses them.
    """
    from sixfold.api import runs as api
    from sixfold.reporting.terminal.runs import print_deleted

    options |= {"items": items or None, "older_than": older_than}
    if sys.stdin.isatty() and not (yes or dry_run or as_json):
        # `latest` must not come to mean another run while the question waits.
        names = [name and api.run_id(name, workspace=options["workspace"]) for name in names or ()]
        print_deleted(api.delete(*names, dry_run=True, **options))
        if not typer.confirm("Delete them?", err=True):
            return
    result = api.delete(*names or (), dry_run=dry_run, **options)
    if as_json:
        print_json(result)
    else:
        print_deleted(result)
