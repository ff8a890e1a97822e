"""An earlier run's verdicts by task, small enough to commit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sixfold.analysis.regression import Mark, Trial, trial_of
from sixfold.core.errors import InputError
from sixfold.core.run import JudgeInfo, judge_changes
from sixfold.core.task import TaskId
from sixfold.core.verdict import Status
from sixfold.ratings.matching import sketch_tasks
from sixfold.trust.tally import Tally
from sixfold.workspace.records import short_hash
from sixfold.workspace.runs import Run
from sixfold.workspace.stored import VERSION, read_stored, write_stored

_LETTERS: dict[Status, str] = {"pass": "p", "fail": "f", "undecided": "u", "not_applicable": "n"}
_STATUSES = {letter: status for status, letter in _LETTERS.items()}
_BROKEN = re.compile(r"\d+:\d+:[0-9a-f]+")


class _StoredJudge(Struct, frozen=True):
    fingerprint: str
    served: str | None
    epoch: int
    parts: dict[str, str]
    policy: str | None = None


class Row(Struct, frozen=True, array_like=True):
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
    judges: dict[str, list[_StoredJudge]]
    has_criteria: bool = False
    """Whether its tasks say which criteria they broke."""
    tallies: dict[str, Tally] = {}
    """What labels showed of its judges, by dimension."""
    tasks: list[Row]

    def __post_init__(self) -> None:
        words = (word for row in self.tasks for word in row.trials.split())
        if any(len(w) != len(self.dimensions) or w.strip("".join(_STATUSES)) for w in words):
            raise ValueError("a task's verdicts do not match the dimensions")
        if any(row.sketch.strip("0123456789abcdef") for row in self.tasks):
            raise ValueError("a task's sketch is not in hex")
        if not all(_BROKEN.fullmatch(word) for row in self.tasks for word in row.broken.split()):
            raise ValueError("a task's criteria are not in the form 0:2:HASH")

    def trials(self, row: Row, dimensions: Sequence[str], *, criteria: bool) -> tuple[Trial, ...]:
        places = tuple(map(self.dimensions.index, dimensions))
        return _read(row.trials, row.broken if criteria else "", places)

    def is_tested(self, dimension: str) -> bool:
        place = self.dimensions.index(dimension)
        return any(word[place] in "pf" for row in self.tasks for word in row.trials.split())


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
        rows.append(Row(short_hash(task.name), dataset, words, sketch, broken))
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


def _judges(judges: Iterable[JudgeInfo]) -> list[_StoredJudge]:
    own = (_StoredJudge(j.fingerprint, j.served, j.epoch, j.parts, j.policy) for j in judges)
    return sorted(own, key=lambda judge: judge.fingerprint)


def require_same_judges(before: Baseline, now: Baseline, name: str) -> None:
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
