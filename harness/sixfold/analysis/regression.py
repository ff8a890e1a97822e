"""What is shown to be worse: the conjunction, a dimension or a blocking criterion.

The conjunction alone is blind to a new fault in an item that already fails. So each measure is
tested on its own, and `shown_worse` holds the chance of any false alarm among them to 5%.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL
from sixfold.core.run import Item
from sixfold.core.verdict import Status, conjunction
from sixfold.stats.differences import holm
from sixfold.stats.drops import least_paired_drop, paired_drop

LEVEL = 0.05


class Mark(NamedTuple):
    """One trial on one dimension."""

    status: Status
    broken: tuple[str, ...] = ()
    """The criteria that made it a fail."""


Trial = tuple[Mark, ...]
"""A mark for each dimension, in order."""
TaskTrials = tuple[tuple[Trial, ...], tuple[Trial, ...]]
"""One task's trials before, and after."""

Marks = tuple[tuple[Mark, ...], tuple[Mark, ...]]
"""The same, on one dimension."""


class _Move(NamedTuple):
    change: float
    variance: float
    """Of such a change, if the agent is the same on both sides."""


class Drop(Struct, frozen=True):
    """The change in one pass rate, and the evidence that it fell."""

    dimension: str
    """`overall` for the conjunction."""
    criterion: str | None
    """`None` for a whole dimension."""
    change: Estimate
    """After minus before. For a criterion, it is in the share of items that do not break it."""
    p: float
    """One-sided. From `shown_worse`, it allows for all the other measures."""


def trial_of(item: Item, dimensions: Iterable[str]) -> Trial:
    verdicts = (item.verdicts[name] for name in dimensions)
    return _shared(tuple([(verdict.status, tuple(verdict.categories)) for verdict in verdicts]))


@lru_cache(maxsize=16_384)
def _shared(marks: tuple[tuple[Status, tuple[str, ...]], ...]) -> Trial:
    """One object serves all the trials that went the same way."""
    return tuple(starmap(Mark, marks))


def shown_worse(drops: Sequence[Drop]) -> list[Drop]:
    """Those that Holm's method shows to be real, the largest first. Give it every one tested."""
    adjusted = holm([drop.p for drop in drops])
    shown = (replace(drop, p=p) for drop, p in zip(drops, adjusted, strict=True) if p <= LEVEL)
    return sorted(shown, key=lambda drop: drop.change.value or 0.0)


def paired_drops(
    tasks: Iterable[TaskTrials],
    dimensions: Sequence[str],
    *,
    margin: float = 0.0,
    with_overall: bool = True,
) -> list[Drop]:
    """Test each measure that has a verdict on both sides, task by task.

    Args:
        tasks: The shared tasks.
        dimensions: The names of each trial's marks.
        margin: The drop that is allowed.
        with_overall: Test the conjunction too, where there are several dimensions.
    """
    drops = []
    for name, own in by_dimension(tasks, dimensions, with_overall=with_overall).items():
        for criterion, moves in _moves(own):
            differences: Counter[float] = Counter()
            for move, count in moves.items():
                differences[move.change] += count
            variance = sum(move.variance * count for move, count in moves.items())
            found = paired_drop(differences, margin, variance=variance)
            drops.append(
                Drop(name, criterion, Estimate(found.value, found.low, found.high), found.p)
            )
    return drops


def by_dimension(
    tasks: Iterable[TaskTrials], dimensions: Sequence[str], *, with_overall: bool
) -> dict[str, Counter[Marks]]:
    """How many tasks went each way on each dimension, among the trials that it applies to."""
    found: defaultdict[str, Counter[Marks]] = defaultdict(Counter)
    names = [*dimensions, OVERALL] if with_overall and len(dimensions) > 1 else dimensions
    for sides, count in Counter(tasks).items():
        rows = [[(*trial, together(trial)) for trial in side] for side in sides]
        for place, name in enumerate(names):
            before, after = (
                tuple(row[place] for row in side if row[place].status != "not_applicable")
                for side in rows
            )
            if before and after:
                found[name][before, after] += count
    return found


def least_seen(tasks: Counter[Marks], level: float) -> float | None:
    """The smallest drop that the test would probably show, at the noise seen between trials."""
    passes = squares = noise = 0.0
    for (before, after), count in tasks.items():
        rate = share(before, "pass")
        failed = share(before, "fail"), len(before), share(after, "fail"), len(after)
        passes += rate * count
        squares += rate * rate * count
        noise += _variance(*failed) * count
    return least_paired_drop(tasks.total(), passes, squares, noise, level)


def share(marks: Sequence[Mark], status: Status) -> float:
    return sum(mark.status == status for mark in marks) / len(marks)


def together(trial: Trial) -> Mark:
    return Mark(conjunction(mark.status for mark in trial))


def _moves(tasks: Counter[Marks]) -> Iterator[tuple[str | None, Counter[_Move]]]:
    """How many tasks changed by each amount: on a dimension, then on each criterion broken."""
    whole: Counter[_Move] = Counter()
    unbroken: Counter[_Move] = Counter()
    # Each criterion is counted only where it is broken, as items may each bring rules of their own.
    amendments: defaultdict[str, Counter[_Move]] = defaultdict(Counter)
    for (before, after), count in tasks.items():
        whole[_move(before, after, None)] += count
        unbroken[usual := _move(before, after, "")] += count
        for criterion in dict.fromkeys(name for mark in before + after for name in mark.broken):
            amendments[criterion][usual] -= count
            amendments[criterion][_move(before, after, criterion)] += count
    yield None, whole
    for criterion, amendment in amendments.items():
        amendment.update(unbroken)
        yield criterion, amendment


def _move(before: Sequence[Mark], after: Sequence[Mark], criterion: str | None) -> _Move:
    """One task's change, taken the best way: an outage must not pass for a worse agent."""
    failed, undecided = [], []
    for side in (before, after):
        fails = (m.status == "fail" if criterion is None else criterion in m.broken for m in side)
        failed.append(sum(fails) / len(side))
        undecided.append(share(side, "undecided"))
    # What is undecided on both sides shows nothing, and must not hide a drop on other tasks.
    change = round(failed[0] - failed[1] + max(0.0, undecided[0] - undecided[1]), 9)
    if len(before) == len(after):
        return _Move(change, change * change)
    return _Move(change, _variance(failed[0], len(before), failed[1], len(after)))


def _variance(before: float, n: int, after: float, m: int) -> float:
    """Of the change in a task's failure rate, were its trials shuffled between the sides."""
    pooled = (before * n + after * m) / (n + m)
    return pooled * (1 - pooled) * (n + m) / (n + m - 1) * (1 / n + 1 / m)
