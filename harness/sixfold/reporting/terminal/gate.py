"""The gate: the figures and who judged, then whether it holds and why not."""

import shlex
from pathlib import Path

from rich.text import Text

from sixfold.analysis.alarm import Watch
from sixfold.analysis.gate import Gate, RateCheck
from sixfold.core.estimate import Check, Estimate
from sixfold.reporting.headline import checked, unchecked
from sixfold.reporting.numbers import (
    decimal,
    decimal_interval,
    pass_share,
    percent,
    percent_interval,
)
from sixfold.reporting.reasons.gate import measure_name
from sixfold.reporting.reasons.proof import backing
from sixfold.reporting.terminal.console import Grid, badge, say, say_next
from sixfold.reporting.terminal.rules import print_rule_checks
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import in_series

_HEADLINES = {
    "pass": "The gate holds",
    "fail": "The gate fails",
    "inconclusive": "The gate does not hold: too little evidence",
    "incomplete": "The gate does not hold: the run is incomplete",
}


def print_gate(gate: Gate, *, saved: Path | None) -> None:
    """`saved` is the file that was to be written as a baseline."""
    if gate.result == "not_applicable":
        say(f"Run {gate.run} is now the baseline. No check was asked for.", "bold")
        say("It holds the labels given so far, so save it again when there are more.")
        say_next(f"in CI, grade and then run `sixfold gate --baseline {shlex.quote(str(saved))}`.")
        return
    has_floor = any(held.pass_rate.limit is not None for held in gate.rates.values())
    if gate.rules:
        print_rule_checks(gate.rules, holds=gate.result == "pass")
        print_judge_notes(gate.judges, said=" ".join(gate.reasons))
    elif has_floor or not gate.alarm:
        _print_rates(gate)
    if gate.alarm and has_floor:
        say()
    if gate.alarm:
        _print_watches(gate)
    # The answer comes last, where a CI log leaves it in sight.
    say()
    for reason in gate.reasons:
        say(f"- {reason}")
    if gate.result != "pass":
        verdict = _HEADLINES[gate.result if gate.complete else "incomplete"]
        say(f"{verdict} (run {gate.run}).", "bold")
        return
    if gate.rules:
        say(f"{_HEADLINES['pass']} on {in_series(list(gate.rules))} (run {gate.run}).", "bold")
        return
    proofs = [held.proof for held in gate.rates.values() if held.proof]
    is_proven = len(proofs) == len(gate.rates)
    if (rest := unchecked(gate.dimensions)) and (gate.alarm or not is_proven):
        say(rest)
    if is_proven:
        names = in_series(
            [d for proof in proofs for d in proof.dimensions if d not in proof.untested]
        )
        say(
            f"The floor is proven on {names}, for this run only: the gate holds ({gate.run}).",
            "bold",
        )
    elif has_floor or not gate.alarm:
        say(f"{_HEADLINES['pass']} on {checked(gate.dimensions)} (run {gate.run}).", "bold")
    if gate.alarm:
        _print_silence(gate)


def _print_rates(gate: Gate) -> None:
    grid = Grid("", "Figure", "Estimate", ">Floor", "Result")
    for name, held in gate.rates.items():
        _add_rows(grid, name, held, gate)
    grid.print()
    for name, held in gate.rates.items():
        if proof := held.proof:
            say(f"{name}: {backing(proof.labels, proof.raters, by_people=proof.by_people)}")
            continue
        counts = held.rate.counts
        say(
            f"{name}: {counts.passed:,} pass, {counts.failed:,} fail, "
            f"{counts.undecided:,} undecided. {held.rate.note}"
        )
    alike: dict[str, list[str]] = {}
    for judge in gate.judges:
        alike.setdefault(f"{judge.name} ({judge.standing})", []).append(judge.dimension)
    each = [who if len(alike) == 1 else f"{who} on {', '.join(on)}" for who, on in alike.items()]
    say(f"Judges: {'; '.join(each)}.")
    print_judge_notes(gate.judges, said=" ".join(gate.reasons))


def _print_watches(gate: Gate) -> None:
    grid = Grid("Dimension", ">Passing now", "Judge agreed on", "Could miss a drop of")
    for name, watch in gate.alarm.items():
        counts = gate.dimensions[name] if name in gate.dimensions else gate.rates[name].rate.counts
        tally = watch.tally
        agreed = f"{tally.agreed:,} of {tally.labels:,}" if tally.labels else "no labels"
        is_exact = name in gate.dimensions and gate.dimensions[name].standing == "exact"
        grid.add(name, pass_share(counts), "exact checks" if is_exact else agreed, _missed(watch))
    grid.print()


def _missed(watch: Watch) -> str:
    if not watch.is_backed:
        return "unknown"
    return f"{watch.could_miss * 100:.0f} points" if watch.could_miss else "any size"


def _print_silence(gate: Gate) -> None:
    """It claims only the dimensions whose judges are known to see a drop."""
    backed = {name: watch for name, watch in gate.alarm.items() if watch.is_backed}
    if rest := [name for name in gate.alarm if name not in backed]:
        say(f"No drop was seen on {in_series(rest, 'or')}, but no labels show that one would be.")
    scope = (
        f" on {in_series([measure_name(name, None) for name in backed], 'or')}" if backed else ""
    )
    misses = sorted(round(w.could_miss * 100) for w in backed.values() if w.could_miss)
    if not misses:
        missed = "A drop of any size"
    elif len(misses) < len(backed):
        missed = f"A drop of {misses[-1]} points, and on some dimensions one of any size,"
    else:
        missed = f"A drop of up to {misses[-1]} points"
    say(
        f"The gate holds: nothing is shown to be worse{scope} (run {gate.run}). {missed} could "
        "have been missed.",
        "bold",
    )


def _add_rows(grid: Grid, name: str, held: RateCheck, gate: Gate) -> None:
    rate, check = held.rate, held.pass_rate
    if rate.corrected or held.proof:
        raw = Estimate(rate.raw.value, rate.raw.low, rate.at_best.high)
        grid.add(name, "raw pass rate", percent_interval(raw))
    verdict = () if check.limit is None else (percent(check.limit), _result(check, gate))
    kind = "labelled" if held.proof else "corrected" if rate.corrected else "raw"
    figure = f"{kind} pass rate"
    grid.add(name, figure, percent_interval(check), *verdict)
    if (change := held.change) and change.limit is not None:
        value, low, high, limit = (
            None if share is None else 100 * share
            for share in (change.value, change.low, change.high, change.limit)
        )
        estimate = decimal_interval(Estimate(value, low, high), 1, signed=True)
        figure = "points since the baseline"
        grid.add(name, figure, estimate, decimal(limit, 1, signed=True), _result(change, gate))


def _result(check: Check, gate: Gate) -> Text:
    """No figure is shown in green while the gate does not hold."""
    return badge("within limit" if check.result == "pass" != gate.result else check.result)
