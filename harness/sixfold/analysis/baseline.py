"""An earlier run's verdicts by task, small enough to commit, and the change since then."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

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


class Baseline(Struct, frozen=True, kw_only=True):
    """All that `gate` needs of a run to compare a later one with it. It holds no text."""

    version: int = VERSION
    kind: Literal["baseline"]
    run: str
    dimensions: tuple[str, ...]
    judges: dict[str, list[_Judge]]
    tasks: list[_Row]

    def __post_init__(self) -> None:
        words = (word for row in self.tasks for word in row.trials.split())
        if any(len(w) != len(self.dimensions) or w.strip("".join(_STATUSES)) for w in words):
            raise ValueError("a task's verdicts do not match the dimensions")
        if any(row.sketch.strip("0123456789abcdef") for row in self.tasks):
            raise ValueError("a task's sketch is not in hex")


class Change(Struct, frozen=True):
    """The pass rate now minus the baseline's, on the baseline's tasks."""

    estimate: Estimate
    """The bounds take each undecided or missing verdict the worst way, and the best."""
    tasks: int
    missing: int
    """Those of them that this run has no verdict on."""


def baseline_of(run: Run) -> Baseline:
    if not run.summary.complete or not run.summary.items:
        raise InputError(f"Run {run.id} is incomplete, so it is no baseline. Grade again first.")
    trials: defaultdict[TaskId, list[str]] = defaultdict(list)
    for item in run.items:
        word = "".join(_LETTERS[item.verdicts[name].status] for name in run.dimensions)
        trials[item.task_id].append(word)
    rows = [
        _Row(
            short_hash(task.name),
            task.dataset and short_hash(task.dataset),
            " ".join(sorted(trials[task])),
            sketch,
        )
        for task, sketch in sketch_tasks(run.items).items()
    ]
    return Baseline(
        kind="baseline",
        run=run.id,
        dimensions=tuple(run.dimensions),
        judges={name: _judges(totals.judges) for name, totals in run.dimensions.items()},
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


def change_since(before: Baseline, now: Baseline, dimension: str | None) -> Change:
    """Compare task by task, on one dimension or on the conjunction.

    Raises:
        InputError: The judges differ, or the tasks are not the same work.
    """
    _require_same_judges(before, now, dimension)
    old, new = ({TaskId(r.task, r.dataset): r for r in side.tasks} for side in (before, now))
    sketches = ({task: row.sketch for task, row in side.items()} for side in (old, new))
    names = ("the baseline", f"run {now.run}")
    partner = dict(match_tasks(next(sketches), next(sketches), names).shared)
    if not partner:
        raise InputError(f"The baseline and run {now.run} have no task in common.")
    pairs = [
        (earlier, _rates(now, new[partner[task]], dimension) if task in partner else None)
        for task, row in old.items()
        if (earlier := _rates(before, row, dimension))
    ]
    # A task that is dropped from the run must not take its failure with it.
    estimate = Estimate(
        paired_difference([later[0] - earlier[0] for earlier, later in pairs if later]).value,
        paired_difference([(later or _UNKNOWN)[0] - earlier[1] for earlier, later in pairs]).low,
        paired_difference([(later or _UNKNOWN)[1] - earlier[0] for earlier, later in pairs]).high,
    )
    return Change(estimate, len(pairs), sum(later is None for _, later in pairs))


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


def _require_same_judges(before: Baseline, now: Baseline, dimension: str | None) -> None:
    for name in [dimension] if dimension else dict.fromkeys(before.dimensions + now.dimensions):
        old = before.judges.get(name, []) if name in before.dimensions else []
        if difference := _difference(old, now.judges.get(name, [])):
            raise InputError(
                f"The baseline and run {now.run} were not graded by the same {name} judge: "
                f"{difference}. Grade the baseline's transcripts again, and save a new baseline "
                "with `sixfold gate --save-baseline FILE`."
            )


def _difference(before: Sequence[_Judge], now: Sequence[_Judge]) -> str:
    if not (before and now):
        return "only one of them has that dimension"
    changes = judge_changes(before, now)
    return f"its {' and '.join(changes)} changed" if changes else ""
