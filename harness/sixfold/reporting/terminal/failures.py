"""The failure taxonomy: the agent's mistakes, each dimension's totals, then what to fix first."""

from collections import Counter
from pathlib import Path

from sixfold.analysis.modes.placed import LEAST_STABILITY
from sixfold.analysis.taxonomy import Category, DimensionFailures, Failures
from sixfold.core.plural import plural
from sixfold.core.verdict import CAUSES, OTHER
from sixfold.reporting.modes import advice, mode_notes, reliability
from sixfold.reporting.numbers import money, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.modes import print_examples, print_modes
from sixfold.reporting.terminal.rules import print_rules
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import input_names, panel_name

_MOST_ROWS = 15
_MOST_PAIRS = 3
_MOST_SUGGESTIONS = 3


def print_failures(failures: Failures, *, by_dimension: bool = False) -> None:
    """With `by_dimension`, list every category of each dimension too."""
    if failures.modes or not by_dimension:
        print_modes(failures, in_full=by_dimension)
    for name, dimension in sorted(failures.dimensions.items(), key=lambda pair: -pair[1].failed):
        if dimension.failed and by_dimension:
            say(f"{one_line(name)}: {dimension.failed:,} of {dimension.applicable:,} fail", "bold")
            for category, details in list(dimension.details.items())[:_MOST_ROWS]:
                _print_category(category, details)
            _print_rest(len(dimension.details))
            say()
        _print_suggestions(name, dimension)
    if by_dimension:
        _print_together(failures)
    else:
        _print_criteria(failures)
    for section in (_print_history, _print_slices, _print_undecided, _print_dimensions):
        section(failures)
    for dimension in failures.dimensions.values():
        if dimension.by_rule:
            print_rules(dimension.by_rule, in_full=by_dimension)
    print_judge_notes(j for dimension in failures.dimensions.values() for j in dimension.judges)
    if not failures.history:
        say("These are the file's own labels. To judge transcripts, run `sixfold grade`.")
    if spend := failures.spend:
        say(f"Sorting took {plural(spend.calls, 'call')}. Cost: {money(spend.cost_usd)}.")
    # The answer comes last, where a terminal leaves it in sight.
    overall, source = failures.overall, "Run " if failures.history else ""
    mistakes = f", from {plural(failures.incidents, 'incident')}" if failures.incidents else ""
    say(
        f"\n{source}{failures.run}: {overall.failed:,} of {plural(failures.items, 'item')} fail"
        f"{mistakes}; {overall.passed:,} pass, {overall.undecided:,} undecided.",
        "bold",
    )
    if failures.modes and failures.incidents:
        caveats = " ".join([reliability(failures), *mode_notes(failures)])
        say(caveats, "" if failures.reliable else "yellow")
    for line, style in ((advice(failures), "bold"), (_next_step(failures), "")):
        if line:
            say(line, style)


def print_criterion(mode: str, rubric: Path) -> None:
    say(f"Added {mode} to {rubric}. Reword it there if need be, then grade again.")
    say(f"That changes the {rubric.stem} judge, so any record of it turns stale.")


def _next_step(failures: Failures) -> str:
    again = f"`sixfold failures {failures.run} --discover --model ID`"
    if not failures.incidents:
        return ""
    if not failures.sorted and failures.has_taxonomy:
        return f"To count it by the modes of taxonomy.yaml, and find new ones: {again}."
    if not failures.sorted:
        return f"To have a model name the mistakes that recur: {again}."
    if mode_notes(failures):
        return f"To sort the findings again: {again.replace(' --discover', '')}."
    kappa = failures.stability.value if failures.stability else None
    if kappa is not None and kappa < LEAST_STABILITY:
        return "Merge the modes that overlap in taxonomy.yaml, or sort with a stronger --model."
    if not failures.reliable:
        return "Find modes on more tasks, or write those that are missing into taxonomy.yaml."
    if failures.history:
        return f"To see the evidence in place: `sixfold report {failures.run}`."
    return "To have a judge look for a mode: `sixfold failures --to-criterion MODE`."


def _print_rest(rows: int) -> None:
    if rows > _MOST_ROWS:
        say(f"  and {rows - _MOST_ROWS:,} more, which --json lists")


