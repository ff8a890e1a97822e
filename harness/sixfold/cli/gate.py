"""`sixfold gate`."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sixfold.cli.app import EXIT_CODES, app, print_json
from sixfold.cli.options import DIMENSIONS, WORKSPACE, AsJson, with_flags
from sixfold.core.errors import IncompleteError


@app.command()
@with_flags(DIMENSIONS, WORKSPACE)
def gate(
    run: Annotated[
        str | None,
        Argument(metavar="RUN", help="A run's id. [default: the latest graded without --limit]"),
    ] = None,
    min_pass_rate: Annotated[
        float | None,
        Option(metavar="P", help="The pass rate must be shown to reach this, such as 0.9."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="RUN|FILE", help="Fail if anything is shown to be worse.")
    ] = None,
    max_drop: Annotated[
        float | None,
        Option(metavar="X", help="Also require proof that any drop is at most this, such as 0.05."),
    ] = None,
    unpaired: Annotated[
        bool, Option("--unpaired", help="The baseline is other traffic, not the same tasks.")
    ] = False,
    must_pass: Annotated[
        list[str] | None,
        Option(
            metavar="TAG[=VALUE]",
            help="Items with this tag must pass, as must those tagged must_pass.",
        ),
    ] = None,
    rules: Annotated[
        list[str] | None,
        Option(
            "--rule",
            metavar="ID",
            help="Check only this rule. Without --min-pass-rate, one breach fails.",
        ),
    ] = None,
    allow_unproven: Annotated[
        bool, Option("--allow-unproven", help="Accept judges that are unproven or stale.")
    ] = False,
    save_baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Write this run as a baseline to commit.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Fail a CI build if a run is below a floor, or has got worse.

    It exits 0 if the checks hold; 1 if one fails; 3 if there is too little evidence, about the run
    or about a judge; 4 if the run is incomplete.
    """
    from sixfold.api.gate import gate

    result = gate(
        run,
        min_pass_rate=min_pass_rate,
        baseline=baseline,
        max_drop=max_drop,
        unpaired=unpaired,
        must_pass=must_pass,
        rules=rules,
        allow_unproven=allow_unproven,
        save_baseline=save_baseline,
        **options,
    )
    if as_json:
        print_json(result)
    else:
        from sixfold.reporting.terminal.gate import print_gate

        print_gate(result, saved=save_baseline)
    raise typer.Exit(EXIT_CODES[result.result] if result.complete else IncompleteError.exit_code)
