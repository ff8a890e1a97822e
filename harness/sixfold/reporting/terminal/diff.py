"""Two runs side by side: the items that flipped, then whether anything really moved."""

import shlex

from sixfold.analysis.diff import Change, ChangedItem, Diff, DimensionChange
from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.reporting.headline import moves
from sixfold.reporting.numbers import pass_share, points
from sixfold.reporting.terminal.console import Grid, badge, first_few, say, say_next
from sixfold.reporting.terminal.modes import print_mode_changes
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import evidence, input_names

_MOST_ITEMS = 5


def print_diff(diff: Diff, *, details: bool) -> None:
    overall = diff.overall
    if details:
        for name, change in diff.dimensions.items():
            _print_dimension(name, change)
    else:
        _print_newly_failing(diff)
    print_mode_changes([m for m in diff.modes if details or m.is_new or m.result != "unclear"])
    judges = [j for c in diff.dimensions.values() for j in (*c.judges_before, *c.judges_after)]
    say(f"Before: {diff.before}  {input_names(diff.inputs_before)}".rstrip())
    say(f"After:  {diff.after}  {input_names(diff.inputs_after)}".rstrip())
    say("" if judges else "These are the files' own labels: no judge was asked.\n")
    grid = Grid(
        *("Dimension", "?Standing", ">Passing\nbefore", ">Passing\nafter"),
        *("?>Newly failing\n/ passing", "Change in points\n(95% interval)", ">p", ""),
    )
    for name, change in diff.dimensions.items():
        if change.before.applicable or change.after.applicable:
            grid.add(one_line(name), badge(change.standing), *_cells(change, diff, has_p=details))
    if len(diff.dimensions) > 1:
        grid.add("all", "", *_cells(overall, diff, has_p=details), style="bold")
    grid.print()
    if overall.before.undecided or overall.after.undecided:
        say("Undecided items could go either way, so they widen the intervals.")
    if diff.only_before or diff.only_after:
        say(
            f"With no counterpart: {plural(len(diff.only_before), 'item')} in the first, and "
            f"{len(diff.only_after):,} in the second."
        )
    untested = [name for name, change in diff.dimensions.items() if not change.after.decided]
    if untested:
        say(f"In the second, nothing was tested on {one_line(', '.join(untested))}.")
    print_judge_notes(judges)
    _print_judge_changes(diff)
    # The answer comes last, where a terminal leaves it in sight.
    say()
    for line in _answer(diff).splitlines():
        say(line, "bold")
    for mode in diff.modes:
        if mode.is_new:
            items = plural(mode.after or 0, "item")
            say(f"New failure mode, in {items}: {one_line(mode.definition)}", "yellow")
    has_flips = any(c.newly_failing or c.newly_passing for c in diff.dimensions.values())
    if has_flips and not details:
        say_next("add --details to see what changed on each dimension, with the evidence.")
    elif overall.after.failed:
        say_next(f"`sixfold failures {shlex.quote(diff.after)}` shows why items fail now.")


def _print_newly_failing(diff: Diff) -> None:
    """A few items, each with one thing that it now fails on."""
    items: dict[str, str] = {}
    for name, change in diff.dimensions.items():
        for flip in change.newly_failing:
            criteria = (f"{name}/{finding.criterion}" for finding in flip.findings.values())
            items.setdefault(flip.item, next(criteria, name))
    if items:
        each = [one_line(f"{item} ({cause})", 90) for item, cause in items.items()]
        say(f"With a new failure: {first_few(each, 2)}.")


def _answer(diff: Diff) -> str:
    """Whatever is worse comes first, however much else is better."""
    overall = diff.overall
    flips = (
        f"{len(overall.newly_failing):,} newly failing and {len(overall.newly_passing):,} newly "
        f"passing, on {plural(overall.tasks, 'shared task')}."
    )
    if not diff.is_paired:
        was, now = overall.before, overall.after
        flips = (
            f"{was.passed:,} of {was.applicable:,} passed before, and {now.passed:,} of "
            f"{now.applicable:,} after."
        )
    sides = {"Worse": diff.worse, "Better": diff.better}
    shown = [f"{word}: {moves(drops)}.\n" for word, drops in sides.items() if drops]
    return f"{''.join(shown)}Whole items: {flips}" if shown else f"No clear change: {flips}"


def _print_dimension(name: str, change: DimensionChange) -> None:
    flips = {
        "Newly failing": change.newly_failing,
        "Newly passing": change.newly_passing,
        "Newly undecided": change.newly_undecided,
    }
    if not (change.categories or any(flips.values())):
        return
    say(one_line(name), "bold")
    if moved := [f"{c} {old:,} to {new:,}" for c, (old, new) in change.categories.items()]:
        say(f"  {one_line(', '.join(moved), 300)}")
    for title, own in flips.items():
        _print_flips(title, own)
    say()


def _cells(change: Change, diff: Diff, *, has_p: bool) -> tuple[object, ...]:
    gap = change.difference
    flips = f"{len(change.newly_failing):,} / {len(change.newly_passing):,}"
    return (
        *(pass_share(change.before), pass_share(change.after)),
        flips if diff.is_paired else "",
        points(Estimate(gap.value, gap.low, gap.high)),
        "" if gap.value is None or not has_p else "<0.001" if gap.p < 0.001 else f"{gap.p:.3f}",
        "" if change.result == "unclear" else change.result,
    )


def _print_judge_changes(diff: Diff) -> None:
    alike: dict[str, list[str]] = {}
    for name, change in diff.dimensions.items():
        if change.judges_changed:
            alike.setdefault(" and ".join(change.judges_changed), []).append(name)
    if alike:
        changes = "; ".join(f"{what} on {', '.join(names)}" for what, names in alike.items())
        say(
            f"The judges differ between the runs ({changes}), so the agent may not be what "
            "changed. Grade both inputs with the same judges.",
            "yellow",
        )


def _print_flips(title: str, flips: list[ChangedItem]) -> None:
    if flips:
        say(f"  {title}: {len(flips):,}", "cyan")
    for flip in flips[:_MOST_ITEMS]:
        same = ", on the same transcript" if flip.same_transcript else ""
        why = "".join(
            f"  {one_line(finding.criterion)}, {evidence(finding)}".removesuffix(", ")
            for finding in flip.findings.values()
        )
        say(f"    {one_line(flip.item)} (was {flip.before.replace('_', ' ')}{same}){why}")
    if len(flips) > _MOST_ITEMS:
        say(f"    and {len(flips) - _MOST_ITEMS:,} more, which --json lists")
