"""`sixfold agree`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from sixfold.cli.app import EXIT_CODES, app, print_json, warn
from sixfold.cli.options import DIMENSIONS, WORKSPACE, AsJson, Details, with_flags
from sixfold.cli.rating_options import RATINGS


@app.command()
@with_flags(DIMENSIONS, RATINGS, WORKSPACE)
def agree(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="TABLE|RUN", help="Ratings tables, and runs such as `latest`."),
    ],
    truth: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RATER",
            help="Whose labels are true: a name, a glob, or `human`. Repeat for a majority.",
        ),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(
            "--level", metavar="LEVEL", help="The labels' scale: nominal, ordinal or interval."
        ),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(metavar="LOW,...,HIGH", help="The order of labels that are words."),
    ] = None,
    details: Details = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Measure how well people and judges agree with each other.

    With --truth, each judge is held to the calibration floors: it exits 1 if one is refused, and
    3 if the labels are too few to say. No model is called and no record is written.
    """
    from sixfold.api import agree as api

    options |= {"truth": truth, "level": level, "order": order.split(",") if order else None}
    with _collector_paused():
        result = api.agree(*sources, **options)
    warn(result.warnings)
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.agreement import print_agreement

        print_agreement(result, details=details)
    raise typer.Exit(EXIT_CODES[result.result])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Ratings form no cycles, and searching a million of them for one is slow."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
