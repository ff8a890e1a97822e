"""How each failure mode moved between two runs."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from sixfold.analysis.modes.placed import Modes, items_by_mode
from sixfold.analysis.regression import Mark, Trial, paired_drops, shown_worse
from sixfold.core.run import Item
from sixfold.ratings import Ratings


class ModeChange(Struct, kw_only=True):
    """The items that have one mode on each side, among the shared tasks."""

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
    modes: tuple[Modes, Modes],
    tasks: Sequence[tuple[list[Item], list[Item]]],
    dimensions: Collection[str],
) -> list[ModeChange] | None:
    """New modes first, then the largest moves. `None` if a side is only partly sorted."""
    old, new = (items_by_mode(*side, dimensions) for side in zip(sides, modes, strict=True))
    if old is None or new is None:
        return None
    shared = [{item.id for task in side for item in task} for side in zip(*tasks, strict=True)]
    results = _shown_moves(old, new, tasks)
    # After a good fix, one side has too few failures to measure them on.
    reliable = {side.is_reliable() for side in modes} - {None} == {True}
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
    return sorted(changes, key=lambda c: (not c.is_new, -abs((c.after or 0) - (c.before or 0))))


def _shown_moves(
    old: dict[str, set[str]],
    new: dict[str, set[str]],
    tasks: Sequence[tuple[list[Item], list[Item]]],
) -> dict[str | None, Literal["better", "worse"]]:
    """The gate's test, with the modes that both sides had as the criteria of one dimension."""

    def trials(members: dict[str, set[str]], side: int) -> list[tuple[Trial, ...]]:
        by_item: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(old.keys() & new.keys()):
            for item in members[name]:
                by_item[item].append(name)
        return [
            tuple((Mark(item.status, tuple(by_item.get(item.id, ()))),) for item in task[side])
            for task in tasks
        ]

    def worse(before: list[tuple[Trial, ...]], after: list[tuple[Trial, ...]]) -> list[str | None]:
        drops = paired_drops(zip(before, after, strict=True), ["modes"])
        return [drop.criterion for drop in shown_worse([d for d in drops if d.criterion])]

    before, after = trials(old, 0), trials(new, 1)
    moves: dict[str | None, Literal["better", "worse"]]
    moves = dict.fromkeys(worse(before, after), "worse")
    return moves | dict.fromkeys(worse(after, before), "better")
