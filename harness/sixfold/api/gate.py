"""`gate`: the check for CI."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from sixfold.analysis.alarm import tallies_of
from sixfold.analysis.baseline import Baseline, baseline_of, read_baseline, write_baseline
from sixfold.analysis.gate import Demands, Gate, hold
from sixfold.analysis.rule_gate import hold_rules
from sixfold.analysis.standing import judges_now, summaries_now
from sixfold.api.options import WorkspaceOptions, as_names, takes_options
from sixfold.core.errors import InputError
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


@takes_options
def gate(
    run: str | Run | None = None,
    *,
    min_pass_rate: float | None = None,
    baseline: str | os.PathLike[str] | Run | None = None,
    max_drop: float | None = None,
    unpaired: bool = False,
    must_pass: str | Sequence[str] | None = None,
    dimensions: str | Sequence[str] | None = None,
    rules: str | Sequence[str] | None = None,
    allow_unproven: bool = False,
    save_baseline: str | os.PathLike[str] | None = None,
    **options: Unpack[WorkspaceOptions],
) -> Gate:
    """Say whether the evidence shows that a run is good enough. No model is called.

    Args:
        run: By default, the latest that was graded without `limit`, and is no spot check.
        min_pass_rate: The floor that the pass rate's lower bound must reach.
        baseline: An earlier run, or a file that `save_baseline` wrote.
        max_drop: How far the pass rate may have dropped since, as a share. Without it, the gate
            is the regression alarm: it fails only if something is shown to be worse.
        unpaired: Compare with the baseline as two samples of traffic, not task by task.
        must_pass: Tags, as `NAME` or `NAME=VALUE`, of items that must pass. `must_pass` is one.
        dimensions: Hold each of these, and not the conjunction of all.
        rules: Hold just these of your rules, each where it came into play: to `min_pass_rate`,
            or else to no breach at all.
        allow_unproven: Accept judges that are unproven or stale. Never one that is refused.
        save_baseline: Write the run to this file, unless a check does not hold.
        options: `workspace`.

    Raises:
        InputError: Nothing is demanded, or the baseline is not comparable.
    """
    for flag, share in (("--min-pass-rate", min_pass_rate), ("--max-drop", max_drop)):
        if share is not None and not 0 <= share <= 1:
            raise InputError(f"{flag} is a share from 0 to 1, such as 0.05 or 0.9, not {share:g}.")
    if baseline is None and (max_drop is not None or unpaired):
        raise InputError("--max-drop and --unpaired go with --baseline RUN|FILE.")
    if rules and (baseline is not None or must_pass or save_baseline):
        raise InputError(
            "--rule goes with --min-pass-rate, or alone. Run the other checks as a gate of their "
            "own: --baseline already tests every blocking rule."
        )
    workspace = Workspace.find(options.get("workspace"))
    held = workspace.run(run, whole=True)
    if run is None and (latest := workspace.run()).id != held.id:
        why = "had a --limit" if latest.summary.limit else f"is from `{latest.summary.command}`"
        _log.info("Reading run %s, as the later run %s %s.", held.id, latest.id, why)
    demands = Demands(
        dimensions=as_names(dimensions),
        min_pass_rate=min_pass_rate,
        baseline=None if baseline is None else _baseline(workspace, baseline),
        max_drop=max_drop,
        unpaired=unpaired,
        must_pass=as_names(must_pass),
        allow_unproven=allow_unproven,
    )
    with held.undamaged():
        if rules:
            return hold_rules(workspace, held, as_names(rules), demands)
        result = hold(workspace, held, demands, may_be_idle=save_baseline is not None)
    if demands.baseline and not demands.baseline.has_criteria:
        _log.warning("%s names no criteria, so none was compared. Save it again.", baseline)
    if save_baseline is not None and result.reasons:
        _log.warning("The gate does not hold, so %s was not written.", save_baseline)
    elif save_baseline is not None:
        is_whole = not demands.dimensions  # Only then were all the judges seen to be the same.
        dimensions_now = summaries_now(held, judges_now(workspace, held))
        tallies = tallies_of(workspace, dimensions_now, demands.baseline if is_whole else None)
        write_baseline(Path(save_baseline), replace(baseline_of(held), tallies=tallies))
        _log.info("Wrote the baseline %s. It holds no text, and can be committed.", save_baseline)
    return result


def _baseline(workspace: Workspace, given: str | os.PathLike[str] | Run) -> Baseline:
    found = workspace.resolve(given)
    if not isinstance(found, Run):
        return read_baseline(found)
    with found.undamaged():
        return baseline_of(found)
