"""Results rule by rule."""

import shlex
from collections.abc import Mapping
from itertools import islice

from sixfold.analysis.rules import RuleCheck, RuleRate, RuleRates
from sixfold.core.plural import plural
from sixfold.drafting.clauses import DIRECTIVE, instructions
from sixfold.reporting.numbers import percent, percent_interval
from sixfold.reporting.rules import STATES, by_state, caveats
from sixfold.reporting.terminal.console import Grid, badge, first_few, say
from sixfold.reporting.text import one_line
from sixfold.workspace.runs import Run

_ITEMS_LOOKED_AT = 5
_TITLES = STATES | {"never_broken": "Never broken (times in play)"}


def rules_hint(run: Run) -> str:
    """After grading, the way to a table of rules: `failures`, or `draft` if there are none yet."""
    if "rules" not in run.dimensions:
        return ""
    first = list(run.transcripts(list(islice(run, _ITEMS_LOOKED_AT)), if_damaged="skip"))
    if any(transcript.rules for transcript in first):
        return "Your rules are counted one by one in `sixfold failures --dimension rules`."
    if not any(DIRECTIVE.search(instructions(transcript)) for transcript in first):
        return ""
    inputs = run.summary.inputs
    paths = shlex.quote(inputs[0]) if len(inputs) == 1 else "PATH"
    source = "--policy FILE" if first[0].given_policy else paths
    return f"The policy was judged as one text. `sixfold draft {source}` splits it into rules."


def print_rules_briefly(found: RuleRates) -> None:
    broken = [f"{one_line(name, 60)} {r.broken:,}" for name, r in found.rules.items() if r.broken]
    such_as = f": {first_few(broken, 3)}" if broken else ""
    say(
        f"The agent broke {len(broken):,} of your {plural(len(found.rules), 'rule')}{such_as}. "
        "`--dimension rules` lists them all."
    )


def print_rules(found: RuleRates) -> None:
    """The broken rules as a table, and then the others by name."""
    if broken := [(name, rule) for name, rule in found.rules.items() if rule.broken]:
        grid = Grid("Broken rule", ">Broken", ">In play", "Share (95% interval)", "?Such as")
        for name, rule in broken:
            applies = "unknown" if rule.applies is None else rule.applies
            example = one_line(rule.examples[0], 40)
            grid.add(_named(name, rule), rule.broken, applies, percent_interval(rule.rate), example)
        grid.print()
    for state, rules in by_state(found).items():
        if state != "broken":
            names = [one_line(n, 60) + (f" ({r.kept:,})" if r.kept else "") for n, r in rules]
            say(f"{_TITLES[state]}: {', '.join(names)}.")
    for note in caveats(found):
        say(note)
    say()


def print_rule_checks(rules: Mapping[str, RuleCheck], *, holds: bool) -> None:
    grid = Grid("Rule", ">Broken", ">Kept", "Share kept (95% interval)", ">Floor", "Result")
    for name, held in rules.items():
        rule, check = held.rule, held.pass_rate
        floor = "no breach" if check.limit is None else percent(check.limit)
        result = badge("within limit" if check.result == "pass" and not holds else check.result)
        grid.add(_named(name, rule), rule.broken, rule.kept, percent_interval(check), floor, result)
    grid.print()
    if not all(held.rule.exact for held in rules.values()):
        say("These are the judge's own counts. Its standing is for all the rules together.")


def _named(name: str, rule: RuleRate) -> str:
    notes = ["warns"] * (rule.severity == "warn") + ["exact"] * rule.exact
    return one_line(name, 60) + (f" ({', '.join(notes)})" if notes else "")
