"""A run beside a baseline: task by task, or as two samples of live traffic."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.baseline import Baseline, Row, baseline_of, require_same_judges
from sixfold.analysis.regression import (
    LEVEL,
    Drop,
    Mark,
    Trial,
    by_dimension,
    least_seen,
    paired_drops,
    share,
    shown_worse,
    together,
)
from sixfold.analysis.unpaired import sides_of, unpaired_change, unpaired_drops
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.rating import OVERALL
from sixfold.core.task import TaskId
from sixfold.ratings.matching import match_tasks
from sixfold.stats.differences import paired_difference
from sixfold.stats.drops import least_unpaired_drop, paired_drop, unpaired_drop
from sixfold.workspace.records import short_hash
from sixfold.workspace.runs import Run

_UNKNOWN = (0.0, 1.0)
_DOUBTS = frozenset(("unsure", "tie", "needs_model"))
"""The causes of an undecided verdict that come and go by chance, with all in working order."""


class BaselineChange(Struct, frozen=True):
    """The pass rate now minus the baseline's."""

    estimate: Estimate
    """The bounds take each undecided or missing verdict the worst way, and the best."""
    tasks: int
    missing: int = 0
    """Those of the baseline's tasks that this run has no verdict on."""


def _widened(seen: float | None, moved: float, passing: float) -> float | None:
    """The tests take each item that became or ceased to be undecided the best way."""
    return seen + moved if seen and seen + moved <= passing else None


class SinceBaseline(ABC):
    """What changed since a baseline.

    Args:
        before: The baseline.
        run: A complete run.
        dimensions: Those to compare, each on its own. With none, all and their conjunction.

    Raises:
        InputError: The judges or their policy differ, or the tasks are not the same work.
    """

    missing = 0
    """How many of the baseline's tasks the run should have had, and lacks."""

    def __init__(self, before: Baseline, run: Run, dimensions: Sequence[str]) -> None:
        self.before, self._run, self._is_whole = before, run, not dimensions
        self._now = now = baseline_of(run)
        self.tasks = len(before.tasks)
        self._dimensions = tuple(dimensions or dict.fromkeys(now.dimensions + before.dimensions))
        for name in self._dimensions:
            require_same_judges(before, now, name)

    def worse(self, margin: float) -> list[Drop]:
        """Whatever is shown to have dropped by more than the margin."""
        names = {short_hash(c): c for own in self._run.dimensions.values() for c in own.categories}
        shown = shown_worse(self._drops(margin))
        return [replace(drop, criterion=names.get(drop.criterion or "")) for drop in shown]

    @abstractmethod
    def change(self, dimension: str | None) -> BaselineChange:
        """On one dimension, or on the conjunction."""

    @abstractmethod
    def least_seen(self) -> dict[str, tuple[float, float | None]]:
        """By dimension: the pass rate before, and the least drop that would probably be shown."""

    @abstractmethod
    def newly_undecided(self) -> list[str]:
        """The dimensions that clearly decided less than before; or less at all, through a fault."""

    @abstractmethod
    def _drops(self, margin: float) -> list[Drop]: ...

    def _has_faults(self, dimension: str) -> bool:
        return bool(self._run.dimensions[dimension].causes.keys() - _DOUBTS)

    def _level(self) -> float:
        """What Holm's method asks of a measure that is the only one to drop."""
        return LEVEL / max(len(self._drops(0.0)), 1)

    def _trials(self, side: Baseline, row: Row) -> tuple[Trial, ...]:
        return side.trials(row, self._dimensions, criteria=self.before.has_criteria)


