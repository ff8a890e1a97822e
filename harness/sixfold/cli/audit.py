"""`sixfold audit`."""

from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, warn
from sixfold.cli.options import DIMENSIONS, WORKSPACE, AsJson, Details, with_flags
from sixfold.cli.rating_options import RATINGS


@app.command()
@with_flags(DIMENSIONS, RATINGS, WORKSPACE)
def audit(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="TABLE|RUN", help="Ratings tables, and runs such as `latest`."),
    ],
    truth: Annotated[
        list[str],
        typer.Option(
            metavar="RATER", help="Whose labels are the reference: a name, a glob, or `human`."
        ),
    ],
    sample: Annotated[int, typer.Option(metavar="N", help="How many random items to read.")] = 25,
    seed: Annotated[int, typer.Option(metavar="N", help="Another number draws other items.")] = 0,
    details: Details = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Look for a mistake that all your raters make alike.

    Raters who take the same shortcut agree perfectly, so agreement cannot reveal it. This finds
    the kinds of item on which they differ from a rater you trust. No model is called.
    """
    from sixfold.api.audit import audit
    from sixfold.reporting.terminal.audit import print_audit

    result = audit(*sources, truth=truth, sample=sample, seed=seed, **options)
    warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        print_audit(result, details=details)
