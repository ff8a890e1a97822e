"""In stored runs, taking back what one side gained by being graded on easier terms."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import tee

import numpy as np

from sixfold.comparison.omissions import POLICY, Omission, Terms, omissions
from sixfold.comparison.reasons import Shortfall
from sixfold.comparison.votes import (
    NOT_APPLICABLE,
    OPEN,
    PASS,
    SideVotes,
    VoteMatrix,
)
from sixfold.judging.rubric import Rubric
from sixfold.workspace.runs import Run

_SAMPLED = 5000
"""Transcripts read in search of an omission. If these show one, all are read."""

_Rows = dict[str, list[int]]
"""By side, some of its attempts."""
_Omitted = dict[tuple[str, Omission], list[int]]
"""By side and what it lacks, the attempts that do."""


def discount_omissions(
    matrix: VoteMatrix, runs: Sequence[Run], rubrics: Mapping[str, Rubric]
) -> None:
    """Change the votes that a side won by what its records leave out, and note what that was."""
    omitted = _find_omissions(matrix, runs, rubrics) if rubrics else {}
    for (side, omission), rows in omitted.items():
        _discount(matrix.entries[side], omission, rows)
    counts = {(side, omission.what): len(rows) for (side, omission), rows in omitted.items()}
    for (side, what), count in counts.items():
        matrix.shortfalls[side, what] = Shortfall(
            side,
            what,
            is_policy=what == POLICY,
            dimensions=[o.dimension for s, o in omitted if (s, o.what) == (side, what)],
            attempts=count,
            total=len(matrix.entries[side].items),
        )


def _find_omissions(
    matrix: VoteMatrix, runs: Sequence[Run], rubrics: Mapping[str, Rubric]
) -> _Omitted:
    def among(groups: Sequence[_Rows]) -> _Omitted:
        keys = {side: [item.transcript_key for item in e.items] for side, e in entries.items()}
        wanted = {keys[side][row] for group in groups for side in group for row in group[side]}
        terms: dict[str, Terms] = {}
        for run in runs:
            items, to_read = tee(item for item in run if item.transcript_key in wanted)
            for item, transcript in zip(items, run.transcripts(to_read), strict=True):
                terms[item.transcript_key] = Terms.of(transcript, rubrics, item.verdicts)
        found: _Omitted = defaultdict(list)
        for group in groups:
            sides = {side: [terms[keys[side][row]] for row in rows] for side, rows in group.items()}
            for side, lacked in omissions(sides, paired=matrix.paired).items():
                for omission in lacked:
                    found[side, omission] += group[side]
        return dict(sorted(found.items()))

    entries = matrix.entries
    by_task: defaultdict[int, _Rows] = defaultdict(lambda: defaultdict(list))
    for side, entry in entries.items():
        for row, (item, task) in enumerate(zip(entry.items, entry.task.tolist(), strict=True)):
            if item.transcript_key and not item.crashed:
                by_task[task if matrix.paired else 0][side].append(row)
    groups = [group for group in by_task.values() if len(group) > 1]
    share = _SAMPLED / sum(len(entry.items) for entry in entries.values())
    if share >= 1:
        return among(groups)
    draw = random.Random(0).random
    if matrix.paired:
        sample = [group for group in groups if draw() < share]
    else:
        each = _SAMPLED // len(entries)
        sample = [
            {s: [r for r in rows if draw() < each / len(rows)] for s, rows in group.items()}
            for group in groups
        ]
    return among(sample) and among(groups)


def _discount(entry: SideVotes, omission: Omission, rows: list[int]) -> None:
    """Take back what the judges granted too easily. People's labels and tables' stand."""
    for voter, cast in entry.votes.items():
        if voter.dimension == omission.dimension and voter.info and voter.info.fingerprint:
            cast[rows] = np.where(np.isin(cast[rows], (PASS, NOT_APPLICABLE)), OPEN, cast[rows])
