"""What the workspace knows of the audited items."""

from collections.abc import Sequence
from itertools import chain, islice

from sixfold.analysis.audit.features import Subject
from sixfold.core.rating import Rating
from sixfold.ratings import Ratings
from sixfold.ratings.truth import named_raters
from sixfold.workspace.runs import stored_runs
from sixfold.workspace.workspace import Workspace

_RUNS_SEARCHED = 20


def stored_subjects(
    workspace: Workspace, ratings: Ratings, rows: Sequence[Rating], truth: Sequence[str]
) -> dict[str, Subject]:
    """The rated items' transcripts, from the ratings' runs or else the latest few.

    Only a content hash finds one, since another run may reuse its id.
    """
    # Most items of a large run have only its judges' verdicts, and nothing to compare them with.
    judges = set(ratings.run_raters) - named_raters(rows, truth)
    labelled = {row.item for row in rows if row.rater not in judges}
    wanted = {r.content_hash: r.item for r in rows if r.content_hash and r.item in labelled}
    subjects: dict[str, Subject] = {}
    if not wanted:
        return subjects
    for run in chain(ratings.runs, islice(stored_runs(workspace.runs_folder), _RUNS_SEARCHED)):
        items = [item for item in run if wanted.get(item.content_hash) == item.id]
        for transcript in run.transcripts(items, if_damaged="skip"):
            subjects[transcript.id] = Subject.of(transcript)
            wanted.pop(transcript.content_hash, None)
        if not wanted:
            break
    return subjects