def _print_dimensions(failures: Failures) -> None:
    grid = Grid(
        *("Dimension", "Judge", "Standing", ">Fail", "Share (95% interval)"),
        *(">Undecided", ">Only here", ">Gain if fixed"),
    )
    for name, dimension in failures.dimensions.items():
        grid.add(
            one_line(name),
            panel_name(dimension.judges) or "(table)",
            badge(dimension.standing),
            dimension.failed,
            percent_interval(dimension.rate),
            sum(dimension.undecided.values()),
            dimension.alone,
            f"+{percent(dimension.would_pass / failures.items)}" if dimension.would_pass else "",
        )
    grid.print()
    say()


def _print_criteria(failures: Failures) -> None:
    """The user's rules are left to their own table."""
    lines = []
    for name, dimension in failures.dimensions.items():
        rules = dimension.by_rule.rules if dimension.by_rule else {}
        if counts := [
            f"{c} {count:,}" for c, count in dimension.categories.items() if c not in rules
        ]:
            lines.append(f"  {one_line(name)}: {one_line(', '.join(counts), 300)}")
    if lines and any(category != OTHER for _, category, _ in failures.commonest()):
        say("Items by dimension and criterion (--dimension D gives examples)", "bold")
        for line in (*lines, ""):
            say(line)


def _print_category(name: str, category: Category) -> None:
    parts = [f"{category.count:,}"]
    if category.applies:
        parts[0] += f" of {category.applies:,}, {percent_interval(category.rate)}"
    if category.alone:
        parts.append(f"the only cause for {category.alone:,}")
    if len(category.trend) > 1:
        parts.append(f"trend in all items {' -> '.join(map(percent, category.trend))}")
    say(f"  {one_line(name)}: {'; '.join(parts)}", "cyan")
    print_examples(category.examples)


def _print_suggestions(name: str, dimension: DimensionFailures) -> None:
    if not dimension.suggestions:
        return
    say(f"Under {one_line(name)}/other, these are worded alike", "bold")
    for group in dimension.suggestions[:_MOST_SUGGESTIONS]:
        example = f"{one_line(group.items[0], 60)}: {one_line(group.description)}"
        say(f"  {plural(group.count, 'item')}, such as {example}")
    say()


def _print_together(failures: Failures) -> None:
    if not failures.together:
        return
    say("Failing together", "bold")
    for overlap in failures.together[:_MOST_PAIRS]:
        say(
            f"  {' and '.join(map(one_line, overlap.dimensions))}: {plural(overlap.count, 'item')} "
            f"({overlap.expected:,.1f} if they were unrelated)"
        )
    say()


def _print_slices(failures: Failures) -> None:
    if not failures.by:
        return
    grid = Grid(
        f"By {failures.by}", ">Items", ">Fail", "Share (95% interval)", ">Undecided", "Top failures"
    )
    for one in failures.slices[:_MOST_ROWS]:
        counts = Counter(
            {f"{d}/{name}": n for d, own in one.categories.items() for name, n in own.items()}
        )
        top = one_line(", ".join(f"{name} {count:,}" for name, count in counts.most_common(2)))
        rate = percent_interval(one.rate)
        grid.add(one_line(one.name, 60), one.items, one.failed, rate, one.undecided, top)
    grid.print()
    _print_rest(len(failures.slices))
    say()


def _print_undecided(failures: Failures) -> None:
    if not any(dimension.undecided for dimension in failures.dimensions.values()):
        return
    say("Undecided: neither passes nor failures", "bold")
    for cause, meaning in CAUSES.items():
        own = {name: d for name, d in failures.dimensions.items() if cause in d.undecided}
        if own:
            counts = ", ".join(f"{one_line(n)} {d.undecided[cause]:,}" for n, d in own.items())
            examples = next(iter(own.values())).undecided_examples[cause]
            such_as = f" (such as {one_line(', '.join(examples))})" if examples else ""
            say(f"  As {meaning}: {counts}{such_as}")
    say()


def _print_history(failures: Failures) -> None:
    if len(failures.history) < 2 or not failures.commonest():
        return
    say("The trends' runs, oldest first", "bold")
    for past in failures.history:
        inputs = f" of {input_names(past.inputs)}" if past.inputs else ""
        judges = f"; other judges on {', '.join(past.other_judges)}" if past.other_judges else ""
        say(f"  {past.run}: {plural(past.items, 'item')}{inputs}{judges}")
    say()
