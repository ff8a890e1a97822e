"""`sixfold status`."""

from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json
from sixfold.cli.options import DIMENSIONS, MODELS, WORKSPACE, AsJson, with_flags


@app.command()
@with_flags(MODELS, DIMENSIONS, WORKSPACE)
def status(
    history: Annotated[
        bool, typer.Option("--history", help="Also list each record's attempts and renewals.")
    ] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show how far each judge can be trusted, and what more would take.

    No model is called, and it exits 0 whatever the standing: use `gate` or `recheck` in CI.
    """
    from sixfold.api.status import status

    result = status(**options)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.status import print_status

        print_status(result, history=history)
