"""From votes to each side's share of passes on each task, by one panel on the same dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sixfold.comparison.eligibility import Panels, Voter
from sixfold.comparison.omissions import UNEQUAL_P
from sixfold.comparison.votes import (
    ABSENT,
    FAIL,
    NOT_APPLICABLE,
    OPEN,
    PASS,
    SPLIT,
    SideVotes,
    States,
    VoteMatrix,
)
from sixfold.core.estimate import Estimate
from sixfold.stats.differences import independent_difference
from sixfold.stats.draws import Floats
from sixfold.stats.proportions import wilson

Mask = NDArray[np.bool_]


class Shares(NamedTuple):
    """For each task, how many trials count, and what share of them ended each way."""

    trials: Floats
    passed: Floats
    split: Floats
    open: Floats

    def on(self, tasks: Mask) -> "Shares":
        return Shares(*(values[tasks] for values in self))

    def with_failures(self, more: Floats) -> "Shares":
        """With so many more trials of each task, all failed."""
        kept = self.trials / np.maximum(self.trials + more, 1)
        return Shares(self.trials + more, self.passed * kept, self.split * kept, self.open * kept)

    @property
    def rate(self) -> Estimate:
        done = self.on(self.trials > 0)
        return bounded_rate(done.passed, done.passed + done.split + done.open)


@dataclass(frozen=True)
class PanelCount:
    """What one panel made of some authors' attempts."""

    matrix: VoteMatrix
    dimensions: dict[str, dict[str, States]]
    """By dimension and author."""
    overall: dict[str, States]
    """By author: the conjunction, on the dimensions that apply to all of them alike."""
    left_out: dict[str, int]
    """By dimension, the tasks on which it does not."""

    def shares(self, author: str, dimension: str | None = None) -> Shares:
        states = self.dimensions[dimension][author] if dimension else self.overall[author]
        task, size = self.matrix.entries[author].task, len(self.matrix.tasks)
        counts = np.bincount(states.astype(np.intp) * size + task, minlength=(ABSENT + 1) * size)
        counts = counts.reshape(-1, size)
        trials = counts[:NOT_APPLICABLE].sum(axis=0).astype(float)
        return Shares(trials, *(counts[[PASS, SPLIT, OPEN]] / np.maximum(trials, 1)))


def tally(matrix: VoteMatrix, authors: Sequence[str], panels: Panels) -> PanelCount:
    """Count the votes of `panels` on these authors."""
    entries = {author: matrix.entries[author] for author in authors}
    dimensions = {name: _verdicts(matrix, entries, panel) for name, panel in panels.items()}
    # A crashed attempt must not excuse its rivals from the dimensions that it never reached.
    finished = {
        author: ~entry.crashed & np.any([s[author] != ABSENT for s in dimensions.values()], axis=0)
        for author, entry in entries.items()
    }
    overall = {a: np.full(len(entry.items), ABSENT, np.int8) for a, entry in entries.items()}
    left_out = {}
    for dimension, states in dimensions.items():
        unequal = _applies_unequally(matrix, finished, states)
        if unequal.any():
            left_out[dimension] = int(unequal.sum())
        for author, entry in entries.items():
            counted = np.maximum(states[author], unequal[entry.task] * np.int8(NOT_APPLICABLE))
            np.minimum(overall[author], counted, out=overall[author])
    for author, entry in entries.items():
        overall[author][overall[author] == NOT_APPLICABLE] = OPEN
        overall[author][entry.crashed] = FAIL
    return PanelCount(matrix, dimensions, overall, left_out)


def bounded_rate(least: Floats, most: Floats) -> Estimate:
    """The mean over tasks, with Wilson's interval, whose top lets the undecided count in full."""
    if not len(least):
        return Estimate()
    low, high = (wilson(float(shares.sum()), len(shares)) for shares in (least, most))
    return Estimate(low.value, low.low, high.high)


def _verdicts(
    matrix: VoteMatrix, entries: dict[str, SideVotes], panel: Sequence[Voter]
) -> dict[str, States]:
    """A verdict takes more than half of the members that sat on the task, for any side."""
    sat = np.zeros((len(panel), len(matrix.tasks)), bool)
    votes = {author: np.array([e.votes[voter] for voter in panel]) for author, e in entries.items()}
    for author, entry in entries.items():
        for seat, cast in zip(sat, votes[author], strict=True):
            seat[entry.task[cast != ABSENT]] = True
    # Unpaired sides share no task, so only the whole panel is the same for both.
    seats = sat.sum(axis=0) if matrix.paired else np.full(len(matrix.tasks), len(panel))

    verdicts = {}
    for author, entry in entries.items():
        size = seats[entry.task]
        passes, fails, skips = ((votes[author] == s).sum(0) for s in (PASS, FAIL, NOT_APPLICABLE))
        states = np.full(len(size), OPEN, np.int8)
        states[passes + fails == size] = SPLIT
        for state, count in ((PASS, passes), (FAIL, fails), (NOT_APPLICABLE, skips)):
            states[2 * count > size] = state
        states[(size == 0) | ~entry.rated[panel[0].dimension]] = ABSENT
        states[entry.crashed & (states < NOT_APPLICABLE)] = FAIL
        verdicts[author] = states
    return verdicts


def _applies_unequally(
    matrix: VoteMatrix, finished: dict[str, Mask], states: dict[str, States]
) -> Mask:
    """The tasks on which a dimension would hold one side to more than another."""
    size = len(matrix.tasks)
    if all((own < NOT_APPLICABLE).all() for own in states.values()):
        return np.zeros(size, bool)
    trials, applied = np.zeros((2, len(states), size))
    for at, (author, own) in enumerate(states.items()):
        task = matrix.entries[author].task
        trials[at] = np.bincount(task, finished[author], size)
        applied[at] = np.bincount(task, finished[author] & (own < NOT_APPLICABLE), size)
    if matrix.paired:
        share = applied / np.maximum(trials, 1)
        least = share.min(axis=0, where=trials > 0, initial=1)
        return np.asarray(least < share.max(axis=0, where=trials > 0, initial=0))
    totals = [(k, n) for k, n in zip(applied.sum(1), trials.sum(1), strict=True) if n]
    totals.sort(key=lambda both: both[0] / both[1])
    differs = len(totals) > 1 and (
        totals[0][0] == 0 < totals[-1][0]
        or independent_difference(*totals[0], *totals[-1]).p < UNEQUAL_P
    )
    return np.asarray(trials.any(axis=0) & differs)
