"""`sixfold calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sixfold.cli.app import EXIT_CODES, app, print_json
from sixfold.cli.options import CALLING, DIMENSIONS, MODELS, READING, WORKSPACE, AsJson, with_flags
from sixfold.cli.rating_options import RATINGS

LABELS: dict[str, Any] = {
    "labels": Annotated[
        Path | None,
        Option("--labels", metavar="TABLE", help="The labels. [default: datasets/labels.csv]"),
    ],
    "label_field": Annotated[
        str | None,
        Option("--label-field", metavar="PATH", help="Take labels from this field, as `reward`."),
    ],
    **RATINGS,
}
References = Annotated[
    list[str] | None,
    Option(metavar="JUDGE", help="A judge of another family, for the self-preference test."),
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the calls and price; send nothing.")]


@app.command()
@with_flags(LABELS, MODELS, DIMENSIONS, CALLING, READING, WORKSPACE)
def calibrate(
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="PATH|RUN", help="Transcripts, or a stored run. [default: latest]"),
    ] = None,
    dev: Annotated[
        bool,
        Option(
            "--dev",
            help="List disagreements on the development labels. Uses up no attempt.",
        ),
    ] = False,
    dev_share: Annotated[
        float | None,
        Option(metavar="P", help="The share of tasks kept for development. [default: 0.3]"),
    ] = None,
    no_bias: Annotated[
        bool, Option("--no-bias", help="Skip the bias tests, which leaves a judge unproven.")
    ] = False,
    reference: References = None,
    fail_rate: Annotated[
        float | None,
        Option(metavar="P", help="The share of real traffic that fails, for kappa and precision."),
    ] = None,
    keep_edited: Annotated[
        bool, Option("--keep-edited", help="Keep labels even if their transcripts have changed.")
    ] = False,
    details: Annotated[
        bool, Option("--details", help="Show every figure, and each bias test.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Certify judges: test them against your labels, and for bias.

    It exits 0 if every judge is certified, 1 if one is refused, and 3 if the evidence is too
    little. With --model, it tests that model and leaves the present judge in place.
    """
    from sixfold.api.calibrate import calibrate
    from sixfold.engine.forecast import Forecast

    options |= {"dev": dev, "dev_share": dev_share, "fail_rate": fail_rate, "bias": not no_bias}
    options |= {"reference": reference, "keep_edited": keep_edited, "dry_run": dry_run}
    result = calibrate(*(sources or []), **options)
    if as_json:
        print_json(result)
    elif isinstance(result, Forecast):
        print(f"{result.items:,} labelled transcripts: {result}. Nothing was sent.")
    else:
        from sixfold.reporting.terminal.calibration import print_calibration

        print_calibration(result, details=details)
    raise typer.Exit(0 if isinstance(result, Forecast) else EXIT_CODES[result.result])
