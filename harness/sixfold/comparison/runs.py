"""Comparing stored runs, in which one side may have been graded on easier terms than another."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sixfold.analysis.rates import judges_now
from sixfold.comparison.contrast import TOO_MANY_UNDECIDED
from sixfold.comparison.omissions import POLICY, Omission, Terms, omissions
from sixfold.comparison.pointwise import compare_votes
from sixfold.comparison.result import Comparison
from sixfold.comparison.votes import (
    ABSENT,
    NOT_APPLICABLE,
    OPEN,
    PASS,
    SideVotes,
    VoteCollector,
    VoteMatrix,
)
from sixfold.core.rating import Rating
from sixfold.judging.rubric import Rubric
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_SAMPLED = 5000
"""Transcripts read in search of an omission. If these show one, all are read."""

_Rows = dict[str, list[int]]
"""By side, some of its attempts."""
_Omitted = dict[tuple[str, Omission], list[int]]
"""By side and what it lacks, the attempts that do."""


def compare_verdicts(
    workspace: Workspace,
    runs: Sequence[Run],
    tables: Mapping[str, Sequence[Rating]] | None = None,
    *,
    by: str = "author",
    paired: bool = True,
    dimensions: Collection[str] = (),
    labels: Sequence[Rating] = (),
) -> Comparison:
    """Compare the sides of runs and tables. Nothing is written or called.

    Args:
        workspace: Knows the families, the rubrics and the judges' standing.
        runs: Their verdicts are pooled.
        tables: Ratings, by the name of their file.
        by: What tells the sides apart.
        paired: False for live traffic that was split at random.
        dimensions: Only these of the runs'; by default all.
        labels: Ratings of a sample of the same attempts, to correct by.

    Raises:
        InputError: No item has a side, or equal task names hold different work.
    """
    box, warnings, judged = VoteCollector(by, workspace.families), [], set()
    for run in runs:
        judges = [
            j for j in judges_now(workspace, run) if j.dimension in dimensions or not dimensions
        ]
        box.add_items(run.items, judges, run.id)
        judged |= {judge.dimension for judge in judges}
        if not run.summary.complete:
            warnings.append(f"Run {run.id} is incomplete. Grading again resumes it.")
        if run.summary.unread:
            warnings.append(f"Run {run.id} could not read {run.summary.unread:,} of its records.")
    for name, table in (tables or {}).items():
        box.add_ratings(table, name)
    box.add_ratings(labels, new=False)
    matrix = box.count(paired=paired)

    rubrics = {name: r for name, r in workspace.rubrics.items() if name in judged} if runs else {}
    omitted = _find_omissions(matrix, runs, rubrics) if rubrics else {}
    for (side, omission), rows in omitted.items():
        _discount(matrix.entries[side], omission, rows)
    comparison = compare_votes(matrix)
    comparison.runs = [run.id for run in runs]
    lacks = _describe(matrix, omitted)
    if comparison.refusal == TOO_MANY_UNDECIDED and any(o.what != POLICY for _, o in omitted):
        comparison.refusal, lacks = " ".join(lacks), []
    comparison.warnings += lacks + warnings
    return comparison


def _find_omissions(
    matrix: VoteMatrix, runs: Sequence[Run], rubrics: Mapping[str, Rubric]
) -> _Omitted:
    def among(groups: Sequence[_Rows]) -> _Omitted:
        keys = {side: [item.transcript_key for item in e.items] for side, e in entries.items()}
        wanted = {keys[side][row] for group in groups for side in group for row in group[side]}
        terms: dict[str, Terms] = {}
        for run in runs:
            items = [item for item in run.items if item.transcript_key in wanted]
            for item, transcript in zip(items, run.transcripts(items), strict=True):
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
    for rater, cast in entry.votes.items():
        if rater.dimension != omission.dimension or not (rater.info and rater.info.fingerprint):
            continue
        own = cast[rows]
        if omission.what != POLICY:
            cast[rows] = np.where(np.isin(own, (PASS, NOT_APPLICABLE)), OPEN, own)
            continue
        # The agent may never have been told the policy. A `required` dimension stays undecided.
        verdicts = (entry.items[row].verdicts.get(omission.dimension) for row in rows)
        is_required = [
            verdict is not None and verdict.cause == "missing_data" for verdict in verdicts
        ]
        cast[rows] = np.where((own == ABSENT) | is_required, own, NOT_APPLICABLE)


def _describe(matrix: VoteMatrix, omitted: _Omitted) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for (side, omission), rows in omitted.items():
        counts[side, omission.what] = len(rows)
    lines = []
    for (side, what), count in counts.items():
        names = ", ".join(o.dimension for s, o in omitted if (s, o.what) == (side, what))
        effect = (
            f"{names} counts there for neither. Give it to all with --policy FILE"
            if what == POLICY
            else f"they can fail {names} but not pass it"
        )
        total = len(matrix.entries[side].items)
        lines.append(
            f"{count:,} of {side}'s {total:,} attempts lack {what} that a rival was held to, "
            f"so {effect}."
        )
    if any(what != POLICY for _, what in counts):
        lines[-1] += " Supply what is missing with --join FILE, and grade again."
        if matrix.paired:
            lines[-1] += " Or add --model, and the sides share each task's reference and fields."
    return lines
