"""What the workspace knows of the audited items."""

from collections.abc import Sequence
from itertools import chain, islice

from sixfold.analysis.audit.features import Subject
from sixfold.core.rating import Rating
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

_RUNS_SEARCHED = 20


def stored_subjects(
    workspace: Workspace, rows: Sequence[Rating], runs: Sequence[Run]
) -> dict[str, Subject]:
    """The rated items' transcripts, from these runs or else the latest few.

    Only a content hash finds one, since another run may reuse its id.
    """
    wanted = {row.content_hash: row.item for row in rows if row.content_hash}
    subjects: dict[str, Subject] = {}
    if not wanted:
        return subjects
    for run in chain(runs, islice(stored_runs(workspace.runs_folder), _RUNS_SEARCHED)):
        items = [item for item in run if wanted.get(item.content_hash) == item.id]
        for transcript in run.transcripts(items, if_damaged="skip"):
            subjects[transcript.id] = Subject.of(transcript)
            wanted.pop(transcript.content_hash, None)
        if not wanted:
            break
    return subjects
