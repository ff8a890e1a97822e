"""`sixfold preflight`."""

from typing import Any

import typer

from sixfold.cli.app import EXIT_CODES, app, print_json
from sixfold.cli.options import DIMENSIONS, MODELS, WORKSPACE, AsJson, with_flags


@app.command()
@with_flags(MODELS, DIMENSIONS, WORKSPACE)
def preflight(as_json: AsJson = False, **options: Any) -> None:
    """Try a hosted model with two small calls.

    It checks the key, served id, schema, usage, prompt cache and price, and exits 1 if a run would
    fail. The output holds no secret, so it can go in a bug report.
    """
    from sixfold.api.preflight import preflight

    result = preflight(**options)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.preflight import print_preflight

        print_preflight(result)
    raise typer.Exit(EXIT_CODES[result.result])
