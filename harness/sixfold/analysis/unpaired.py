"""What is shown to be worse between two samples of live traffic, in which no task repeats."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sixfold.analysis.regression import Drop, Trial, together
from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL
from sixfold.core.run import Counts
from sixfold.stats.differences import independent_difference
from sixfold.stats.drops import unpaired_drop


class Side:
    """One sample's verdicts on one dimension. The trials of a task count as one item."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.broken: Counter[str] = Counter()
        self._squares = 0

    def add(self, marks: Trial) -> None:
        """Count one task's trials."""
        self._squares += sum(mark.status != "not_applicable" for mark in marks) ** 2
        for mark in marks:
            self.counts.add(mark.status)
            self.broken.update(mark.broken)

    @property
    def worth(self) -> float:
        """How many independent items they are worth."""
        return self.counts.applicable**2 / self._squares if self._squares else 0.0

    def share(self, count: int) -> float:
        return count / self.counts.applicable


SamplePairs = dict[str, tuple[Side, Side]]
"""Before and after, for each dimension that applies to both."""


def sides_of(
    before: Iterable[Sequence[Trial]],
    after: Iterable[Sequence[Trial]],
    dimensions: Sequence[str],
    *,
    with_overall: bool = True,
) -> SamplePairs:
    """Count two samples, each given as its tasks' trials."""
    has_overall = with_overall and len(dimensions) > 1
    sides = {name: (Side(), Side()) for name in (*dimensions, *[OVERALL] * has_overall)}
    for side, tasks in enumerate((before, after)):
        for trials in tasks:
            for name, marks in zip(dimensions, zip(*trials, strict=True), strict=True):
                sides[name][side].add(marks)
            if has_overall:
                sides[OVERALL][side].add(tuple(map(together, trials)))
    return {name: pair for name, pair in sides.items() if all(side.worth for side in pair)}


def unpaired_drops(sides: SamplePairs, *, margin: float = 0.0) -> list[Drop]:
    """Test each dimension and criterion. Give the result to `shown_worse`."""
    drops = []
    for name, (old, new) in sides.items():
        # An outage in the first sample hid failures, and must not pass for a worse agent now.
        hidden = max(0.0, old.share(old.counts.undecided) - new.share(new.counts.undecided))
        failures: dict[str | None, tuple[int, int]] = {None: (old.counts.failed, new.counts.failed)}
        failures |= {c: (old.broken[c], new.broken[c]) for c in old.broken | new.broken}
        for criterion, (was, now) in failures.items():
            found = unpaired_drop(
                old.share(was) + hidden, old.worth, new.share(now), new.worth, margin
            )
            change = Estimate(found.value, found.low, found.high)
            drops.append(Drop(name, criterion, change, found.p))
    return drops


def unpaired_change(old: Side, new: Side) -> Estimate:
    """The pass rate after minus before. The bounds take undecided items either way."""

    def gap(before: int, after: int) -> Estimate:
        return independent_difference(
            new.share(after) * new.worth, new.worth, old.share(before) * old.worth, old.worth
        )

    was, now = old.counts, new.counts
    return Estimate(
        gap(was.passed, now.passed).value,
        gap(was.passed + was.undecided, now.passed).low,
        gap(was.passed, now.passed + now.undecided).high,
    )
