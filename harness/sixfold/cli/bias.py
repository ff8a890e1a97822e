"""`sixfold bias`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sixfold.cli.app import EXIT_CODES, app, print_json
from sixfold.cli.calibrate import LABELS, DryRun, References
from sixfold.cli.options import (
    CALLING,
    DIMENSIONS,
    MODELS,
    READING,
    WORKSPACE,
    AsJson,
    Details,
    with_flags,
)

_FailingLabels = Annotated[
    Path | None,
    Option("--labels", metavar="TABLE", help="Which items fail. Without it, faults are planted."),
]


@app.command()
@with_flags(LABELS | {"labels": _FailingLabels}, MODELS, DIMENSIONS, CALLING, READING, WORKSPACE)
def bias(
    sources: Annotated[
        list[Path],
        Argument(metavar="PATH|TABLE", help="Transcripts, a run, or verdicts in a table."),
    ],
    reference: References = None,
    items: Annotated[int, Option(metavar="N", help="The most items that one test uses.")] = 150,
    pairwise: Annotated[
        bool, Option("--pairwise", help="Test only whether the order of two answers matters.")
    ] = False,
    truth: Annotated[
        list[str] | None,
        Option(
            metavar="RATER", help="A rater who is a person, if the table has no `source` column."
        ),
    ] = None,
    dry_run: DryRun = False,
    details: Details = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Test whether judges are swayed by things that should not matter.

    The tests are position, verbosity, self-preference and injection. On transcripts it calls the
    judges and updates their records; on a ratings table it calls no model. It exits 0 if every
    test that applies passes, 1 if one fails, and 3 otherwise.
    """
    from sixfold.api.bias import bias
    from sixfold.engine.forecast import Forecast

    options |= {"reference": reference, "truth": truth}
    result = bias(*sources, items=items, pairwise=pairwise, dry_run=dry_run, **options)
    if as_json:
        print_json(result)
    elif isinstance(result, Forecast):
        print(f"The bias tests need {result}. Nothing was sent.")
    else:
        from sixfold.reporting.terminal.bias import print_bias

        print_bias(result, details=details)
    raise typer.Exit(0 if isinstance(result, Forecast) else EXIT_CODES[result.result])
