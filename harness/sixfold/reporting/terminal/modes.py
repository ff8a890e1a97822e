"""The agent's mistakes, by mode or by the criterion that leads them."""

from collections.abc import Sequence

from msgspec.structs import replace

from sixfold.analysis.examples import FailureExample
from sixfold.analysis.modes.changes import ModeChange
from sixfold.analysis.taxonomy import Failures
from sixfold.reporting.modes import toll
from sixfold.reporting.numbers import percent
from sixfold.reporting.terminal.console import Grid, say
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import evidence

_MOST_IN_FULL = 5
_MOST_NAMED = 15


def print_modes(failures: Failures, *, in_full: bool) -> None:
    """The commonest with their examples, and the rest by name. A new one is never left out."""
    groups = failures.leading()
    if not groups:
        return
    has_modes = any(mode.items for mode in failures.modes)
    say(
        "Failure modes" if has_modes else "Mistakes, by the first criterion that each breaks",
        "bold",
    )
    rest = []
    for place, group in enumerate(groups):
        if place >= _MOST_IN_FULL and not (in_full or group.is_new):
            rest.append(f"{one_line(group.id)} {group.items:,}")
            continue
        trend = ""
        if sum(rate is not None for rate in group.trend) > 1:
            trend = f"; trend {' -> '.join(map(percent, group.trend))}"
        name = f"{'NEW ' if group.is_new else ''}{one_line(group.id)}"
        say(f"  {name}: {toll(group, failures.items)}{trend}", "yellow" if group.is_new else "cyan")
        if group.definition:
            say(f"    {one_line(group.definition, 300)}", "bold")
        print_examples(group.examples, has_comments=in_full or not group.definition)
    if rest:
        more = ", and more that --json lists" if len(rest) > _MOST_NAMED else ""
        say(f"  Also: {', '.join(rest[:_MOST_NAMED])}{more}.")
    if absent := [mode.id for mode in failures.modes if not mode.items]:
        say(f"  In no item: {one_line(', '.join(absent), 300)}.")
    if (done := failures.sorted) and done.leftovers:
        say(f"  In no mode: {done.leftovers:,} of {done.findings:,} findings.")
    say()


def print_mode_changes(changes: Sequence[ModeChange]) -> None:
    if not changes:
        return
    grid = Grid("Failure mode", ">Items before", ">After", "")
    for mode in changes:
        counts = ("not asked" if n is None else n for n in (mode.before, mode.after))
        result = "" if mode.result == "unclear" else mode.result
        grid.add(one_line(mode.id), *counts, "NEW" if mode.is_new else result)
    grid.print()
    if not changes[0].reliable:
        say("These modes are not to be relied on: `sixfold failures` says why.", "yellow")
    say()


def print_examples(examples: Sequence[FailureExample], *, has_comments: bool = True) -> None:
    for example in examples:
        finding = example.finding
        say(f"    {one_line(example.item)}  {evidence(replace(finding, why=''))}".rstrip())
        # Beside a mode's definition, a whole verdict's explanation would mostly be off the point.
        if example.comment and (has_comments or finding.why or not finding.quote):
            say(f"      {one_line(example.comment, 240)}", "dim")
