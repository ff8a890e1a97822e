"""The failure taxonomy: the agent's mistakes, each dimension's totals, then what to fix first."""

from collections import Counter
from pathlib import Path

from sixfold.analysis.modes.placed import LEAST_STABILITY
from sixfold.analysis.taxonomy import Category, DimensionFailures, Failures
from sixfold.core.plural import plural
from sixfold.core.verdict import CAUSES, OTHER
from sixfold.reporting.modes import advice, mode_notes, reliability
from sixfold.reporting.numbers import money, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, first_few, say, say_next
from sixfold.reporting.terminal.modes import (
    print_example_briefly,
    print_examples,
    print_modes,
    print_modes_briefly,
)
from sixfold.reporting.terminal.rules import print_rules, print_rules_briefly
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line
from sixfold.reporting.wording import input_names, panel_name

_MOST_BRIEFLY = 3
_MOST_ROWS = 15
_MOST_PAIRS = 3
_MOST_SUGGESTIONS = 3


def print_failures(
    failures: Failures, *, by_dimension: bool, by_slice: bool, details: bool
) -> None:
    """One screen, unless `details`. The user may have asked for some dimensions, or for slices."""
    if details:
        _print_details(failures, by_dimension=by_dimension)
    else:
        _print_screen(failures, by_dimension=by_dimension, by_slice=by_slice)
    print_judge_notes(j for dimension in failures.dimensions.values() for j in dimension.judges)
    if not failures.history:
        say("These are the file's own labels. To judge transcripts, run `sixfold grade`.")
    if failures.modes and failures.incidents:
        is_short = failures.reliable and not details
        if caveats := [*([] if is_short else [reliability(failures)]), *mode_notes(failures)]:
            say(" ".join(caveats), "" if failures.reliable else "yellow")
    if spend := failures.spend:
        say(f"Sorting took {plural(spend.calls, 'call')}. Cost: {money(spend.cost_usd)}.")
    # The answer comes last, where a terminal leaves it in sight.
    overall, source = failures.overall, "Run " if failures.history else ""
    undecided = f", {overall.undecided:,} undecided" if overall.undecided else ""
    say(
        f"\n{source}{failures.run}: {overall.failed:,} of {plural(failures.items, 'item')} fail"
        f"{' on some dimension' * by_dimension}; {overall.passed:,} pass{undecided}.",
        "bold",
    )
    if first := advice(failures):
        say(first, "bold")
    say_next(_next_step(failures))


def _print_screen(failures: Failures, *, by_dimension: bool, by_slice: bool) -> None:
    if by_slice:
        _print_slices(failures)
    elif by_dimension:
        for name, dimension in _worst_first(failures):
            _print_dimension_briefly(name, dimension)
    else:
        print_modes_briefly(failures)
    if not by_dimension and failures.overall.failed:
        counts = [f"{one_line(name)} {own.failed:,}" for name, own in _worst_first(failures)]
        say(f"Failed items by dimension: {', '.join(counts)}.")
    if failures.by and not (by_slice or by_dimension):
        counts = [f"{one_line(s.name, 60)} {s.failed:,} of {s.items:,}" for s in failures.slices]
        say(f"By {failures.by}: {first_few(counts, _MOST_BRIEFLY)}.")
    for dimension in failures.dimensions.values():
        if dimension.by_rule and dimension.by_rule.rules:
            (print_rules if by_dimension else print_rules_briefly)(dimension.by_rule)
    _print_undecided(failures, has_examples=False)
    if failures.overall.failed:
        say("--details gives every mistake, with its quotes and figures.", "dim")


def _print_details(failures: Failures, *, by_dimension: bool) -> None:
    if failures.modes or not by_dimension:
        print_modes(failures)
    for name, dimension in _worst_first(failures):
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
    for section in (_print_history, _print_slices, _print_dimensions):
        section(failures)
    for dimension in failures.dimensions.values():
        if dimension.by_rule and dimension.by_rule.rules:
            print_rules(dimension.by_rule)
    if failures.incidents:
        say(f"The judges found {plural(failures.incidents, 'separate mistake')} in all.")
    _print_undecided(failures, has_examples=True)


def _worst_first(failures: Failures) -> list[tuple[str, DimensionFailures]]:
    failing = (pair for pair in failures.dimensions.items() if pair[1].failed)
    return sorted(failing, key=lambda pair: -pair[1].failed)


