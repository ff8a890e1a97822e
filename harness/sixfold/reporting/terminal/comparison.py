"""A comparison: the answer, then the authors, the pairs, and who judged them."""

from collections import defaultdict
from itertools import pairwise

from sixfold.comparison.result import Author, Comparison
from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.reporting.comparison import headline, method, outcome, scope, split_votes
from sixfold.reporting.numbers import (
    UNDEFINED,
    decimal_interval,
    money,
    percent,
    percent_interval,
    points,
)
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_judge_notes, print_spend
from sixfold.reporting.text import one_line
from sixfold.trust.standing import weakest

_MOST_PAIRS = 15
_MOST_LACKED = 3


def print_comparison(comparison: Comparison) -> None:
    judges = [] if comparison.refusal or comparison.is_proven else comparison.deciders
    standing = f"Standing of the judges: {weakest(judges)}." if judges else ""
    say(" ".join(filter(None, (headline(comparison), scope(comparison), standing))) + "\n", "bold")
    _print_authors(comparison)
    _print_dimensions(comparison)
    _print_pass_k(comparison)
    _print_pairs(comparison)
    _print_views(comparison)
    _print_judges(comparison)
    if comparison.spend:
        print_spend(comparison.spend)
        if comparison.runs:
            say(f"Why they fail: sixfold report {comparison.runs[0]}")


def _print_authors(comparison: Comparison) -> None:
    authors = comparison.authors
    rows = [_cells(comparison, name, author) for name, author in authors.items()]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    grid = Grid(*headers)
    for row in rows:
        grid.add(*(UNDEFINED if row[header] is None else row[header] for header in headers))
    grid.print()
    if comparison.method in ("pairs", "none") and comparison.panel:
        say("These rates describe; they do not rank, as a judge may be of an author's own family.")
    for name, author in authors.items():
        if lacks := author.lacks:
            listed = ", ".join(one_line(task, 40) for task in lacks[:_MOST_LACKED])
            more = ", ... (--json lists all)" if len(lacks) > _MOST_LACKED else ""
            say(f"{name} lacks {plural(len(lacks), 'task')}: {listed}{more}")


def _cells(comparison: Comparison, name: str, author: Author) -> dict[str, object]:
    """By header. A column in which every cell is empty or zero is left out."""
    rate = "Win rate" if comparison.design == "head_to_head" else "Pass rate"
    cost, seconds = author.cost_per_pass_usd, author.seconds_per_pass
    return {
        ">Rank": author.rank and "-".join(map(str, dict.fromkeys(author.rank))),
        f"{comparison.by.capitalize()} ": name,
        "Family": " + ".join(author.families) or "unknown",
        ">Tasks": author.tasks,
        f">{rate} (95%)": None if author.rate.value is None else percent_interval(author.rate),
        ">Uncorrected": author.raw_pass_rate and percent(author.raw_pass_rate.value),
        ">Labels": author.labels,
        ">Strength": author.strength and decimal_interval(author.strength, 2, signed=True),
        ">Undecided": author.counts.undecided,
        ">Crashed": author.crashed,
        ">Cost/pass": None if cost is None else money(cost),
        ">Time/pass": None if seconds is None else f"{seconds:,.1f} s",
    }


def _print_dimensions(comparison: Comparison) -> None:
    if len(names := comparison.dimensions) > 1:
        say("\nBy dimension, in percent (exploratory)", "bold")
        rows = {
            name: [a.dimensions.get(d) for d in names] for name, a in comparison.authors.items()
        }
        _print_rates(names, rows)


def _print_pass_k(comparison: Comparison) -> None:
    if ks := sorted({k for author in comparison.authors.values() for k in author.pass_k}):
        say("\nPassing k trials running, in percent", "bold")
        rows = {name: [a.pass_k.get(k) for k in ks] for name, a in comparison.authors.items()}
        _print_rates([f"pass^{k}" for k in ks], rows)


def _print_rates(headers: list[str], rows: dict[str, list[Estimate | None]]) -> None:
    grid = Grid("", *(f">{header}" for header in headers))
    for name, rates in rows.items():
        grid.add(name, *map(_compact, rates))
    grid.print()


def _print_pairs(comparison: Comparison) -> None:
    pairs, names = comparison.pairs, list(comparison.authors)
    if all(pair.difference.value is None for pair in pairs):
        return
    rule = "" if comparison.is_proven else " A winner holds after Holm's correction."
    say(f"\nDifferences, in points.{rule}", "bold")
    if is_long := len(pairs) > _MOST_PAIRS:
        neighbours = set(pairwise(names))
        pairs = [pair for pair in pairs if (pair.a, pair.b) in neighbours]
    judges = {name: None for pair in comparison.pairs for name in pair.judges}
    excused = [", ".join(name for name in judges if name not in pair.judges) for pair in pairs]
    headers = ["Pair", ">Tasks", ">Difference (95%)", "Result"] + ["Judges left out"] * any(excused)
    grid = Grid(*headers)
    for pair, left_out in zip(pairs, excused, strict=True):
        cells = (
            f"{pair.a} vs {pair.b}",
            pair.tasks,
            points(pair.difference),
            outcome(pair),
            left_out,
        )
        grid.add(*cells[: len(headers)])
    grid.print()
    if is_long:
        say(f"Only neighbours are listed; --json has all {len(comparison.pairs):,} pairs.")
    if is_long and comparison.method in ("pairs", "none"):
        for name in names:
            if beats := comparison.beaten_by(name):
                say(f"{name} beats {', '.join(beats)}.")


def _print_views(comparison: Comparison) -> None:
    if not (views := comparison.views):
        return
    say("\nPlace and rate under each rater alone (* its own family)", "bold")
    grid = Grid("", *(f">{view.name}" for view in views))
    for name in comparison.authors:
        cells = []
        for view in views:
            value = view.rates[name].value
            mark = "*" if name in view.own_family else " "
            cells.append(
                UNDEFINED if value is None else f"#{view.place(name)} {percent(value):>6}{mark}"
            )
        grid.add(name, *cells)
    grid.print()


def _print_judges(comparison: Comparison) -> None:
    say(f"\n{method(comparison)}".rstrip())
    rows: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    deciders = comparison.deciders
    for judge in comparison.judges:
        family = " + ".join(judge.families) or ("none" if judge.is_exact else "unknown")
        name = judge.name if judge in deciders else f"{judge.name} (not counted)"
        rows[name, family, judge.standing].append(judge.dimension)
    if rows:
        grid = Grid("Judge", "Family", "Standing", "Dimensions")
        for (name, family, standing), dimensions in rows.items():
            grid.add(name, family, badge(standing), ", ".join(dict.fromkeys(dimensions)))
        grid.print()
    if split := split_votes(comparison):
        say(split)
    print_judge_notes(comparison.deciders)


def _compact(rate: Estimate | None) -> str:
    if rate is None or rate.value is None or rate.low is None or rate.high is None:
        return UNDEFINED
    return f"{percent(rate.value)[:-1]} ({100 * rate.low:.0f}-{100 * rate.high:.0f})"
