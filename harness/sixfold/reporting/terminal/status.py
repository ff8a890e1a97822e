"""The judges' standing, as `status` and `recheck` show it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sixfold.core.run import TRUSTED
from sixfold.reporting.numbers import decimal_interval, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_judge_notes, print_spend
from sixfold.trust.status import JudgeStatus, Status

if TYPE_CHECKING:
    from sixfold.trust.renewal import Recheck

_HEADLINES = {
    "pass": "The records hold.",
    "fail": "A record no longer holds.",
    "inconclusive": "There is too little evidence that the records hold.",
}


def print_status(status: Status, *, history: bool) -> None:
    assigned = [m for own in status.dimensions.values() for m in own.members or [own]]
    _print_judges(assigned)
    if status.on_latest_run:
        say("\nThe certificate does not cover the latest run, so `gate` would not hold.", "bold")
        print_judge_notes(status.on_latest_run)
    if status.others:
        say("\nNot assigned: use one with --model NAME, or name it in sixfold.yaml.", "bold")
        _print_judges(status.others)
    for one in (*assigned, *status.others):
        if history and one.history:
            say(f"\n{one.judge.dimension}: {one.judge.name}", "bold")
            grid = Grid("Date", "Command", "Fingerprint", ">Attempt", "Result", "")
            for e in one.history:
                attempt = e.attempt or ""
                grid.add(e.date, e.command, e.fingerprint[:8], attempt, badge(e.result), e.note)
            grid.print()


def _print_judges(judges: Sequence[JudgeStatus]) -> None:
    grid = Grid("Dimension", "Judge", "Standing", ">Labels", "Kappa at 1/3 failures", "Lapses")
    for one in judges:
        record = one.agreement
        figures = (record.n, decimal_interval(record.reference_kappa), one.lapses) if record else ()
        grid.add(one.judge.dimension, one.judge.name, badge(one.standing), *figures)
    grid.print()
    if any(one.judge.note or one.standing not in TRUSTED for one in judges):
        say()
    print_judge_notes(one.judge for one in judges)


def print_recheck(recheck: "Recheck") -> None:
    say(f"{_HEADLINES[recheck.result]}\n", "bold")
    grid = Grid(
        "Dimension", "Judge", "Standing", "Canary", ">New labels", "Fail-recall", "Pass-recall"
    )
    reasons = defaultdict(list)
    for one in (m for own in recheck.dimensions.values() for m in own.members or [own]):
        canary = badge("fail" if one.canary.alarm else "pass") if one.canary else ""
        recalls = (percent_interval(c) if c else "" for c in (one.fail_recall, one.pass_recall))
        judge = one.judge
        grid.add(judge.dimension, judge.name, badge(one.standing), canary, one.new_labels, *recalls)
        reasons[f"{judge.name}: {one.reason}"].append(judge.dimension)
    grid.print()
    say()
    for reason, dimensions in reasons.items():
        say(f"{', '.join(dimensions)}: {reason}")
    print_spend(recheck)
