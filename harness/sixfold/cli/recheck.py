"""`sixfold recheck`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sixfold.cli.app import EXIT_CODES, app, print_json
from sixfold.cli.calibrate import LABELS
from sixfold.cli.options import CALLING, DIMENSIONS, MODELS, READING, WORKSPACE, AsJson, with_flags


@app.command()
@with_flags(LABELS, MODELS, DIMENSIONS, CALLING, READING, WORKSPACE)
def recheck(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH|RUN",
            help="The newly labelled transcripts. [default: look in datasets/ and in runs]",
        ),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Check that certified judges still behave as they did.

    Run it on a schedule. It grades a fixed set of items again (the canary), and tests the judge on
    any new labels; 25 of them renew its record. It exits 1 if a judge has changed or got worse,
    and 3 if a record has lapsed or there is none.
    """
    from sixfold.api.recheck import recheck

    result = recheck(*(sources or []), **options)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.status import print_recheck

        print_recheck(result)
    raise typer.Exit(EXIT_CODES[result.result])
