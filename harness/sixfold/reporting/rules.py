"""What every output says about the user's rules."""

from sixfold.analysis.rules import RuleRate, RuleRates, State
from sixfold.core.plural import plural

STATES: dict[State, str] = {
    "broken": "Broken",
    "never_broken": "Never broken",
    "never_in_play": "Never in play, so untested",
    "unknown": "Not known to be broken or kept",
}


def by_state(found: RuleRates) -> dict[State, list[tuple[str, RuleRate]]]:
    """The rules in each state that has any, after their ids."""
    groups = {s: [pair for pair in found.rules.items() if pair[1].state == s] for s in STATES}
    return {state: rules for state, rules in groups.items() if rules}


def tally(found: RuleRates) -> str:
    broken = sum(rule.state == "broken" for rule in found.rules.values())
    return f"Broken: {broken:,} of {plural(len(found.rules), 'rule')}."


def caveats(found: RuleRates) -> list[str]:
    """Why a rule's counts may be short."""
    notes = []
    if found.unfiled:
        notes.append(
            f"In {plural(found.unfiled, 'item')}, the judge filed a breach under none of these. "
            "The intervals allow for that."
        )
    if found.silent:
        notes.append(
            f"In {plural(found.silent, 'item')}, no judge said which rules were kept, so none is "
            "counted as kept there."
        )
    return notes
