"""The judges' standing, as `status` and `recheck` show it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal_interval, hours, percent_interval
from sixfold.reporting.reasons.standing import TOO_FEW_LABELS
from sixfold.reporting.terminal.console import Grid, badge, say, say_next
from sixfold.reporting.terminal.run import print_by_dimension, print_judge_notes, print_spend
from sixfold.reporting.text import in_series
from sixfold.trust.ladder import CERTIFYING_LABELS, LadderStep, Obstacle, Rung
from sixfold.trust.standing import weakest
from sixfold.trust.status import JudgeStatus, Status

if TYPE_CHECKING:
    from sixfold.trust.renewal import Recheck

_CLAIMS: dict[LadderStep, str] = {
    "opinion": "an opinion only",
    "alarm": "an alarm in CI",
    "proven": "an alarm in CI",
    "certified": "a floor in CI",
    "exact": "what the checks test",
}
_OBSTACLES: dict[Obstacle, str] = {
    "no_run": "this judge has graded no recent run, or has changed since. Grade again.",
    "cannot_pass": "it takes a model that can read these items.",
    "too_few_failures": "there are too few failures to test the judge on.",
    "no_better_than_chance": "the labels show the judge to be no better than chance.",
    "biased": "the judge failed a bias test.",
    "changed": "`recheck` found that the judge has changed.",
    "cannot_ring": "on so few tasks, this judge's alarm might not ring even if every task broke.",
}
_HEADLINES = {
    "pass": "The records hold.",
    "fail": "A record no longer holds.",
    "inconclusive": "There is too little evidence that the records hold.",
}


def print_status(status: Status, *, history: bool) -> None:
    assigned = [m for own in status.dimensions.values() for m in own.members or [own]]
    recorded = [one for one in (*assigned, *status.others) if one.agreement or one.bias]
    recorded = [one for one in recorded if history or one.reason != TOO_FEW_LABELS]
    latest = {rung.dimension: rung for rung in reversed(status.ladder)}
    shown = [r for r in status.ladder if r.run or r.tally.labels or r is latest[r.dimension]]
    is_new = not (recorded or any(r.run or r.tally.labels or r.step != "opinion" for r in shown))
    say(f"{_headline(shown, is_new=is_new)}\n", "bold")
    _print_rungs(shown, is_new=is_new)
    if idle := [rung for rung in status.ladder if rung not in shown]:
        names = in_series(list(dict.fromkeys(map(_names, idle))))
        say(f"Without --model, `grade` uses {names}. To change that, edit sixfold.yaml.")
    if recorded:
        _print_records(recorded, history=history)
    if status.on_latest_run:
        names = in_series(list(dict.fromkeys(judge.dimension for judge in status.on_latest_run)))
        say(
            f"\nThe certificate does not cover the latest run on {names}, so `gate` would not "
            "hold.",
            "bold",
        )
        print_judge_notes(status.on_latest_run, in_full=True)
    if step := _next_step(shown, is_assigned=not idle):
        say(f"\nNext: {step}", "bold")


def _headline(rungs: Sequence[Rung], *, is_new: bool) -> str:
    if is_new:
        return "These judges have graded no run yet, or have changed since they did."
    counts = Counter(_claim(rung) for rung in rungs if rung.run == rungs[0].run)
    if list(counts) == [_CLAIMS["opinion"]]:
        return "So far, the verdicts are only the judges' opinion."
    if len(counts) == 1:
        return f"The verdicts are good for {next(iter(counts))}."
    parts = [f"{claim} ({plural(count, 'dimension')})" for claim, count in counts.items()]
    return f"What the verdicts are good for: {', '.join(parts)}."


def _print_rungs(rungs: Sequence[Rung], *, is_new: bool) -> None:
    grid = Grid("Dimension", "Judge", "Standing", "Agreed on", "Good for")
    for rung in rungs:
        tally, claim = rung.tally, _claim(rung)
        if rung.proven and rung.proven.low:
            claim += f"; {math.floor(rung.proven.low * 100)}% or more, this run"
        agreed = f"{tally.agreed:,} of {tally.labels:,}" if tally.labels else ""
        standing = "untested" if _is_untested(rung) else weakest(rung.judges)
        grid.add(rung.dimension, _names(rung), badge(standing), agreed, claim)
    grid.print()
    say()
    # The prices say what a judge without a record needs, and the others' reasons come later.
    print_judge_notes((judge for rung in rungs for judge in rung.judges), said=_every_reason(rungs))
    if is_new:
        return
    prices = [(rung.dimension, price) for rung in rungs if (price := _price(rung))]
    print_by_dimension(prices, {rung.dimension for rung in rungs})
    if any(rung.step in ("opinion", "alarm", "proven") for rung in rungs):
        say(
            "`sixfold verify` proves one run's pass rate, with any judge. A floor in CI takes a "
            f"certified one: about {CERTIFYING_LABELS} labels or more."
        )


def _is_untested(rung: Rung) -> bool:
    """Exact checks, none of which applied to an item of the latest run."""
    return rung.step == "opinion" and weakest(rung.judges) == "exact"


def _claim(rung: Rung) -> str:
    return "nothing" if _is_untested(rung) else _CLAIMS[rung.step]


def _price(rung: Rung) -> str:
    """What the next step up takes, or what stands in its way."""
    if not (price := rung.next):
        return _OBSTACLES[rung.obstacle] if rung.obstacle else ""
    labels = plural(price.labels, "more label" if rung.tally.labels else "label")
    aim = (
        f"prove a pass rate of {price.floor:.0%}" if price.floor else f"back {_CLAIMS[price.step]}"
    )
    return f"{labels} ({hours(price.hours)}) could {aim}."


def _every_reason(rungs: Sequence[Rung]) -> str:
    return " ".join(judge.reason for rung in rungs for judge in rung.judges)


def _names(rung: Rung) -> str:
    return " + ".join(judge.name for judge in rung.judges)


def _next_step(rungs: Sequence[Rung], *, is_assigned: bool) -> str:
    """One command, for the judges of the latest run."""
    rungs = [rung for rung in rungs if rung.run == rungs[0].run]
    obstacles = {rung.obstacle for rung in rungs}
    if "cannot_pass" in obstacles:
        return "`sixfold grade PATH --model ID`, so that a model reads every dimension."
    priced = [(rung, rung.next) for rung in rungs if rung.next and rung.next.step == "alarm"]
    if priced:
        rung, price = max(priced, key=lambda pair: pair[1].labels)
        is_begun = any(rung.tally.labels for rung in rungs)
        only = "".join(f" --dimension {one.dimension}" for one, _ in priced) if is_begun else ""
        return f"`sixfold label {rung.run} --count {price.labels} --overlap 0{only}`"
    if "no_run" in obstacles:
        name = rungs[0].judges[0].name
        model = " --model ID" if name == "embedded" else "" if is_assigned else f" --model {name}"
        return f"`sixfold grade PATH{model}`, so that there are items to label."
    if any(rung.step in ("alarm", "proven") for rung in rungs):
        able = [rung.dimension for rung in rungs if rung.step != "opinion"]
        is_clear = obstacles <= {None, "too_few_failures"}
        only = "" if is_clear else "".join(f" --dimension {name}" for name in able)
        return (
            "`sixfold gate --save-baseline baseline.json`; then, in CI, "
            f"`sixfold gate --baseline baseline.json{only}`."
        )
    if any(rung.step == "certified" for rung in rungs):
        return "`sixfold gate --min-pass-rate P`, in CI."
    if "cannot_ring" in obstacles:
        return "`sixfold grade PATH`, on more tasks or more trials of each."
    return "`sixfold grade PATH --model ID`, with a stronger judge."


def _print_records(judges: Sequence[JudgeStatus], *, history: bool) -> None:
    grid = Grid("Record of", "Judge", "Standing", ">Labels", "Kappa", "Lapses")
    for one in judges:
        record = one.agreement
        figures = (
            (record.n, decimal_interval(record.reference_kappa, 2), one.lapses) if record else ()
        )
        grid.add(one.judge.dimension, one.judge.name, badge(one.standing), *figures)
    if history or any(one.standing in ("certified", "stale") for one in judges):
        say()
        grid.print()
    print_judge_notes((replace(one.judge, note="") for one in judges), in_full=True)
    for one in judges:
        if history and one.history:
            say(f"\n{one.judge.dimension}: {one.judge.name}", "bold")
            grid = Grid("Date", "Command", "Fingerprint", ">Attempt", "Result", "")
            for e in one.history:
                attempt = e.attempt or ""
                grid.add(e.date, e.command, e.fingerprint[:8], attempt, badge(e.result), e.note)
            grid.print()


def print_recheck(recheck: "Recheck") -> None:
    say(f"{_HEADLINES[recheck.result]}\n", "bold")
    grid = Grid(
        "Dimension", "?Judge", "Standing", "Canary", ">New labels", "Fail-recall", "Pass-recall"
    )
    reasons = []
    for one in (m for own in recheck.dimensions.values() for m in own.members or [own]):
        canary = badge("fail" if one.canary.alarm else "pass") if one.canary else ""
        recalls = (percent_interval(c) if c else "" for c in (one.fail_recall, one.pass_recall))
        judge = one.judge
        grid.add(judge.dimension, judge.name, badge(one.standing), canary, one.new_labels, *recalls)
        reasons.append((judge.dimension, f"the judge {judge.name} is {one.standing}. {one.reason}"))
    grid.print()
    say()
    print_by_dimension(reasons, recheck.dimensions)
    print_spend(recheck)
    if recheck.result == "inconclusive":
        say_next("`sixfold status` shows what each judge needs.")
