"""One data set over time: its pass rates and failure modes, and where a judge changed."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import dropwhile, islice

from msgspec import Struct

from sixfold.analysis.modes.placed import items_by_mode, modes_of
from sixfold.analysis.rates import status_of
from sixfold.core.estimate import Estimate
from sixfold.core.run import JudgeInfo, judge_changes
from sixfold.ratings import Ratings
from sixfold.stats.proportions import design_effect, wilson
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

_MOST_RUNS = 90
_MOST_ITEMS_READ = 100_000
_FEWEST_RUNS_SEARCHED = 20


class Point(Struct, frozen=True):
    """A rate in one run. In its interval, the trials of a task count as one."""

    rate: Estimate
    undecided: int = 0
    """They count against a pass rate, and may hide a mode."""


class Series(Struct, frozen=True):
    """A line through the runs."""

    points: list[Point | None]
    """One for each run; `None` where the rate is not known."""
    breaks: list[int]
    """The runs at which a judge behind the line changed. Rates do not compare across one."""


class Moment(Struct, frozen=True, kw_only=True):
    """One run of a timeline."""

    run: str
    created: datetime
    items: int
    authors: list[str]
    judge_changes: dict[str, list[str]]
    """By dimension, such as `model` or `rubric`; or `added` or `removed`."""


class Timeline(Struct, frozen=True, kw_only=True):
    """A run and the earlier runs of the same work, oldest first."""

    dataset: str | None
    runs: list[Moment]
    overall: Series
    """The pass rate on all dimensions together."""
    dimensions: dict[str, Series]
    """Pass rates."""
    modes: dict[str, Series]
    """The share of items with each mode, the commonest in the last run first.

    If that run's findings were not sorted into modes, each `DIMENSION/CRITERION` stands for one.
    """


def timeline_of(workspace: Workspace, run: Run) -> Timeline | None:
    """`None` if no earlier run did the same work, or this one stopped early."""
    earlier = list(islice(earlier_runs(workspace, run), _MOST_RUNS - 1))
    if not (earlier and run.summary.complete):
        return None
    runs = [_Counted(workspace, one) for one in (*reversed(earlier), run)]
    changes = list(_changes([one.run for one in runs]))

    def series(points: list[Point | None], dimensions: Collection[str]) -> Series:
        breaks = [at for at, changed in enumerate(changes) if changed.keys() & dimensions]
        return Series(points, breaks)

    every = {name for one in runs for name in one.run.dimensions}
    if (last := runs[-1].modes) is not None:
        # A mode may take findings from any dimension.
        modes = {
            name: series([one.mode_rate(name) for one in runs], every)
            for name, _ in last.most_common()
        }
    else:
        criteria = runs[-1].criteria.most_common()
        criteria += sum((one.criteria for one in runs), Counter()).most_common()
        modes = {
            f"{name}/{criterion}": series([r.criterion_rate(name, criterion) for r in runs], [name])
            for name, criterion in dict(criteria)
            if name in run.dimensions
        }
    return Timeline(
        dataset=next(iter(run)).dataset if len(runs[-1].datasets) == 1 else None,
        runs=[one.moment(changed) for one, changed in zip(runs, changes, strict=True)],
        overall=series([one.pass_rate(None) for one in runs], every),
        dimensions={
            name: series([one.pass_rate(name) for one in runs], [name]) for name in run.dimensions
        },
        modes=modes,
    )


def earlier_runs(workspace: Workspace, run: Run) -> Iterator[Run]:
    """The whole runs of the same work before this one, the newest first.

    Runs do the same work if they name the same data sets. If neither names one, they do if they
    read the same paths, or share half of their tasks.
    """
    since = dropwhile(lambda other: other.id != run.id, stored_runs(workspace.runs_folder))
    whole = (r for r in islice(since, 1, None) if r.summary.complete and r.summary.is_whole_grade)
    tasks, items_read = None, 0
    for searched, other in enumerate(whole):
        if items_read > _MOST_ITEMS_READ and searched >= _FEWEST_RUNS_SEARCHED:
            return
        items_read += len(other)
        tasks, theirs = tasks or {i.task_id for i in run}, {i.task_id for i in other}
        datasets = {task.dataset for task in tasks}
        if datasets != {task.dataset for task in theirs}:
            continue
        is_same_input = run.summary.inputs and other.summary.inputs == run.summary.inputs
        is_same_tasks = 2 * len(tasks & theirs) >= max(len(tasks), len(theirs), 1)
        if None not in datasets or is_same_input or is_same_tasks:
            yield other


def _changes(runs: Sequence[Run]) -> Iterator[dict[str, list[str]]]:
    """For each run, how its judges differ from those that last graded each dimension."""
    latest: dict[str, list[JudgeInfo]] = {}
    for before, run in zip([runs[0], *runs], runs, strict=False):
        changed = {name: ["removed"] for name in before.dimensions if name not in run.dimensions}
        for name, totals in run.dimensions.items():
            parts = judge_changes(latest.get(name, []), totals.judges)
            if parts := parts + ["added"] * (name not in before.dimensions):
                changed[name] = parts
            latest[name] = totals.judges
        yield changed


class _Counted:
    """What a timeline needs of one run, without its items."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        self.run = run
        ratings = Ratings(run)
        items = ratings.items
        self.datasets = {item.dataset for item in items}
        self.criteria = Counter(
            {
                (name, criterion): count
                for name, totals in run.dimensions.items()
                for criterion, count in totals.categories.items()
            }
        )
        sorting = modes_of(workspace, ratings)
        members = items_by_mode(ratings, sorting) if sorting else None
        self.modes = None if members is None else Counter({m: len(i) for m, i in members.items()})
        self._authors = sorted({item.author for item in items if item.author})
        self._deff = {
            name: design_effect(i.task_id for i in items if status_of(i, name) != "not_applicable")
            for name in (None, *run.dimensions)
        }

    def moment(self, changes: dict[str, list[str]]) -> Moment:
        run = self.run
        return Moment(
            run=run.id,
            created=run.summary.created,
            items=len(run),
            authors=self._authors,
            judge_changes=changes,
        )

    def pass_rate(self, dimension: str | None) -> Point | None:
        counts = self.run.dimensions.get(dimension) if dimension else self.run.overall
        if not (counts and counts.decided):
            return None
        rate = wilson(counts.passed, counts.applicable, deff=self._deff[dimension])
        return Point(rate, counts.undecided)

    def criterion_rate(self, dimension: str, criterion: str) -> Point | None:
        counts = self.run.dimensions.get(dimension)
        if not (counts and counts.decided):
            return None
        return self._share(self.criteria[dimension, criterion], counts.undecided)

    def mode_rate(self, mode: str) -> Point | None:
        """Known only if all of the run's findings were sorted with that mode on offer."""
        overall = self.run.overall
        if overall.passed and not overall.failed:
            return self._share(0, overall.undecided)
        if self.modes is None or mode not in self.modes:
            return None
        return self._share(self.modes[mode], overall.undecided)

    def _share(self, items: int, undecided: int) -> Point:
        return Point(wilson(items, len(self.run), deff=self._deff[None]), undecided)
