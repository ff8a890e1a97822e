"""Which transcripts people read, and in what order. It follows from their content alone.

No judge, floor, answer, name or stored file changes the order, so there is no other sample to try.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple, Self

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import VERIFY, Rating
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.verdict import Status, conjunction
from sixfold.ratings.matching import match_tasks, sketch_tasks
from sixfold.workspace.folders import proofs_folder
from sixfold.workspace.stored import read_stored, write_stored
from sixfold.workspace.workspace import Workspace

Unit = tuple[Item, ...]
"""A trial of one task, or one for each side. It is empty for a record that could not be read."""


class Guide(Struct, frozen=True, kw_only=True):
    """The verdicts that help a proof, as they were before anybody read for it.

    They are kept because a judge that was changed to suit the labels would flatter the run.
    """

    version: int = 1
    round: str
    """The `round` of its labels."""
    levels: str
    """A digit for each unit, in order."""
    unguided: frozenset[int] = frozenset()
    """The places of units that had labels already, which the judge may have been tuned on."""


class Draw(NamedTuple):
    """Every task of a run, in the order in which they are read."""

    dimensions: tuple[str, ...]
    """An item passes if it passes all of these."""
    units: list[Unit]
    is_paired: bool = False
    is_swapped: bool = False
    """The sides are in an order of their own, so that naming them the other way changes nothing."""

    @classmethod
    def of_items(cls, items: Iterable[Item], dimensions: Sequence[str], unread: int = 0) -> Self:
        units: list[Unit] = [(item,) for item in _one_trial_each(items, dimensions).values()]
        return cls(tuple(dimensions), _in_order(units, unread))

    @classmethod
    def of_sides(
        cls, sides: Mapping[str, Sequence[Item]], dimensions: Sequence[str], unread: int = 0
    ) -> Self:
        """The tasks that two sides share."""
        (a, of_a), (b, of_b) = sides.items()
        shared = match_tasks(sketch_tasks(of_a), sketch_tasks(of_b), (a, b)).shared
        first, second = (_one_trial_each(items, dimensions) for items in (of_a, of_b))
        pairs: list[Unit] = [(first[x], second[y]) for x, y in shared if x in first and y in second]
        if not pairs:
            raise InputError(f"{a} and {b} share no task, so people cannot compare them.")
        contents = [sorted(pair[side].content_hash for pair in pairs) for side in (0, 1)]
        is_swapped = contents[0] > contents[1]
        units = [pair[::-1] if is_swapped else pair for pair in pairs]
        return cls(tuple(dimensions), _in_order(units, unread), True, is_swapped)

    @property
    def name(self) -> str:
        """The same for any grading of the same transcripts on the same dimensions."""
        contents = [[item.content_hash for item in unit] for unit in self.units]
        return f"{scope_of(self.dimensions)}{digest(contents)[:12]}"

    def asked(self, item: Item) -> tuple[str, ...]:
        """The dimensions that people hold an item to."""
        own = (d for d in self.dimensions if item.verdicts[d].status != "not_applicable")
        return tuple(own) or self.dimensions

    def verdict(self, item: Item) -> Status:
        return conjunction(item.verdicts[name].status for name in self.dimensions)

    def stored_guide(self, workspace: Workspace) -> Guide | None:
        paths = sorted(proofs_folder(workspace.runs_folder).glob(f"{self.name}.*.json"))
        if not paths:
            return None
        guide = read_stored(paths[0], Guide)
        if len(guide.levels) != len(self.units) or set(guide.levels) - set("012"):
            raise InputError(f"{paths[0]} is damaged. Delete it: no label is lost.")
        return guide

    def new_guide(self, labels: Sequence[Rating]) -> Guide:
        """From today's verdicts. If those are unchanged, it is the same as one that was lost."""
        levels = "".join(str(self._level(unit)) for unit in self.units)
        name = f"{self.name}-{digest(levels)[:4]}"
        earlier = {row.content_hash for row in takewhile(lambda row: row.round != name, labels)}
        unguided = frozenset(
            place
            for place, unit in enumerate(self.units)
            if any(item.content_hash in earlier for item in unit)
        )
        return Guide(round=name, levels=levels, unguided=unguided)

    def keep_guide(self, workspace: Workspace, guide: Guide, runs: Iterable[str]) -> None:
        """Each run has a copy, which is deleted with it."""
        for run in runs:
            write_stored(proofs_folder(workspace.runs_folder) / f"{self.name}.{run}.json", guide)

    def _level(self, unit: Unit) -> int:
        levels = [self._own_level(item) for item in unit]
        if len(levels) == 2:
            return 1 + (levels[0] > levels[1]) - (levels[0] < levels[1])
        return levels[0] if levels else 1

    def _own_level(self, item: Item) -> int:
        """A judge that could not decide, or a panel that was divided, lies between."""
        status = self.verdict(item)
        votes = ({vote.status for vote in item.verdicts[d].votes} for d in self.dimensions)
        if status == "undecided" or any(len(own) > 1 for own in votes):
            return 1
        return 2 if status == "fail" else 0


def scope_of(dimensions: Sequence[str]) -> str:
    """How the name begins of every draw on just these dimensions, and the `round` of its labels."""
    return f"{VERIFY}{digest(sorted(dimensions))[:4]}-"


def _one_trial_each(items: Iterable[Item], dimensions: Sequence[str]) -> dict[TaskId, Item]:
    """More trials of a task would not be independent. Each is as likely to be the one."""
    trials = defaultdict(list)
    for item in items:
        if len(dimensions) > 1 or item.verdicts[dimensions[0]].status != "not_applicable":
            trials[item.task_id].append(item)
    chosen = {}
    for task, own in trials.items():
        own.sort(key=lambda item: item.content_hash)
        number = int(digest("trial", [item.content_hash for item in own]), 16) if own[1:] else 0
        chosen[task] = own[number % len(own)]
    return chosen


def _in_order(units: Iterable[Unit], unread: int) -> list[Unit]:
    """Copies of a transcript count once."""
    keyed = {digest("order", sorted(item.content_hash for item in unit)): unit for unit in units}
    seed = min(keyed, default="")
    keyed |= {digest("unread", seed, number): () for number in range(unread)}
    return [keyed[key] for key in sorted(keyed)]
