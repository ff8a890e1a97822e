"""How each failure mode moved between two runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from sixfold.analysis.modes.placed import Modes, items_by_mode
from sixfold.analysis.regression import Mark, Trial, paired_drops, shown_worse
from sixfold.analysis.unpaired import sides_of, unpaired_drops
from sixfold.core.run import Item
from sixfold.ratings import Ratings

Tasks = tuple[Sequence[list[Item]], Sequence[list[Item]]]
"""Each side's trials, by task. If the sides are paired, their tasks are in the same order."""


class ModeChange(Struct, kw_only=True):
    """The items that have one mode on each side, among the tasks that are compared."""

    id: str
    definition: str
    before: int | None
    """`None` if that side was sorted when the taxonomy lacked this mode."""
    after: int | None
    result: Literal["better", "worse", "unclear"] = "unclear"
    """It allows for all the modes that were tested."""
    is_new: bool
    """The second side has it, and no item of the first is known to."""
    reliable: bool
    """Whether the modes cleared their bars on one side, and missed none on the other."""


def mode_changes(
    sides: tuple[Ratings, Ratings],
    modes: tuple[Modes | None, Modes | None],
    tasks: Tasks,
    dimensions: Collection[str],
    *,
    is_paired: bool,
) -> tuple[list[ModeChange], list[str]]:
    """New modes first, then the largest moves; and a warning if a side is not all sorted."""
    both = zip(sides, modes, strict=True)
    old, new = (items_by_mode(side, own, dimensions) if own else None for side, own in both)
    if old is None or new is None or not (modes[0] and modes[1]):
        lacking = sides[old is not None].name
        warning = f"To compare failure modes, run `sixfold failures {lacking} --model ID`."
        return [], [warning] if any(modes) else []
    shared = [{item.id for task in side for item in task} for side in tasks]
    results = _shown_moves(old, new, tasks, is_paired)
    # After a good fix, one side has too few failures to measure them on.
    reliable = {modes[0].is_reliable(), modes[1].is_reliable()} - {None} == {True}
    changes = []
    for name, entry in modes[1].entries.items():
        before = len(old[name] & shared[0]) if name in old else None
        after = len(new[name] & shared[1]) if name in new else None
        if before or after:
            changes.append(
                ModeChange(
                    id=name,
                    definition=entry.definition,
                    before=before,
                    after=after,
                    result=results.get(name, "unclear"),
                    is_new=bool(after) and not old.get(name),
                    reliable=reliable,
                )
            )
    changes.sort(key=lambda c: (not c.is_new, -abs((c.after or 0) - (c.before or 0))))
    return changes, []


def _shown_moves(
    old: dict[str, set[str]], new: dict[str, set[str]], tasks: Tasks, is_paired: bool
) -> dict[str | None, Literal["better", "worse"]]:
    """The gate's test, with the modes that both sides had as the criteria of one dimension."""

    def trials(members: dict[str, set[str]], side: int) -> list[tuple[Trial, ...]]:
        by_item: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(old.keys() & new.keys()):
            for item in members[name]:
                by_item[item].append(name)
        return [
            tuple((Mark(item.status, tuple(by_item.get(item.id, ()))),) for item in task)
            for task in tasks[side]
        ]

    def worse(before: list[tuple[Trial, ...]], after: list[tuple[Trial, ...]]) -> list[str | None]:
        if is_paired:
            drops = paired_drops(zip(before, after, strict=True), ["modes"])
        else:
            drops = unpaired_drops(sides_of(before, after, ["modes"]))
        return [drop.criterion for drop in shown_worse([d for d in drops if d.criterion])]

    before, after = trials(old, 0), trials(new, 1)
    moves: dict[str | None, Literal["better", "worse"]]
    moves = dict.fromkeys(worse(before, after), "worse")
    return moves | dict.fromkeys(worse(after, before), "better")
