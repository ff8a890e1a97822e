"""`sixfold label`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sixfold.cli.app import app, print_json
from sixfold.cli.options import DIMENSIONS, PAGE_ADDRESS, WORKSPACE, AsJson, RunName, with_flags
from sixfold.core.errors import InputError

_PURPOSES = ("weekly", "review", "rulings", "reference")
_FLAGS = {
    "weekly": Annotated[bool, Option("--weekly", help="A small random sample, for `recheck`.")],
    "review": Annotated[
        bool, Option("--review", help="Show the judges' findings. These labels never certify.")
    ],
    "rulings": Annotated[
        bool, Option("--rulings", help="Settle what raters found unclear or disagreed on.")
    ],
    "reference": Annotated[
        bool,
        Option("--reference", help="Relabel a random part of the raters' work, for `audit`."),
    ],
    "new": Annotated[
        bool, Option("--new", help="Draw another sample instead of resuming the last.")
    ],
    "dry_run": Annotated[
        bool, Option("--dry-run", help="Only say how many items and hours it would take.")
    ],
    "count": Annotated[
        int | None,
        Option(
            "--count", metavar="N", help="Items to draw. [default: what is likely to be needed]"
        ),
    ],
    "overlap": Annotated[
        float | None,
        Option("--overlap", metavar="P", help="The share that goes to two raters. [default: 0.2]"),
    ],
    "rater": Annotated[
        str | None, Option("--rater", metavar="NAME", help="Who labels. [default: the page asks]")
    ],
    "labels": Annotated[
        Path | None,
        Option(
            "--labels", metavar="FILE", help="The CSV to add to. [default: datasets/labels.csv]"
        ),
    ],
    "export": Annotated[
        Path | None,
        Option("--export", metavar="FILE", help="Write the sample as an XLSX workbook to fill in."),
    ],
    "import_from": Annotated[
        Path | None,
        Option("--import", metavar="FILE", help="Add a workbook's answers. Needs --rater."),
    ],
    **PAGE_ADDRESS,
}


@app.command()
@with_flags(DIMENSIONS, _FLAGS, WORKSPACE)
def label(run: RunName = None, as_json: AsJson = False, **options: Any) -> None:
    """Label a sample of a run yourself, in your browser.

    The page hides the verdicts and the authors. Running this again resumes the same sample.
    Afterwards, `status` shows what the labels support.
    """
    from sixfold.api.label import label
    from sixfold.reporting.labelling import LabelProgress
    from sixfold.reporting.terminal.console import say_next
    from sixfold.reporting.terminal.labelling import (
        print_progress,
        print_target,
        print_trial_import,
    )

    purposes = [name for name in _PURPOSES if options.pop(name, False)]
    if len(purposes) > 1:
        raise InputError("Give only one of --weekly, --review, --rulings and --reference.")
    options = {name: value for name, value in options.items() if value is not None}
    options |= {"purpose": purposes[0]} if purposes else {}
    served = []

    def announce(state: LabelProgress) -> None:
        served.append(state)
        (print_json if as_json else print_target)(state)
        sys.stdout.flush()

    result = label(run, on_ready=announce, **options)
    has_work = result.readings_left and result.imported is None
    if not served and (as_json or has_work):
        announce(result)
    if as_json:
        return
    if options.get("dry_run") and result.imported is not None:
        print_trial_import(result)
    elif not (has_work and options.get("dry_run")):
        print_progress(result, options.get("rater"), is_elsewhere="labels" in options)
    else:
        say_next("run it without --dry-run to start.")
