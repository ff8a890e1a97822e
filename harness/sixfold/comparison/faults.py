"""How each side most often fails."""

from collections import Counter
from collections.abc import Collection, Sequence

from sixfold.analysis.incidents import blocking_findings
from sixfold.analysis.modes.placed import modes_of
from sixfold.comparison.votes import VoteMatrix
from sixfold.ratings import Ratings
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_SHOWN = 3


def commonest_faults(
    workspace: Workspace, matrix: VoteMatrix, runs: Sequence[Run], dimensions: Collection[str]
) -> dict[str, dict[str, int]]:
    """By side, the attempts in each mode if every run has reliable ones, or else each criterion."""
    modes = _modes_by_transcript(workspace, runs, dimensions)
    found = {}
    for side, entry in matrix.entries.items():
        counts: Counter[str] = Counter()
        failed = [item for item in entry.items if item.status == "fail"]
        if modes:
            counts.update(mode for item in failed for mode in modes.get(item.transcript_key, ()))
        else:
            # Outlines that fail alike share their verdicts, so each kind is read once.
            kinds = {id(item.verdicts): item for item in failed}
            for kind, count in Counter(id(item.verdicts) for item in failed).items():
                cited = [c for c in blocking_findings(kinds[kind]) if c.dimension in dimensions]
                counts.update({one.category: count for one in cited})
        found[side] = dict(sorted(counts.items(), key=lambda both: (-both[1], both[0]))[:_SHOWN])
    return found


def _modes_by_transcript(
    workspace: Workspace, runs: Sequence[Run], dimensions: Collection[str]
) -> dict[str, set[str]]:
    found = {}
    for run in runs:
        if (modes := modes_of(workspace, Ratings(run))) is None:
            return {}
        for item in (item for item in run if item.status == "fail"):
            found[item.transcript_key] = modes.measure(item, dimensions)
        if modes.sorted.unsorted or not modes.is_reliable():
            return {}
    return found
