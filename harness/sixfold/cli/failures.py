"""`sixfold failures` and `sixfold diff`."""

from typing import Annotated, Any

import typer

from sixfold.cli.app import app, print_json, warn
from sixfold.cli.options import CALLING, DIMENSIONS, MODELS, WORKSPACE, AsJson, Details, with_flags
from sixfold.cli.rating_options import RATINGS
from sixfold.core.errors import InputError

_TABLE = {name: flag for name, flag in RATINGS.items() if name != "source"}
_MODEL = MODELS | {
    "model": Annotated[
        str | None,
        typer.Option(metavar="ID", help="A model to sort the mistakes into failure modes."),
    ]
}


@app.command()
@with_flags(_MODEL, DIMENSIONS, CALLING, _TABLE, WORKSPACE)
def failures(
    run: Annotated[
        str | None,
        typer.Argument(metavar="RUN|TABLE", help="A run or a ratings table. [default: latest]"),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="WHAT", help="Also count by author, task, dataset, tag or a tag's name."
        ),
    ] = None,
    examples: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Show --details, with N examples of each mistake. [default: 2]"
        ),
    ] = None,
    discover: Annotated[
        bool, typer.Option("--discover", help="Have --model name failure modes, in taxonomy.yaml.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show --model's calls and price; send nothing.")
    ] = False,
    to_criterion: Annotated[
        str | None,
        typer.Option(metavar="MODE", help="Add this mode to its rubric, or to --dimension's."),
    ] = None,
    details: Details = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show why items fail, and what to fix first."""
    from sixfold.api import failures as api
    from sixfold.api.modes import add_criterion
    from sixfold.reporting.terminal import failures as terminal

    if to_criterion:
        if discover or dry_run or options["model"] or len(options["dimensions"] or ()) > 1:
            raise InputError("--to-criterion goes alone, or with one --dimension.")
        (dimension,) = options["dimensions"] or [None]
        path = add_criterion(to_criterion, dimension=dimension, workspace=options["workspace"])
        if as_json:
            print_json({"criterion": to_criterion, "rubric": str(path)})
        else:
            terminal.print_criterion(to_criterion, path)
    elif dry_run:
        forecast = api.estimate_modes(run, discover=discover, **options)
        if as_json:
            print_json(forecast)
        else:
            print(f"Sorting {forecast.items:,} failed items: {forecast}. Nothing was sent.")
    else:
        count = 2 if examples is None else examples
        result = api.failures(run, by=by, examples=count, discover=discover, **options)
        warn(result.warnings)
        if as_json:
            print_json(result)
        else:
            terminal.print_failures(
                result,
                by_dimension=bool(options["dimensions"]),
                by_slice=by is not None,
                details=details or examples is not None,
            )


@app.command()
@with_flags(DIMENSIONS, _TABLE, WORKSPACE)
def diff(
    before: Annotated[
        str, typer.Argument(metavar="BEFORE", help="A run or a ratings table. [default: previous]")
    ] = "previous",
    after: Annotated[
        str, typer.Argument(metavar="AFTER", help="The same. [default: latest]")
    ] = "latest",
    unpaired: Annotated[
        bool, typer.Option("--unpaired", help="Compare two samples of traffic that share no task.")
    ] = False,
    details: Details = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show what newly fails and newly passes between two runs.

    It exits 0 whatever changed: use `gate --baseline` in CI.
    """
    from sixfold.api import diff as api

    result = api.diff(before, after, unpaired=unpaired, **options)
    warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.diff import print_diff

        print_diff(result, details=details)