class Paired(SinceBaseline):
    """On the baseline's tasks."""

    def __init__(self, before: Baseline, run: Run, dimensions: Sequence[str]) -> None:
        super().__init__(before, run, dimensions)
        now = self._now
        old, new = ({TaskId(r.task, r.dataset): r for r in side.tasks} for side in (before, now))
        sketches = ({task: row.sketch for task, row in side.items()} for side in (old, new))
        names = ("the baseline", f"run {now.run}")
        partner = dict(match_tasks(next(sketches), next(sketches), names).shared)
        if not partner:
            raise InputError(
                f"The baseline and run {now.run} have no task in common. If they are samples of "
                "live traffic, pass --unpaired."
            )
        self.missing = len(old) - len(partner)
        self._rows = {task: (old[earlier], new[task]) for earlier, task in partner.items()}
        self._pairs = Counter(
            (self._trials(before, row), self._trials(now, new[partner[t]]) if t in partner else ())
            for t, row in old.items()
        )
        self._marks = by_dimension(
            self._pairs.elements(), self._dimensions, with_overall=self._is_whole
        )

    def change(self, dimension: str | None) -> BaselineChange:
        pairs = [
            pair
            for (old, new), count in self._pairs.items()
            if (earlier := self._rates(old, dimension))
            for pair in [(earlier, self._rates(new, dimension))] * count
        ]
        # A task that is dropped from the run must not take its failure with it.
        estimate = Estimate(
            paired_difference([later[0] - was[0] for was, later in pairs if later]).value,
            paired_difference([(later or _UNKNOWN)[0] - was[1] for was, later in pairs]).low,
            paired_difference([(later or _UNKNOWN)[1] - was[0] for was, later in pairs]).high,
        )
        return BaselineChange(estimate, len(pairs), sum(later is None for _, later in pairs))

    def least_seen(self) -> dict[str, tuple[float, float | None]]:
        level, found = self._level(), {}
        for name, tasks in self._marks.items():
            passes = sum(share(before, "pass") * count for (before, _), count in tasks.items())
            moved = sum(abs(rise) * count for rise, count in self._rises(name).items())
            passing = passes / tasks.total()
            found[name] = (
                passing,
                _widened(least_seen(tasks, level), moved / tasks.total(), passing),
            )
        return found

    def newly_undecided(self) -> list[str]:
        found = []
        for name in self._dimensions:
            if max(rises := self._rises(name), default=0) > 0:
                # A judge is unsure of other items each time, but nothing excuses a failed call.
                p = paired_drop({-rise: count for rise, count in rises.items()}).p
                if p <= LEVEL / len(self._dimensions) or self._has_new_fault(name):
                    found.append(name)
        return found

    def _has_new_fault(self, dimension: str) -> bool:
        """An item that the provider always refuses is no news, and must not make doubt a fault."""
        if not self._has_faults(dimension):
            return False
        place, undecided = self._dimensions.index(dimension), []
        for item in self._run:
            verdict = item.verdicts[dimension]
            task = TaskId(short_hash(item.task), item.dataset and short_hash(item.dataset))
            if verdict.status == "undecided" and verdict.cause not in _DOUBTS:
                undecided += [self._rows[task]] if task in self._rows else []
        return any(
            share([trial[place] for trial in self._trials(self._now, new)], "undecided")
            > share([trial[place] for trial in self._trials(self.before, old)], "undecided")
            for old, new in undecided
        )

    def _rises(self, dimension: str) -> Counter[float]:
        """How many tasks had their share of undecided trials change by each amount."""
        rises: Counter[float] = Counter()
        for (before, after), count in self._marks.get(dimension, {}).items():
            rises[round(share(after, "undecided") - share(before, "undecided"), 9)] += count
        return rises

    def _drops(self, margin: float) -> list[Drop]:
        return paired_drops(
            self._pairs.elements(), self._dimensions, margin=margin, with_overall=self._is_whole
        )

    def _rates(self, trials: Sequence[Trial], dimension: str | None) -> tuple[float, float] | None:
        """A task's pass rate with undecided as failures, and as passes."""
        every: list[Mark] = [
            trial[self._dimensions.index(dimension)] if dimension else together(trial)
            for trial in trials
        ]
        marks = [mark for mark in every if mark.status != "not_applicable"]
        return (share(marks, "pass"), 1 - share(marks, "fail")) if marks else None


class Unpaired(SinceBaseline):
    """As two independent samples."""

    def __init__(self, before: Baseline, run: Run, dimensions: Sequence[str]) -> None:
        super().__init__(before, run, dimensions)
        old, new = ([self._trials(side, row) for row in side.tasks] for side in (before, self._now))
        self.tasks = min(len(old), len(new))
        self._sides = sides_of(old, new, self._dimensions, with_overall=self._is_whole)

    def change(self, dimension: str | None) -> BaselineChange:
        whole = OVERALL if len(self._dimensions) > 1 else self._dimensions[0]
        sides = self._sides.get(dimension or whole)
        return BaselineChange(unpaired_change(*sides) if sides else Estimate(), self.tasks)

    def least_seen(self) -> dict[str, tuple[float, float | None]]:
        level, found = self._level(), {}
        for name, (old, new) in self._sides.items():
            passing = old.share(old.counts.passed)
            moved = abs(new.share(new.counts.undecided) - old.share(old.counts.undecided))
            seen = least_unpaired_drop(passing, old.worth, new.worth, level)
            found[name] = passing, _widened(seen, moved, passing)
        return found

    def newly_undecided(self) -> list[str]:
        found, level = [], LEVEL / len(self._dimensions)
        for name, (old, new) in self._sides.items():
            was, now = (side.share(side.counts.undecided) for side in (old, new))
            # How many items a judge is unsure of varies from one sample to the next.
            is_clear = unpaired_drop(was, old.worth, now, new.worth).p <= level
            if name != OVERALL and now > was and (is_clear or self._has_faults(name)):
                found.append(name)
        return found

    def _drops(self, margin: float) -> list[Drop]:
        return unpaired_drops(self._sides, margin=margin)
