"""`sixfold report`."""

import sys
from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, warn
from sixfold.cli.options import WORKSPACE, AsJson, RunName, with_flags


@app.command()
@with_flags(WORKSPACE)
def report(
    run: RunName = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help="html, md, junit, csv or jsonl. [default: by the suffix of --output, or html]",
        ),
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")
    ] = None,
    no_transcripts: Annotated[
        bool,
        typer.Option(
            "--no-transcripts", help="Leave out all transcript text, quotes and explanations."
        ),
    ] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write a run's report as one web page, or export its results.

    Without --output, HTML goes under runs/reports/ and other formats to standard output.
    """
    from sixfold.api import report as api
    from sixfold.reporting.text import printable

    options |= {"format": kind, "output": output, "transcripts": not no_transcripts}
    if not as_json and (output == "-" or (output is None and kind not in (None, "html"))):
        options["output"] = sys.stdout.buffer  # These formats are UTF-8, whatever the terminal's.
    result = api.report(run, **options)
    warn(result.warnings)
    if as_json:
        print_json(result)
    elif result.path:
        print(printable(result.path))
