"""The gate: whether it holds and why not, then the figures and who judged."""

from rich.text import Text

from sixfold.analysis.gate import Gate, RateCheck
from sixfold.core.estimate import Check, Estimate
from sixfold.reporting.headline import checked, unchecked
from sixfold.reporting.numbers import decimal, decimal_interval, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_judge_notes

_HEADLINES = {
    "pass": "The gate holds",
    "fail": "The gate fails",
    "inconclusive": "The gate does not hold: too little evidence",
    "not_applicable": "Nothing was checked",
}


def print_gate(gate: Gate) -> None:
    scope = f" on {checked(gate.dimensions)}" if gate.result == "pass" else ""
    say(f"{_HEADLINES[gate.result]}{scope} (run {gate.run}).", "bold")
    if scope and (rest := unchecked(gate.dimensions)):
        say(rest)
    for reason in gate.reasons:
        say(f"- {reason}")
    say()
    grid = Grid("", "Figure", "Estimate", ">Floor", "Result")
    for name, held in gate.rates.items():
        _add_rows(grid, name, held, gate)
    grid.print()
    for name, held in gate.rates.items():
        counts = held.rate.counts
        say(
            f"{name}: {counts.passed:,} pass, {counts.failed:,} fail, "
            f"{counts.undecided:,} undecided. {held.rate.note}"
        )
    say("Judges: " + "; ".join(f"{j.dimension} {j.name}, {j.standing}" for j in gate.judges) + ".")
    # Reasons that stand above are not repeated.
    said = " ".join(gate.reasons)
    print_judge_notes(gate.judges, said=said)


def _add_rows(grid: Grid, name: str, held: RateCheck, gate: Gate) -> None:
    rate, check = held.rate, held.pass_rate
    if rate.corrected:
        raw = Estimate(rate.raw.value, rate.raw.low, rate.at_best.high)
        grid.add(name, "raw pass rate", percent_interval(raw))
    verdict = () if check.limit is None else (percent(check.limit), _result(check, gate))
    figure = f"{'corrected' if rate.corrected else 'raw'} pass rate"
    grid.add(name, figure, percent_interval(check), *verdict)
    if change := held.change:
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
