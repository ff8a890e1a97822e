"""A round of labelling, before and after the work."""

from shlex import quote

from sixfold.core.plural import plural
from sixfold.reporting.labelling import LabelProgress
from sixfold.reporting.numbers import hours
from sixfold.reporting.terminal.console import Grid, nearby, say
from sixfold.trust.ladder import CERTIFYING_LABELS
from sixfold.trust.tally import ALARM_LABELS

_HOW = {
    "review": "from the development split, with the judges' findings in view",
    "rulings": "that raters found unclear or disagreed on",
    "reference": "drawn at random from those that others have labelled",
}


def print_target(state: LabelProgress) -> None:
    if state.url and not state.readings_left:
        say(f"Nothing is left to read. To undo answers, open {state.url}", "bold")
        say("Ctrl-C stops.")
        return
    if state.within_reach is not None and state.labelled < state.target:
        _print_cheaper_step(state, state.within_reach)
    done = f" ({state.labelled:,} done)" if state.labelled else ""
    say(
        f"Target: {plural(state.target, 'item')}{done}. Work left: about {hours(state.hours)}.",
        "bold",
    )
    how = _HOW.get(state.purpose, "drawn by verdict" if state.is_guided else "drawn at random")
    source = f" of run {state.run}" if state.run else ""
    twice = f" A second rater, if any, also gets {state.twice:,} of them." if state.twice else ""
    say(f"Items{source} {how}, on {', '.join(state.dimensions)}.{twice}")
    if state.labelled == state.target:
        say("Only second raters' items are left, and they can wait. --new draws another sample.")
    elif state.purpose == "certify" and state.within_reach is None:
        _print_needs(state)
    if state.url:
        say()
        say(f"Open {state.url}", "bold")
        say(
            f"Each answer is saved to {nearby(state.labels)} at once. Ctrl-C stops; running "
            "again resumes."
        )


def _print_cheaper_step(state: LabelProgress, tasks: int) -> None:
    needed = min(state.needs.values(), default=CERTIFYING_LABELS)
    say(
        f"These labels are too few to certify a judge. They cover {plural(tasks, 'task')}; "
        f"at this run's rate of failures, even a good judge needs about {needed:,}.",
        "bold",
    )
    if state.target > ALARM_LABELS:
        say(
            f"About {ALARM_LABELS} are enough for the regression alarm: `sixfold label --count "
            f"{ALARM_LABELS} --overlap 0`.\n"
        )
    else:
        say(f"They count toward the regression alarm, which takes about {ALARM_LABELS}.\n")


def _print_needs(state: LabelProgress) -> None:
    say("\nIf you label one --dimension at a time, certifying a good judge should take:")
    grid = Grid("Dimension", ">Tasks")
    for name in state.dimensions:
        grid.add(name, state.needs.get(name, "unknown"))
    grid.print()
    if len(state.needs) < len(state.dimensions):
        say("Unknown: its judge failed too few of these items, or nearly all, or read none.")
    say("Finish the sample before you calibrate: each look at the result spends an attempt.")


def print_trial_import(state: LabelProgress) -> None:
    say(f"It has {plural(state.imported or 0, 'new answer')}. Nothing was added.")


def print_progress(state: LabelProgress, rater: str | None, *, is_elsewhere: bool) -> None:
    """`is_elsewhere` says that the labels are not in the file which other commands look in."""
    if state.exported is not None:
        table = f" --labels {quote(state.labels)}" if is_elsewhere else ""
        say(f"Wrote {plural(state.exported, 'item')}. When the answers come back:")
        say(f"  sixfold label --import FILE --rater NAME{table}")
        return
    if state.imported is not None:
        say(f"Read {plural(state.imported, 'new answer')}.")
    if state.target:
        items = plural(state.target, "item")
        say(f"Done: {state.labelled:,} of {items}, in {nearby(state.labels)}.")
    else:
        say("Nothing here awaits an answer.")
    for line in next_steps(state, rater, is_elsewhere=is_elsewhere):
        say(line)
    if state.target and state.labelled == state.target and state.purpose != "rulings":
        say("--new draws another sample, and --rater NAME opens this one to undo answers.")
    elif state.purpose == "rulings" and not state.target:
        say("--rater NAME opens the page to undo earlier rulings.")


def next_steps(state: LabelProgress, rater: str | None, *, is_elsewhere: bool) -> list[str]:
    """For the terminal and for the last page."""
    table, steps = f" --labels {quote(state.labels)}" if is_elsewhere else "", []
    if state.disputes:
        questions = plural(state.disputes, "open question")
        steps.append(f"To rule on {questions}: sixfold label --rulings{table}")
    if state.target and state.labelled == state.target:
        # Labelling takes days, so by now the latest run may be another.
        calibrate = " ".join(filter(None, ("calibrate", state.run))) + table
        command = {
            "weekly": f"recheck{table}",
            "review": f"{calibrate} --dev",
            "reference": f"audit {quote(state.labels)} --truth {quote(rater or 'OWNER')}",
        }.get(state.purpose, calibrate if is_elsewhere or state.within_reach is None else "status")
        steps.append(f"{'Then' if state.disputes else 'Next'}: sixfold {command}")
    return steps
