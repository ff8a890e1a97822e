"""A proof: what reading can settle, before anybody reads; and then what it did settle."""

import math
import shlex

from sixfold.core.estimate import Estimate
from sixfold.core.plural import plural
from sixfold.core.rating import OVERALL
from sixfold.proof.result import Outlook, Proof
from sixfold.reporting.numbers import percent, percent_interval, points
from sixfold.reporting.reasons.proof import backing
from sixfold.reporting.terminal.console import say
from sixfold.reporting.text import in_series, one_line, printable

_MISTAKES_SHOWN = 5
_MANY_READINGS = 50


def invitation(proof: Proof) -> str:
    """What is printed before the page is opened."""
    resumed = [f"Resuming after {plural(proof.labels, 'label')}."] if proof.labels else []
    lines = [*resumed, *_prospects(proof), f"Open {proof.url}", "Ctrl+C stops, and loses nothing."]
    return printable("\n".join(lines))


def print_proof(proof: Proof) -> None:
    say(headline(proof), "bold")
    if proof.labels:
        say(_figures(proof))
        say(backing(proof.labels, proof.raters, by_people=proof.by_people))
    if proof.result == "inconclusive" and not (proof.is_over and proof.labels):
        for line in _prospects(proof):
            say(line)
    if proof.judged:
        say()
        _print_judging(proof)
        say()
    say(next_step(proof))


def headline(proof: Proof) -> str:
    claim, figure = proof.claim, proof.difference or proof.pass_rate
    scope = f"on {in_series([d for d in proof.dimensions if d not in proof.untested])}"
    if len(proof.dimensions) > 2 and not proof.untested:
        scope = f"on all {len(proof.dimensions)} dimensions"
    if proof.result == "inconclusive":
        if not proof.is_over:
            return "Not settled yet." if proof.labels else "Nothing has been read yet."
        return f"{plural(proof.tasks, 'task')} are too few to settle {_question(proof)}."
    if claim.sides and proof.winner:
        loser = claim.sides[proof.winner == claim.sides[0]]
        return f"Proven: {proof.winner} is better than {loser} {scope}."
    if claim.min_pass_rate is None:
        return f"Settled to within {_reach(figure)} points, {scope}."
    verdict, side = ("Proven", "at least") if proof.result == "pass" else ("Disproven", "under")
    return f"{verdict}: the pass rate is {side} {_share(claim.min_pass_rate)} {scope}."


def next_step(proof: Proof) -> str:
    floor, run, outlook = proof.claim.min_pass_rate, proof.runs[0], proof.outlook
    if proof.result == "pass" and floor:
        scope = _scope_flag(proof)
        return f"Next: `sixfold gate {run} --min-pass-rate {floor:g}{scope}` uses this proof."
    if proof.result != "inconclusive":
        if proof.claim.sides:
            compared = " ".join(proof.runs) + _scope_flag(proof)
            return f"Next: `sixfold compare {compared}` uses this proof."
        return f"Next: `sixfold report {run}` shows what fails."
    if not proof.is_over:
        return f"Next: `{_command(proof)}` opens the page."
    if proof.unclear:
        return "Next: `sixfold label --rulings` settles what raters found unclear."
    if floor and outlook and outlook.likely_labels and (outlook.supposed or 0) > floor:
        tasks = max(proof.labels + outlook.likely_labels, math.ceil(1.5 * proof.tasks))
        return f"Next: grade more tasks. At this rate it takes about {tasks:,}."
    return "Next: grade more tasks, or ask for less."


def _command(proof: Proof) -> str:
    claim = proof.claim
    words = ["sixfold", "verify", *(proof.runs if len(proof.runs) == 1 else ())]
    for flag, share in (("--min-pass-rate", claim.min_pass_rate), ("--within", claim.within)):
        words += [flag, f"{share:g}"] if share else []
    words += ["--sides", *claim.sides] if claim.sides else []
    return shlex.join(words) + _scope_flag(proof)


def _scope_flag(proof: Proof) -> str:
    return f" --dimension {proof.dimensions[0]}" if len(proof.dimensions) == 1 else ""


def _question(proof: Proof) -> str:
    claim = proof.claim
    if claim.within is not None:
        return f"it to within {100 * claim.within:g} points"
    return "which is better" if claim.sides else f"a floor of {_share(claim.min_pass_rate or 0)}"


