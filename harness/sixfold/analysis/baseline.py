"""An earlier run's verdicts by task, small enough to commit, and the change since then."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.regression import Drop, Mark, Trial, paired_drops, shown_worse, trial_of
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import JudgeInfo, judge_changes
from sixfold.core.task import TaskId
from sixfold.core.verdict import Status, conjunction
from sixfold.ratings.matching import match_tasks, sketch_tasks
from sixfold.stats.differences import paired_difference
from sixfold.workspace.records import VERSION, read_stored, short_hash, write_stored
from sixfold.workspace.runs import Run

_LETTERS: dict[Status, str] = {"pass": "p", "fail": "f", "undecided": "u", "not_applicable": "n"}
_STATUSES = {letter: status for status, letter in _LETTERS.items()}
_BROKEN = re.compile(r"\d+:\d+:[0-9a-f]+")
_UNKNOWN = (0.0, 1.0)


class _Judge(Struct, frozen=True):
    fingerprint: str
    served: str | None
    epoch: int
    parts: dict[str, str]
    policy: str | None = None


class _Row(Struct, frozen=True, array_like=True):
    task: str
    """A hash, as is the data set's name: names may hold the users' text."""
    dataset: str | None
    trials: str
    """A word for each trial, with the first letter of its verdict on each dimension."""
    sketch: str
    broken: str = ""
    """A word for each failure on a criterion: the trial's place, the dimension's, and a hash."""


class Baseline(Struct, frozen=True, kw_only=True):
    """All that `gate` needs of a run to compare a later one with it. It holds no text."""

    version: int = VERSION
    kind: Literal["baseline"]
    run: str
    dimensions: tuple[str, ...]
    judges: dict[str, list[_Judge]]
    has_criteria: bool = False
    """Whether its tasks say which criteria they broke."""
    tasks: list[_Row]

    def __post_init__(self) -> None:
        words = (word for row in self.tasks for word in row.trials.split())
        if any(len(w) != len(self.dimensions) or w.strip("".join(_STATUSES)) for w in words):
            raise ValueError("a task's verdicts do not match the dimensions")
        if any(row.sketch.strip("0123456789abcdef") for row in self.tasks):
            raise ValueError("a task's sketch is not in hex")
        if not all(_BROKEN.fullmatch(word) for row in self.tasks for word in row.broken.split()):
            raise ValueError("a task's criteria are not in the form 0:2:HASH")

    def is_tested(self, dimension: str) -> bool:
        place = self.dimensions.index(dimension)
        return any(word[place] in "pf" for row in self.tasks for word in row.trials.split())


class BaselineChange(Struct, frozen=True):
    """The pass rate now minus the baseline's, on the baseline's tasks."""

    estimate: Estimate
    """The bounds take each undecided or missing verdict the worst way, and the best."""
    tasks: int
    missing: int
    """Those of them that this run has no verdict on."""


def baseline_of(run: Run) -> Baseline:
    if not run.summary.complete or not run.summary.items:
        raise InputError(f"Run {run.id} is incomplete, so it is no baseline. Grade again first.")
    trials: defaultdict[TaskId, list[Trial]] = defaultdict(list)
    for item in run:
        trials[item.task_id].append(trial_of(item, run.dimensions))
    rows = []
    for task, sketch in sketch_tasks(run).items():
        words, broken = _written(tuple(sorted(trials[task])))
        dataset = task.dataset and short_hash(task.dataset)
        rows.append(_Row(short_hash(task.name), dataset, words, sketch, broken))
    return Baseline(
        kind="baseline",
        run=run.id,
        dimensions=tuple(run.dimensions),
        judges={name: _judges(totals.judges) for name, totals in run.dimensions.items()},
        has_criteria=True,
        tasks=sorted(rows, key=lambda row: (row.dataset or "", row.task)),
    )


def read_baseline(path: Path) -> Baseline:
    return read_stored(path, Baseline)


def write_baseline(path: Path, baseline: Baseline) -> None:
    if path.exists():
        try:
            read_baseline(path)
        except InputError as error:
            raise InputError(f"{path} is not a baseline, so it is left as it is.") from error
    write_stored(path, baseline)


class SinceBaseline:
    """A run beside a baseline, task by task.

    Args:
        before: The baseline.
        run: A complete run.
        dimensions: Those to compare, each on its own. With none, all and their conjunction.

    Raises:
        InputError: The judges or their policy differ, or the tasks are not the same work.
    """

    def __init__(self, before: Baseline, run: Run, dimensions: Sequence[str]) -> None:
        self._before, self._run, self._chosen = before, run, dimensions
        self._now = now = baseline_of(run)
        self._dimensions = tuple(dimensions or dict.fromkeys(now.dimensions + before.dimensions))
        for name in self._dimensions:
            _require_same_judges(before, now, name)
        old, new = ({TaskId(r.task, r.dataset): r for r in side.tasks} for side in (before, now))
        sketches = ({task: row.sketch for task, row in side.items()} for side in (old, new))
        names = ("the baseline", f"run {now.run}")
        partner = dict(match_tasks(next(sketches), next(sketches), names).shared)
        if not partner:
            raise InputError(f"The baseline and run {now.run} have no task in common.")
        self._pairs = [(row, new[partner[t]] if t in partner else None) for t, row in old.items()]

    def change(self, dimension: str | None) -> BaselineChange:
        """On one dimension, or on the conjunction."""
        pairs = [
            (earlier, new and _rates(self._now, new, dimension))
            for old, new in self._pairs
            if (earlier := _rates(self._before, old, dimension))
        ]
        # A task that is dropped from the run must not take its failure with it.
        estimate = Estimate(
            paired_difference([later[0] - was[0] for was, later in pairs if later]).value,
            paired_difference([(later or _UNKNOWN)[0] - was[1] for was, later in pairs]).low,
            paired_difference([(later or _UNKNOWN)[1] - was[0] for was, later in pairs]).high,
        )
        return BaselineChange(estimate, len(pairs), sum(later is None for _, later in pairs))

    def worse(self, margin: float) -> list[Drop]:
        """Whatever is shown to have dropped by more than the margin."""
        tasks = (
            (self._trials(self._before, old), self._trials(self._now, new))
            for old, new in self._pairs
            if new
        )
        drops = paired_drops(tasks, self._dimensions, margin=margin, with_overall=not self._chosen)
        names = {short_hash(c): c for own in self._run.dimensions.values() for c in own.categories}
        return [replace(d, criterion=names.get(d.criterion or "")) for d in shown_worse(drops)]

    def _trials(self, side: Baseline, row: _Row) -> tuple[Trial, ...]:
        broken = row.broken if self._before.has_criteria else ""
        return _read(row.trials, broken, tuple(map(side.dimensions.index, self._dimensions)))


@lru_cache(maxsize=4096)
def _written(trials: tuple[Trial, ...]) -> tuple[str, str]:
    words = ("".join(_LETTERS[mark.status] for mark in trial) for trial in trials)
    broken = (
        f"{number}:{place}:{short_hash(criterion)}"
        for number, trial in enumerate(trials)
        for place, mark in enumerate(trial)
        for criterion in mark.broken
    )
    return " ".join(words), " ".join(broken)


@lru_cache(maxsize=4096)
def _read(words: str, broken: str, places: tuple[int, ...]) -> tuple[Trial, ...]:
    criteria: defaultdict[str, tuple[str, ...]] = defaultdict(tuple)
    for word in broken.split():
        where, _, criterion = word.rpartition(":")
        criteria[where] += (criterion,)
    return tuple(
        tuple(Mark(_STATUSES[word[place]], criteria[f"{number}:{place}"]) for place in places)
        for number, word in enumerate(words.split())
    )


def _rates(side: Baseline, row: _Row, dimension: str | None) -> tuple[float, float] | None:
    """A task's pass rate with undecided as failures, and as passes."""
    statuses = [
        _STATUSES[word[side.dimensions.index(dimension)]]
        if dimension
        else conjunction(map(_STATUSES.__getitem__, word))
        for word in row.trials.split()
    ]
    if not (n := len(statuses) - statuses.count("not_applicable")):
        return None
    return statuses.count("pass") / n, 1 - statuses.count("fail") / n


def _judges(judges: Iterable[JudgeInfo]) -> list[_Judge]:
    own = (_Judge(j.fingerprint, j.served, j.epoch, j.parts, j.policy) for j in judges)
    return sorted(own, key=lambda judge: judge.fingerprint)


def _require_same_judges(before: Baseline, now: Baseline, name: str) -> None:
    old, new = (
        side.judges.get(name) if name in side.dimensions else None for side in (before, now)
    )
    if not (old and new):
        difference = "only one of them has that dimension"
    elif changes := judge_changes(old, new):
        difference = f"its {' and '.join(changes)} changed"
    else:
        return
    raise InputError(
        f"The baseline and run {now.run} were not graded by the same {name} judge: {difference}. "
        "Grade both alike. If the change is meant, grade the baseline's transcripts again, and "
        "save a new baseline with `sixfold gate --save-baseline FILE`."
    )
