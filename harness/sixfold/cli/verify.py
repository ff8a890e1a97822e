"""`sixfold verify`."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sixfold.cli.app import EXIT_CODES, app, print_json, tell
from sixfold.cli.options import PAGE_ADDRESS, WORKSPACE, AsJson, with_flags

_FLAGS = {
    "min_pass_rate": Annotated[
        float | None,
        Option("--min-pass-rate", metavar="P", help="Prove or disprove this floor, such as 0.8."),
    ],
    "within": Annotated[
        float | None,
        Option("--within", metavar="X", help="Find the pass rate to within X, such as 0.1."),
    ],
    "sides": Annotated[
        tuple[str, str] | None,
        Option("--sides", metavar="A B", help="Is A better than B? Two authors, or two runs."),
    ],
    "dimensions": Annotated[
        list[str] | None,
        Option("--dimension", metavar="D", help="Only this dimension. [default: all together]"),
    ],
    "rater": Annotated[
        str | None, Option("--rater", metavar="NAME", help="Who reads. [default: the page asks]")
    ],
    "dry_run": Annotated[
        bool, Option("--dry-run", help="Only say what is settled, and what reading could settle.")
    ],
    **PAGE_ADDRESS,
}


@app.command()
@with_flags(_FLAGS, WORKSPACE)
def verify(
    run: Annotated[
        str | None,
        Argument(metavar="RUN", help="A run's id. [default: the latest graded without --limit]"),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Prove a pass rate, or a winner, by reading a few transcripts.

    You read a random sample, so any judge will do. It stops as soon as the answer is
    settled, and running it again resumes. It exits 0 if the claim is proven; 1 if it is disproven;
    3 if it is not settled.
    """
    from sixfold.api.verify import verify
    from sixfold.proof.result import Proof
    from sixfold.reporting.terminal.proof import invitation, print_proof

    def announce(ready: Proof) -> None:
        (tell if as_json else print)(invitation(ready))
        sys.stdout.flush()

    given = {name: value for name, value in options.items() if value is not None}
    proof = verify(run, on_ready=announce, **given)
    (print_json if as_json else print_proof)(proof)
    raise typer.Exit(EXIT_CODES[proof.result])
