"""`sixfold compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sixfold.cli.app import EXIT_CODES, app, print_json, tell, warn
from sixfold.cli.options import CALLING, DIMENSIONS, MODELS, READING, WORKSPACE, AsJson, with_flags
from sixfold.cli.rating_options import RATINGS
from sixfold.core.errors import InputError

_READING = READING | {
    "limit": Annotated[
        int | None, typer.Option("--limit", metavar="N", help="Grade only the first N tasks.")
    ]
}


@app.command()
@with_flags(MODELS, DIMENSIONS, CALLING, RATINGS, _READING, WORKSPACE)
def compare(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH|RUN|TABLE",
            help="Transcripts, runs, or ratings tables. [default: the latest run]",
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            "--by", metavar="TAG", help="Compare by a tag, `model`, `file` or `run`, not by author."
        ),
    ] = None,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="Judge head to head, in both orders.")
    ] = False,
    unpaired: Annotated[
        bool, typer.Option("--unpaired", help="For live traffic that was split at random.")
    ] = False,
    labels: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="Random human labels, for when no judge is fair."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the judges, tasks and price; send nothing.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also draw it as one HTML file."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Compare authors, with judges from outside their families.

    Transcripts are graded first, by the judges given by --model or assigned in sixfold.yaml.
    Vendors that hide their model take judges of three families. Runs and tables need no call.
    "Too close to call" exits 0. When no fair comparison is possible it exits 3, and says what
    to add.
    """
    from sixfold.api import compare as api

    sources = sources or ["latest"]
    options |= {"by": by, "pairwise": pairwise, "unpaired": unpaired, "labels": labels}
    if dry_run:
        if output:
            raise InputError("--dry-run compares nothing. Leave out --output.")
        plan = api.plan_comparison(*sources, **options)
        refusal = plan.refusal
        if as_json:
            print_json(plan)
        else:
            from sixfold.reporting.comparison import describe_plan
            from sixfold.reporting.terminal.console import say

            say(f"{describe_plan(plan)} Nothing was sent.")
    else:
        comparison = api.compare(*sources, output=output, **options)
        refusal = comparison.refusal
        warn(comparison.warnings)
        if as_json:
            print_json(comparison)
        else:
            from sixfold.reporting.terminal.comparison import print_comparison

            print_comparison(comparison, has_page=output is not None)
    if refusal:
        if dry_run or as_json:
            tell(f"No ranking. {refusal}")
        raise typer.Exit(EXIT_CODES["inconclusive"])
