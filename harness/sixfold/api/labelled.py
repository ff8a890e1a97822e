"""What `calibrate`, `bias` and `recheck` share: labels as options, and a run as input."""

import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice

from sixfold.api.job import Job, Sources
from sixfold.api.options import JudgingOptions, as_names
from sixfold.core.errors import InputError
from sixfold.core.rating import Source
from sixfold.core.transcript import Transcript
from sixfold.judging.built_in import BUILT_IN
from sixfold.judging.judge import Judge
from sixfold.workspace.looks import in_full
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


class LabelOptions(JudgingOptions, total=False):
    """Where the labels are, and how to read them."""

    labels: str | os.PathLike[str] | None
    """A ratings table. By default `datasets/labels.csv`."""
    label_field: str | None
    """Instead, the field of each transcript that holds its label."""
    source: Source | None
    """Who gave the labels whose rows do not say. For a field, by default `program`."""
    pass_at: float | None
    """Scores of this or more pass."""
    fail_at: float | None
    """Scores of this or more fail."""
    columns: Sequence[str] | None
    """The columns that hold labels, in a wide table that has others like them."""


def label_source(options: LabelOptions) -> LabelSource:
    labels = options.get("labels")
    return LabelSource(
        labels=os.fspath(labels) if labels else None,
        label_field=options.get("label_field"),
        source=options.get("source"),
        pass_at=options.get("pass_at"),
        fail_at=options.get("fail_at"),
        columns=tuple(options.get("columns") or ()),
    )


def check_dev_share(share: float | None) -> None:
    if share is not None and not 0 <= share <= 1:
        raise InputError(f"--dev-share must be from 0 to 1, not {share}.")


def stored_run(workspace: Workspace, sources: Sequence[Sources | Run]) -> Run | None:
    """The run that the sources name, if they do; with no source, the latest."""
    given = sources[0] if sources else None
    if len(sources) > 1 or not isinstance(given, str | os.PathLike | Run | None):
        return None
    found = workspace.resolve(given, folders=True)
    if not isinstance(found, Run):
        return None
    if given is None:
        found = in_full(workspace.runs_folder, found)
    if not len(found):
        raise InputError(f"Run {found.id} has no items. Grade again, or name the transcripts.")
    return found


def transcripts_in(job: Job, sources: Sequence[Sources | Run]) -> Iterator[Transcript]:
    for source in sources:
        if isinstance(source, Run):
            yield from source.transcripts(islice(source, job.options.get("limit")))
    if files := [source for source in sources if not isinstance(source, Run)]:
        yield from job.transcripts(files)


def with_warnings(job: Job, transcripts: Iterator[Transcript]) -> Iterator[Transcript]:
    """The same stream. At its end, what the readers met is logged."""
    yield from transcripts
    for warning in job.report.warnings():
        _log.warning("%s", warning)


def with_judges_of(job: Job, run: Run | None) -> Job:
    """Given a run and no `model`, the job with the judges that graded that run."""
    if run is None or job.options.get("model"):
        return job
    panels = [
        job.workspace.panels(dimensions=[panel.dimension], models=names)[0]
        for panel in job.panels
        if (names := [judge.name for judge in run.judges if judge.dimension == panel.dimension])
    ]
    if not panels:
        raise InputError(f"Run {run.id} was graded only on: {', '.join(run.dimensions)}.")
    return job.with_panels(panels)


def reference_judges(job: Job, names: str | Sequence[str] | None) -> list[Judge]:
    """These judges on the job's dimensions. A model id is reached at the job's `api_base`."""
    workspace, judges = job.workspace, []
    for name in as_names(names):
        is_model_id = name not in (*BUILT_IN, *workspace.models.names())
        panels = workspace.panels(
            dimensions=[panel.dimension for panel in job.panels],
            models=[name],
            api_base=job.options.get("api_base") if is_model_id else None,
            api_key_env=job.options.get("api_key_env") if is_model_id else None,
        )
        judges += [judge for panel in panels for judge in panel.judges]
    return judges
