"""A calibration: each judge's standing first, then the evidence."""

from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal, decimal_interval, money
from sixfold.reporting.terminal.agreement import print_certification
from sixfold.reporting.terminal.bias import print_tests
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_spend
from sixfold.stats.reliability import RELIABLE_ALPHA
from sixfold.trust.results import Calibration, JudgeCalibration
from sixfold.trust.successor import Succession

_LISTED = 5
_WHY_CHARACTERS = 300


def print_calibration(calibration: Calibration) -> None:
    reports = [m for own in calibration.dimensions.values() for m in own.members or [own]]
    if len(reports) > 1:
        grid = Grid("Dimension", "Judge", "Standing", ">Labels", "Kappa at 1/3 failures")
        for one in reports:
            kappa = decimal_interval(one.reference_kappa)
            grid.add(one.judge.dimension, one.judge.name, badge(one.standing), one.n, kappa)
        grid.print()
        say()
    for report in reports:
        _print_judge(report)
        say()
    results = {check.result for report in reports for check in report.bias.values()}
    if calibration.probes and not results.isdisjoint(("fail", "inconclusive")):
        say(f"`sixfold bias {calibration.probes}` shows the verdicts that the probes flipped.")
    print_spend(calibration)


def _print_judge(report: JudgeCalibration) -> None:
    judge, is_development = report.judge, report.split == "development"
    say(f"{judge.dimension}: {judge.name} is {report.standing}", "bold")
    say(judge.reason + (f" Note: {judge.note}." if judge.note else ""))
    is_tested = not judge.is_exact and not is_development
    if is_tested and report.reason not in judge.reason:
        say(f"On these labels: {report.reason}")
    if report.unread_labels:
        say(
            f"{plural(report.unread_labels, 'development label')} have not been read. "
            "`--dev-share 0` would count them too, unless you first read them with `--dev`."
        )
    _print_figures(report)
    if report.bias and not is_development:
        say()
        print_tests(report.bias)
    _print_disagreements(report, None if is_development else _LISTED)
    if report.succession:
        _print_succession(judge.name, report.succession)
    if report.standing == "certified" and not report.is_assigned:
        line = f"{judge.dimension}: {judge.name}"
        say(f"\nTo grade with it, write `{line}` under `dimensions` in sixfold.yaml.")


def _print_figures(report: JudgeCalibration) -> None:
    sources = f" ({', '.join(report.sources)})" if report.sources else ""
    labels = f"{plural(report.n, f'{report.split} label')}{sources}"
    if report.tasks < report.n:
        labels += f" on {plural(report.tasks, 'task')}, whose trials count as one"
    if report.split == "development":
        say(f"\n{labels}. These figures certify nothing, and no attempt was spent.")
    elif not report.n:
        say(
            f"\nNo label can certify: {report.development_labels:,} are in the development split, "
            "by --dev-share, a `split` tag, or having been read beside a verdict."
        )
    else:
        attempt = "" if report.judge.is_exact else f"; attempt {report.attempt}"
        say(f"\n{labels}{attempt}; {report.development_labels:,} more are for development.")
    if report.n:
        # Figures at a failure rate that nobody gave or measured would pass for evidence.
        is_supposed = report.is_fail_rate_supposed
        print_certification(replace(report, production_kappa=Estimate()) if is_supposed else report)
    if (alpha := report.raters_alpha) is not None:
        advice = " That is low: settle the guideline first." if alpha < RELIABLE_ALPHA else ""
        say(f"The raters' own agreement, a ceiling for the judge: alpha {decimal(alpha)}.{advice}")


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