def _figures(proof: Proof) -> str:
    counts = f"Of those read, {proof.passed:,} pass and {proof.failed:,} fail."
    if proof.unclear:
        counts += f" {proof.unclear:,} more are unclear or unreadable, and help neither way."
    if proof.claim.sides and proof.difference:
        return f"{' minus '.join(proof.claim.sides)} is {points(proof.difference)} points. {counts}"
    text = f"The pass rate is {percent_interval(proof.pass_rate)}. {counts}"
    if proof.result == "inconclusive" and (whole := math.floor(100 * (proof.pass_rate.low or 0))):
        text += f" A floor of {whole}% is proven."
    return text


def _prospects(proof: Proof) -> list[str]:
    """What labels can and cannot settle."""
    outlook, floor = proof.outlook, proof.claim.min_pass_rate
    assert outlook
    tasks = f"This run's {plural(proof.tasks, 'task')}"
    if outlook.fewest_labels is None:
        line = f"{tasks} cannot prove that, however the answers fall.{_at_best(proof, outlook)}"
        return [line] if proof.is_over else [line, "Reading can still show that it is false."]
    more = "more " if proof.labels else ""
    lines = [f"A proof takes at least {_price(outlook.fewest_labels, outlook, more)}."]
    if floor and outlook.failures_allowed is not None:
        allowed = outlook.failures_allowed
        most = f"about {allowed} or fewer" if allowed else "none"
        lines.insert(0, f"{tasks} can prove {_share(floor)} only if {most} of them fail.")
    return [*lines, *_likely(proof, outlook, more)]


def _likely(proof: Proof, outlook: Outlook, more: str) -> list[str]:
    supposed, likely, floor = outlook.supposed, outlook.likely_labels, proof.claim.min_pass_rate
    if supposed is None or (proof.claim.sides and proof.claim.within):
        return []
    figure = f"pass rate is {supposed:.0%}"
    if proof.claim.sides:
        figure = f"gap is {100 * abs(supposed):.0f} points"
    source = "the labels suggest" if outlook.is_by_labels else "the judges say"
    given = f"If the {figure}, as {source},"
    if likely is None or likely > proof.left:
        return [f"{given} this run is too small to settle it. Reading would only narrow the range."]
    if floor and supposed < floor:
        return [f"{given} about {_price(likely, outlook, more)} disprove it."]
    likely = max(likely, outlook.fewest_labels or 0)
    cheaper = " A lower floor takes fewer." if floor and likely > _MANY_READINGS else ""
    return [f"{given} about {_price(likely, outlook, more)} settle it.{cheaper}"]


def _at_best(proof: Proof, outlook: Outlook) -> str:
    if not (best := outlook.at_best) or (proof.claim.sides and not proof.claim.within):
        return ""
    if proof.claim.within:
        return f" At best they settle it to within {_reach(best)} points."
    return f" At best they prove {math.floor(100 * (best.low or 0))}%."


def _print_judging(proof: Proof) -> None:
    say(f"The judges agreed with the labels on {proof.agreed:,} of {proof.judged:,} transcripts.")
    missed_first = sorted(proof.mistakes, key=lambda mistake: mistake.verdict != "pass")
    for one in missed_first[:_MISTAKES_SHOWN]:
        what = "missed a failure" if one.verdict == "pass" else "failed what was fine"
        about = "" if one.dimension == OVERALL else f" on {one.dimension}"
        note = f" ({one_line(one.note, 80)})" if one.note else ""
        say(f"- {one_line(one.item, 60)}: {what}{about}{note}")
    if rest := missed_first[_MISTAKES_SHOWN:]:
        say(f"- and {len(rest):,} more, which --json lists")


def _price(labels: int, outlook: Outlook, more: str) -> str:
    minutes = max(round(labels * outlook.minutes_each), 1)
    time = plural(minutes, "minute") if minutes < 90 else f"{minutes / 60:.1f} hours"
    return f"{plural(labels, f'{more}reading')} ({time})"


def _reach(figure: Estimate) -> str:
    return f"{50 * ((figure.high or 0) - (figure.low or 0)):.1f}"


def _share(floor: float) -> str:
    return percent(floor).replace(".0%", "%")
