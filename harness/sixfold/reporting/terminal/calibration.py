"""A calibration: each judge's standing and one kappa, with the other figures on request."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal, decimal_interval, money
from sixfold.reporting.terminal.agreement import print_certification
from sixfold.reporting.terminal.bias import print_tests
from sixfold.reporting.terminal.console import Grid, badge, nearby, say, say_next
from sixfold.reporting.terminal.run import print_by_dimension, print_judge_notes, print_spend
from sixfold.reporting.text import in_series
from sixfold.stats.reliability import RELIABLE_ALPHA
from sixfold.trust.results import Calibration, JudgeCalibration
from sixfold.trust.successor import Succession

_LISTED = 5
_WHY_CHARACTERS = 300


def print_calibration(calibration: Calibration, *, details: bool = False) -> None:
    reports = [m for own in calibration.dimensions.values() for m in own.members or [own]]
    is_development = any(report.split == "development" for report in reports)
    grid = Grid("Dimension", "Judge", "Standing", "Agreed on", "Kappa")
    for one in reports:
        agreed = f"{one.table.both_fail + one.table.both_pass:,.0f} of {one.n:,}"
        kappa = decimal_interval(one.reference_kappa, 2)
        grid.add(one.judge.dimension, one.judge.name, badge(one.standing), agreed, kappa)
    grid.print()
    for report in reports:
        _print_judge(report, details=details)
    say()
    _print_notes(reports)
    if is_development:
        say("These figures are of the development split. They certify nothing.")
    else:
        print_judge_notes((report.judge for report in reports), in_full=True)
    results = {check.result for report in reports for check in report.bias.values()}
    if calibration.probes and not results.isdisjoint(("fail", "inconclusive")):
        command = f"sixfold bias {shlex.quote(nearby(calibration.probes))} --details"
        say(f"`{command}` shows the verdicts that the probes flipped.")
    if not details:
        say("--details shows every figure, and calls no model again.", "dim")
    print_spend(calibration)
    if not is_development:
        say(f"\n{_answer(reports)}", "bold")
        say_next(_next_step(reports))


def _answer(reports: Sequence[JudgeCalibration]) -> str:
    counts = Counter(report.standing for report in reports if not report.judge.is_exact)
    if not counts:
        return "Exact checks are not certified: this only shows how they agree with the labels."
    rest = [f"{count:,} {name}" for name, count in counts.items() if name != "certified"]
    certified = f"Certified: {counts['certified']:,} of {plural(counts.total(), 'judge')}"
    return f"{certified}; {in_series(rest)}." if rest else f"{certified}."


def _next_step(reports: Sequence[JudgeCalibration]) -> str:
    standings = {report.standing for report in reports if not report.judge.is_exact}
    if standings == {"certified"}:
        return "commit judges/, and run `sixfold gate --min-pass-rate P` in CI."
    if standings == {"refused"}:
        return "run this again with --dev, to read where the judge goes wrong."
    return "`sixfold status` shows what these labels support."


def _print_judge(report: JudgeCalibration, *, details: bool) -> None:
    is_development = report.split == "development"
    if details or report.succession or (is_development and report.disagreements):
        say(
            f"\n{report.judge.dimension}, judged by {report.judge.name} ({report.standing})", "bold"
        )
    if details:
        _print_figures(report)
    if details and report.bias and not is_development:
        say()
        print_tests(report.bias)
    if details or is_development:
        _print_disagreements(report, None if is_development else _LISTED)
    if report.succession:
        _print_succession(report.judge.name, report.succession)


def _print_notes(reports: Sequence[JudgeCalibration]) -> None:
    """Each once, with the dimensions that it is about."""
    notes = ((report.judge.dimension, note) for report in reports for note in _notes(report))
    print_by_dimension(notes, {report.judge.dimension for report in reports})


def _notes(report: JudgeCalibration) -> Iterator[str]:
    judge = report.judge
    if (alpha := report.raters_alpha) is not None and alpha < RELIABLE_ALPHA:
        yield "The raters often disagree with each other: settle the guideline first."
    if judge.is_exact or report.split == "development":
        return
    if not report.n:
        yield (
            "No label can certify, since all are kept for development. That comes of --dev-share, "
            "a `split` tag, or labelling with the verdict in view. `sixfold status` counts the "
            "blind ones."
        )
    elif report.is_short and report.development_labels:
        yield "These figures leave out the development labels, which `sixfold status` counts."
    elif not report.is_short and report.reason not in judge.reason:
        yield f"On these labels: {report.reason}"
    if report.unread_labels and not report.is_short:
        yield (
            "The development labels have not been read. `--dev-share 0` would count them too, "
            "unless you first read them with `--dev`."
        )
    if report.standing == "certified" and not report.is_assigned:
        yield f"To grade with {judge.name}, name it under `dimensions` in sixfold.yaml."


def _print_figures(report: JudgeCalibration) -> None:
    sources = f" ({', '.join(report.sources)})" if report.sources else ""
    labels = f"{plural(report.n, f'{report.split} label')}{sources}"
    if report.tasks < report.n:
        labels += f" on {plural(report.tasks, 'task')}, whose trials count as one"
    if report.split == "certifying":
        labels += "" if report.judge.is_exact else f"; attempt {report.attempt}"
        labels += f"; {report.development_labels:,} more are for development"
    say(f"{labels}. {report.reason if report.is_short else ''}".rstrip())
    if report.n:
        # Figures at a failure rate that nobody gave or measured would pass for evidence.
        is_supposed = report.is_fail_rate_supposed
        print_certification(replace(report, production_kappa=Estimate()) if is_supposed else report)
    if (alpha := report.raters_alpha) is not None:
        say(f"The raters' own agreement, a ceiling for the judge: alpha {decimal(alpha)}.")


def _print_disagreements(report: JudgeCalibration, most: int | None) -> None:
    if not (found := report.disagreements):
        return
    more = " (`--dev` lists them all)" if most and len(found) > most else ""
    say(f"\n{plural(len(found), 'disagreement')} in the development split{more}:")
    grid = Grid("Item", "Label", "Judge", "Why")
    for one in found[:most]:
        why = one.explanation[:_WHY_CHARACTERS] + (f" Rater: {one.note}" if one.note else "")
        grid.add(one.item, badge(one.label), badge(one.verdict), why)
    grid.print()


def _print_succession(name: str, change: Succession) -> None:
    say(f"\nIn place of {change.present}", "bold")
    say(
        f"{change.flipped:,} of {plural(change.items, 'verdict')} flip: {change.fixed:,} to the "
        f"label, {change.broken:,} away from it. The pass rate moves by "
        f"{decimal_interval(change.shift, signed=True)}. Price of a thousand items: "
        f"{money(change.usd_per_thousand)}, against {money(change.present_usd_per_thousand)}."
    )
    if change.flips:
        grid = Grid("Development item", "Label", change.present, name)
        for flip in change.flips[: 2 * _LISTED]:
            grid.add(flip.item, badge(flip.label), badge(flip.present), badge(flip.successor))
        grid.print()
