"""Why the gate on one rule does not hold."""

from collections.abc import Sequence

from sixfold.core.plural import plural


def broken(rule: str, count: int, examples: Sequence[str]) -> str:
    return f"{rule} is broken in {plural(count, 'conversation')}, such as {examples[0]}."


def untested(rule: str, unknown: int) -> str:
    if not unknown:
        return f"{rule} never came into play, so this run shows nothing about it."
    return (
        f"In {plural(unknown, 'conversation')}, no judge said whether {rule} was kept. "
        "`sixfold failures --dimension rules` says why."
    )


def floor_missed(rule: str, kept: int, applies: int, *, is_shown: bool) -> str:
    count = f"{rule} is kept in {kept:,} of the {plural(applies, 'conversation')} where it applied"
    if is_shown:
        return f"{count}, which is below the floor."
    return f"{count}, which is too few to settle the floor. Grade more in which it comes up."
