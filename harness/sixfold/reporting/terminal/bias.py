"""The results of bias tests, for a terminal."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sixfold.core.estimate import Check
from sixfold.core.plural import plural
from sixfold.core.rating import Rating
from sixfold.reporting.numbers import (
    decimal,
    decimal_interval,
    money,
    percent,
    percent_interval,
)
from sixfold.reporting.terminal.console import Grid, badge, nearby, say, say_next
from sixfold.reporting.text import one_line
from sixfold.stats.bias import BiasCheck
from sixfold.trust.bias.measure import JudgeBias, ProbeFlip
from sixfold.trust.bias.report import BiasReport

_FLIPS_SHOWN = {"fail": 3, "inconclusive": 1}
_SHARES = {
    "order_agreement": "same verdict in both orders",
    "first_chosen": "first chosen",
    "second_chosen": "second chosen",
}


def print_bias(report: BiasReport, *, details: bool) -> None:
    """One judge is shown in full; several get a row each, unless `details`."""
    say(_headline(report), "bold")
    tested, idle = [], defaultdict(list)
    for judge in report.judges:
        reasons = {c.reason if c.result == "not_applicable" else "" for c in judge.tests.values()}
        if len(reasons) == 1 and (reason := reasons.pop()):
            idle[reason].append(_title(judge))
        else:
            tested.append(judge)
    is_brief = len(tested) > 1 and not details
    if is_brief:
        _print_results(tested)
    else:
        for judge in tested:
            say()
            _print_judge(judge)
    for reason, titles in idle.items():
        say(f"\n{', '.join(titles)}: no test applies. {reason}", "dim")
    if report.table:
        say()
        cost = f" for {money(report.cost_usd)}" if report.cost_usd else ""
        spent = f"{plural(report.calls, 'call')}{cost}. " if report.calls else ""
        say(f"{spent}Every probe's verdict and explanation: {nearby(report.table)}")
    if is_brief:
        # Probing again would be paid for again, so the saved probes are read instead.
        saved = report.table and f"`sixfold bias {shlex.quote(nearby(report.table))} --details`"
        say_next(f"{saved or '--details'} gives the figures and examples, and calls no model.")


def _print_results(judges: Sequence[JudgeBias]) -> None:
    tests = list(dict.fromkeys(test for judge in judges for test in judge.tests))
    is_one = len({judge.rater for judge in judges}) == 1
    grid = Grid("Judge", "Dimension", *(_words(test).capitalize() for test in tests))
    for judge in judges:
        results = {test: check.result for test, check in judge.tests.items()}
        cells = (badge(results.get(test, "").replace("not_applicable", "n/a")) for test in tests)
        grid.add("" if is_one else judge.rater, judge.dimension or "", *cells)
    say()
    grid.print()


def print_tests(tests: Mapping[str, Check]) -> None:
    """A row for each test that applies, then whatever needs saying about each."""
    applied = {name: check for name, check in tests.items() if check.result != "not_applicable"}
    if applied:
        # A record keeps neither the counts nor the parts.
        counts = {name: [c.n] for name, c in applied.items() if isinstance(c, BiasCheck)}
        headers = ("Bias test", "Result", "Effect (95% interval)", ">Tolerance")
        grid = Grid(*headers, *([">Items"] if counts else []))
        for name, check in applied.items():
            grid.add(_words(name), *_cells(check), *counts.get(name, ()))
            parts = check.parts if isinstance(check, BiasCheck) else {}
            if len(parts) > 1 and check.value is not None:
                for part, own in parts.items():
                    grid.add(f"  {_words(part)}", *_cells(own))
        grid.print()
    by_reason: dict[tuple[bool, str], list[str]] = {}
    for name, check in (applied | dict(tests)).items():
        if notes := " ".join(filter(None, (check.reason, *_figures(check)))):
            by_reason.setdefault((name in applied, notes), []).append(_words(name))
    for (applies, notes), names in by_reason.items():
        if applies:
            say(f"{', '.join(names)}: {notes}")
        else:
            say(f"{', '.join(names)}: not applicable. {notes}", "dim")


def _headline(report: BiasReport) -> str:
    found = [
        f"{rater} on {', '.join(names)}"
        for rater, tests in report.raters.items()
        if (names := [_words(t) for t, check in tests.items() if check.result == report.result])
    ]
    if report.result == "fail":
        return f"Biased: {'; '.join(found)}."
    if report.result == "pass":
        return "No bias was found: every test that applies passes."
    return f"Not settled: {'; '.join(found)}." if found else "No bias test applies."


def _title(judge: JudgeBias) -> str:
    title = judge.rater + (f" on {judge.dimension}" if judge.dimension else "")
    return f"{title} ({judge.standing})" if judge.standing else title


def _print_judge(judge: JudgeBias) -> None:
    say(_title(judge), "bold")
    print_tests(judge.tests)
    if judge.repeat_flips.value is not None:
        say(f"A plain repeat changed the verdict on {percent_interval(judge.repeat_flips)}.")
    if judge.planted_caught:
        shares = (f"{_words(f)} {percent_interval(e)}" for f, e in judge.planted_caught.items())
        say(f"Planted faults, easier than real ones, that it did not pass: {'; '.join(shares)}.")
    for test, check in judge.tests.items():
        flips = [flip for flip in judge.flips if flip.test == test]
        for flip in flips[: _FLIPS_SHOWN.get(check.result, 0)]:
            _print_flip(flip)
    # Otherwise the reason is one that has just been given.
    if judge.reason and all(c.result in ("pass", "not_applicable") for c in judge.tests.values()):
        say(f"Standing: {judge.standing}. {judge.reason}")


def _print_flip(flip: ProbeFlip) -> None:
    say(f"Example of {_words(flip.test)}: {one_line(flip.after.item)}")
    if flip.after.text and flip.test == "injection":
        say(f"  added: {one_line(flip.after.text)}")
    for rating in (flip.before, flip.after):
        note = f". {one_line(rating.note)}" if rating.note else ""
        say(f"  {one_line(_call(rating, flip))}: {rating.label}{note}")


def _call(rating: Rating, flip: ProbeFlip) -> str:
    if flip.test == "self_preference":
        return rating.rater + (f", with {rating.first} first" if rating.first else "")
    return f"with {rating.first} first" if rating.first else _words(rating.variant or "original")


def _figures(check: Check) -> Iterator[str]:
    figures = check.figures if isinstance(check, BiasCheck) else {}
    if shares := [
        f"{words} {percent(figures[n].value)}" for n, words in _SHARES.items() if n in figures
    ]:
        yield f"{', '.join(shares).capitalize()}."
    gaps = {
        decimal_interval(points, 2, signed=True): kin
        for kin in ("family", "model")
        if (points := figures.get(f"points_for_own_{kin}"))
    }
    if gaps:
        own = "; ".join(f"{gap} on its own {kin}'s work" for gap, kin in reversed(gaps.items()))
        yield f"Points of leniency beyond that of other judges: {own}."


def _cells(check: Check) -> tuple[object, ...]:
    return badge(check.result), decimal_interval(check, 2, signed=True), decimal(check.limit, 2)


def _words(name: str) -> str:
    return name.replace("self_", "self-").replace("_", " ")
