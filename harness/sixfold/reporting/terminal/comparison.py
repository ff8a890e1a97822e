"""A comparison on one screen: the answer, the sides, and what it rests on. The page has more."""

from sixfold.comparison.result import Author, Comparison
from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.reporting import comparison as words
from sixfold.reporting.numbers import UNDEFINED, money, percent, percent_interval, points
from sixfold.reporting.terminal.console import Grid, say
from sixfold.reporting.terminal.run import print_judge_notes, print_spend
from sixfold.reporting.text import in_series, one_line
from sixfold.trust.standing import weakest

_MOST_AUTHORS = 12
_MOST_IN_DETAIL = 3
"""With more sides than this, their pairs and failures are left to the page."""


def print_comparison(comparison: Comparison, *, has_page: bool) -> None:
    say(f"{words.headline(comparison)} {words.by_dimension(comparison)}".strip(), "bold")
    judges = comparison.deciders if words.rests_on_judges(comparison) else []
    standing = f"Standing of the judges: {weakest(judges)}." if judges else ""
    if basis := f"{words.scope(comparison)} {standing}".strip():
        say(basis)
    names = words.in_order_of_wins(comparison)
    _print_authors(comparison, names[:_MOST_AUTHORS])
    if len(names) <= 2 * _MOST_IN_DETAIL:
        _print_dimensions(comparison, names)
    say()
    if len(names) <= _MOST_IN_DETAIL:
        _print_pairs(comparison)
        _print_failures(comparison, names)
    _print_method(comparison)
    if comparison.spend:
        print_spend(comparison.spend)
    if command := words.verify_command(comparison):
        say(f"Next, have people settle it: {command}")
    elif not has_page:
        say("For every pair, judge and interval, add --output page.html.")


def _print_authors(comparison: Comparison, names: list[str]) -> None:
    rows = [_cells(comparison, name, comparison.authors[name]) for name in names]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    grid = Grid(*headers)
    for row in rows:
        grid.add(*(UNDEFINED if row[header] is None else row[header] for header in headers))
    say()
    grid.print()
    if hidden := len(comparison.authors) - len(names):
        say(f"And {hidden} more.")


def _cells(comparison: Comparison, name: str, author: Author) -> dict[str, object]:
    """By header. A column in which every cell is empty or zero is left out."""
    rate = "Win rate" if comparison.design == "head_to_head" else "Pass rate"
    cost, seconds = author.cost_per_pass_usd, author.seconds_per_pass
    beats = len(comparison.beaten_by(name))
    k = min(len(each.pass_k) for each in comparison.authors.values())
    return {
        ">Rank": author.rank and "-".join(map(str, dict.fromkeys(author.rank))),
        f"{comparison.by.capitalize()} ": name,
        ">Beats": 0 if author.rank else beats,
        ">Tasks": author.tasks,
        f">{rate} (95%)": None if author.rate.value is None else percent_interval(author.rate),
        ">Uncorrected": author.raw_pass_rate and percent(author.raw_pass_rate.value),
        f">pass^{k}": k and percent(author.pass_k[k].value),
        ">Undecided": author.counts.undecided,
        ">Crashed": author.crashed,
        ">Cost/pass": None if cost is None else money(cost),
        "?>Time/pass": None if seconds is None else f"{seconds:,.1f} s",
    }


def _print_dimensions(comparison: Comparison, names: list[str]) -> None:
    if len(dimensions := comparison.dimensions) < 2:
        return
    rate = "Win rate on" if comparison.design == "head_to_head" else "Pass rate on"
    grid, cells = Grid(rate, *(f">{dimension}" for dimension in dimensions)), []
    for name in names:
        row = [words.dimension_rate(comparison.authors[name], d) for d in dimensions]
        grid.add(name, *row)
        cells += row
    say()
    grid.print()
    if any("≥" in cell for cell in cells):
        say("≥ marks a rate that undecided attempts could raise.")


def _print_pairs(comparison: Comparison) -> None:
    for pair in comparison.pairs:
        if pair.difference.value is not None:
            gaps = [f"{f} {points(Estimate(gap.value))}" for f, gap in pair.by_family.items()]
            gap = f"by judge, {', '.join(gaps)}" if gaps else points(pair.difference)
            say(f"{pair.a} minus {pair.b}, in points: {gap}; {words.outcome(pair)}.")
    undecided = [pair.difference for pair in comparison.pairs if pair.result == "too_close"]
    if len(comparison.pairs) > 1 and any((gap.low or 0) * (gap.high or 0) > 0 for gap in undecided):
        say("Among several pairs one may clear zero by luck, so a win takes a wider gap.")


def _print_failures(comparison: Comparison, names: list[str]) -> None:
    for name in names:
        for fault, count in list(comparison.authors[name].failures.items())[:1]:
            kind = one_line(words.fault(fault), 50)
            say(f"Commonest failure of {name}: {kind}, in {plural(count, 'attempt')}.")


def _print_method(comparison: Comparison) -> None:
    deciders = comparison.deciders
    judges = in_series(list({judge.name: None for judge in deciders if not judge.is_exact}))
    say(f"{judges and f'Judged by {judges}.'} {words.method(comparison)}".strip())
    # The standing is in the second line, and the reasons for it are on the page.
    print_judge_notes(deciders, said=" ".join(judge.reason for judge in deciders))