def _print_dimension_briefly(name: str, dimension: DimensionFailures) -> None:
    """The user's rules are left to their own table."""
    counts = f"{dimension.failed:,} of {dimension.applicable:,} fail"
    say(f"{one_line(name)}: {counts}, {percent_interval(dimension.rate)}", "bold")
    rules = dimension.by_rule.rules if dimension.by_rule else {}
    own = [pair for pair in dimension.details.items() if pair[0] not in rules]
    for criterion, category in own[:_MOST_BRIEFLY]:
        say(f"  {one_line(criterion)}: {plural(category.count, 'item')}", "cyan")
        print_example_briefly(category.examples)
    if rest := [f"{one_line(c)} {category.count:,}" for c, category in own[_MOST_BRIEFLY:]]:
        say(f"  Also: {first_few(rest, _MOST_BRIEFLY)}.")
    say()


def print_criterion(mode: str, rubric: Path) -> None:
    say(f"Added {mode} to {rubric}. Reword it there if need be, then grade again.")
    say(f"That changes the {rubric.stem} judge, so any record of it turns stale.")


def _next_step(failures: Failures) -> str:
    sort = f"sixfold failures {failures.run} --model ID"
    if not failures.incidents:
        return ""
    if not failures.sorted and failures.has_taxonomy:
        return f"`{sort} --discover` counts the modes of taxonomy.yaml, and finds new ones."
    if not failures.sorted:
        return f"`{sort} --discover` has a model name the mistakes that recur."
    if mode_notes(failures):
        return f"`{sort}` sorts the findings again."
    kappa = failures.stability.value if failures.stability else None
    if kappa is not None and kappa < LEAST_STABILITY:
        return "merge the modes that overlap in taxonomy.yaml, or sort with a stronger --model."
    if not failures.reliable:
        return "find modes on more tasks, or write those that are missing into taxonomy.yaml."
    if failures.history:
        return f"`sixfold report {failures.run}` shows the evidence in place."
    return "`sixfold failures --to-criterion MODE` has a judge look for a mode."


def _print_rest(rows: int) -> None:
    if rows > _MOST_ROWS:
        say(f"  and {rows - _MOST_ROWS:,} more, which --json lists")


def _print_dimensions(failures: Failures) -> None:
    grid = Grid(
        *("Dimension", "?Judge", "?Standing", ">Fail", "Share (95% interval)"),
        *(">Undecided", ">Fail only\nhere", ">Gain\nif fixed"),
    )
    for name, dimension in failures.dimensions.items():
        grid.add(
            one_line(name),
            panel_name(dimension.judges) or "(table)",
            badge(dimension.standing if dimension.applicable else "untested"),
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
        f"By {failures.by}",
        ">Items",
        ">Fail",
        "Share (95% interval)",
        ">Undecided",
        "Top failure",
    )
    for one in failures.slices[:_MOST_ROWS]:
        counts = Counter(
            {f"{d}/{name}": n for d, own in one.categories.items() for name, n in own.items()}
        )
        top = one_line(", ".join(f"{name} {count:,}" for name, count in counts.most_common(1)))
        rate = percent_interval(one.rate)
        grid.add(one_line(one.name, 60), one.items, one.failed, rate, one.undecided, top)
    grid.print()
    _print_rest(len(failures.slices))
    say()


def _print_undecided(failures: Failures, *, has_examples: bool) -> None:
    for cause, meaning in CAUSES.items():
        own = {name: d for name, d in failures.dimensions.items() if cause in d.undecided}
        if own:
            counts = ", ".join(f"{one_line(n)} {d.undecided[cause]:,}" for n, d in own.items())
            examples = next(iter(own.values())).undecided_examples[cause] if has_examples else ()
            such_as = f" (such as {one_line(', '.join(examples))})" if examples else ""
            say(f"Undecided, as {meaning}: {counts}{such_as}.")


def _print_history(failures: Failures) -> None:
    if len(failures.history) < 2 or not failures.commonest():
        return
    say("Runs in the trends, oldest first", "bold")
    for past in failures.history:
        inputs = f" of {input_names(past.inputs)}" if past.inputs else ""
        judges = f"; other judges on {', '.join(past.other_judges)}" if past.other_judges else ""
        say(f"  {past.run}: {plural(past.items, 'item')}{inputs}{judges}")
    say()
