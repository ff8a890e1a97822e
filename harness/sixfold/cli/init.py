"""`sixfold init`."""

from pathlib import Path
from typing import Annotated

import typer

from sixfold.cli.app import app


@app.command()
def init(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="The folder to make it in. [default: this one]", show_default=False
        ),
    ] = Path(),
) -> None:
    """Make a workspace, with six rubrics to edit.

    Files that are already there are left as they are.
    """
    from sixfold.api.init import init
    from sixfold.reporting.terminal.console import say
    from sixfold.reporting.text import in_series

    written = init(folder)
    where = "here" if folder == Path() else f"in {folder}"
    if written:
        names = dict.fromkeys(
            path.name if path.parent == folder else f"{path.parent.name}/" for path in written
        )
        say(f"Made a workspace {where}. It wrote to {in_series(list(names))}.", "bold")
    else:
        say(f"The workspace {where} is already complete.", "bold")
    there = "" if folder == Path() else "in that folder, "
    say(f"Next: {there}`sixfold show LOGS` checks that your transcripts can be read.")
