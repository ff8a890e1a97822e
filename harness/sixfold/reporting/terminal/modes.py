"""The agent's mistakes, by mode or by the criterion that leads them."""

from collections.abc import Sequence

from msgspec.structs import replace

from sixfold.analysis.examples import FailureExample
from sixfold.analysis.modes.changes import ModeChange
from sixfold.analysis.modes.counts import Mode
from sixfold.analysis.taxonomy import Failures
from sixfold.core.plural import plural
from sixfold.reporting.modes import toll
from sixfold.reporting.numbers import percent
from sixfold.reporting.terminal.console import Grid, first_few, say
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import evidence

_MOST_BRIEFLY = 3
_MOST_NAMED = 3
_TWO_LINES = 146


def print_modes_briefly(failures: Failures) -> None:
    """The commonest, with what each means or an example. A new one is never left out."""
    if not (groups := failures.leading()):
        return
    say("Commonest failure modes" if groups[0].definition else "Commonest mistakes", "bold")
    rest = []
    for place, group in enumerate(groups):
        if place >= _MOST_BRIEFLY and not group.is_new:
            rest.append(f"{one_line(group.id)} {group.items:,}")
            continue
        _print_name(group, f"{group.items:,} of {plural(failures.items, 'item')}")
        if group.definition:
            sentence, stop, _ = group.definition.partition(". ")
            say(f"    {one_line(sentence + stop, _TWO_LINES)}")
        print_example_briefly(group.examples)
    if rest:
        say(f"  Also: {first_few(rest, _MOST_NAMED)}.")
    say()


def print_modes(failures: Failures) -> None:
    if not (groups := failures.leading()):
        return
    has_modes = any(mode.items for mode in failures.modes)
    say(
        "Failure modes" if has_modes else "Mistakes, by the first criterion that each breaks",
        "bold",
    )
    for group in groups:
        trend = ""
        if sum(rate is not None for rate in group.trend) > 1:
            trend = f"; trend {' -> '.join(map(percent, group.trend))}"
        _print_name(group, f"{toll(group, failures.items)}{trend}")
        if group.definition:
            say(f"    {one_line(group.definition, 300)}", "bold")
        print_examples(group.examples, has_comments=not group.definition)
    if absent := [mode.id for mode in failures.modes if not mode.items]:
        say(f"  In no item: {one_line(', '.join(absent), 300)}.")
    if (done := failures.sorted) and done.leftovers:
        say(f"  In no mode: {done.leftovers:,} of {done.findings:,} findings.")
    say()


def _print_name(group: Mode, figures: str) -> None:
    name = f"{'NEW ' if group.is_new else ''}{one_line(group.id)}"
    say(f"  {name}: {figures}", "yellow" if group.is_new else "cyan")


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


def print_example_briefly(examples: Sequence[FailureExample]) -> None:
    for example in examples[:1]:
        finding = example.finding
        step = f", step {finding.step}" if finding.step else ""
        what = (
            finding.why or finding.note or example.comment or evidence(replace(finding, step=None))
        )
        line = f"Such as {one_line(example.item, 60)}{step}: {what}".removesuffix(": ")
        say(f"    {one_line(line, _TWO_LINES)}", "dim")


def print_examples(examples: Sequence[FailureExample], *, has_comments: bool = True) -> None:
    for example in examples:
        finding = example.finding
        say(f"    {one_line(example.item)}  {evidence(replace(finding, why=''))}".rstrip())
        # Beside a mode's definition, a whole verdict's explanation would mostly be off the point.
        if example.comment and (has_comments or finding.why or not finding.quote):
            say(f"      {one_line(example.comment, 240)}", "dim")
