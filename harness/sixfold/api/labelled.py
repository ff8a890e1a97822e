"""Reading transcripts together with their labels, from files or from a stored run."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sixfold.api.job import Job, Sources
from sixfold.api.options import Options
from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating, Source
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.ratings.table import read_ratings
from sixfold.trust.labels import field_rating, match_ratings, with_dimensions
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import Run, find_run, find_run_or_file, item_of
from sixfold.workspace.workspace import Workspace

DEFAULT_LABELS = "labels.csv"
"""Under `datasets/`, where `label` writes."""

_log = logging.getLogger(__name__)


class LabelOptions(Options, total=False):
    """`Options`, and where the labels are."""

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


def job_and_origin(options: LabelOptions) -> tuple[Job, LabelSource]:
    """The options that every job has, and those about the labels."""
    labels = options.pop("labels", None)
    origin = LabelSource(
        labels=os.fspath(labels) if labels else None,
        label_field=options.pop("label_field", None),
        source=options.pop("source", None),
        pass_at=options.pop("pass_at", None),
        fail_at=options.pop("fail_at", None),
        columns=tuple(options.pop("columns", None) or ()),
    )
    return Job(options), origin


class LabelledInput(NamedTuple):
    transcripts: dict[str, Transcript]
    """Those that have a label, by id."""
    ratings: list[Rating]
    """Every row about them on the job's dimensions, each with its dimension."""
    pool: list[Item]
    """All that were read, labelled or not."""
    run: Run | None


def read_labelled(job: Job, sources: Sequence[Sources | Run], origin: LabelSource) -> LabelledInput:
    """The labelled transcripts in files, or in a run: by default the latest.

    Args:
        job: Says how to read, and which dimensions count.
        sources: Transcripts, or one run or its name.
        origin: Where the labels are, by default in `datasets/labels.csv`, and how to read them.
    """
    run = stored_run(job.workspace, sources)
    dimensions = [panel.dimension for panel in job.panels]
    ratings = [] if origin.label_field else _table_ratings(job.workspace, origin, dimensions)
    named, transcripts, pool = {rating.item for rating in ratings}, {}, []
    for transcript in transcripts_in(job, [run] if run else sources):
        pool.append(item_of(transcript, {}))
        if own := field_ratings([transcript], origin, dimensions):
            ratings += own
        if own or transcript.id in named:
            transcripts[transcript.id] = transcript
    for warning in job.report.warnings():
        _log.warning("%s", warning)
    if not ratings:
        raise InputError(f"No transcript has a value in `{origin.label_field}`.")
    if not transcripts:
        raise InputError(
            f"No label's `item` is a transcript's id: the labels have {ratings[0].item[:60]!r}, "
            f"the transcripts {pool[0].id[:60] if pool else None!r}. Name the field that holds "
            "the ids with --field id=PATH."
        )
    return LabelledInput(transcripts, match_ratings(ratings, transcripts), pool, run)


def stored_run(workspace: Workspace, sources: Sequence[Sources | Run]) -> Run | None:
    """The run that the sources name, if they do; with no source, the latest."""
    if not sources:
        return find_run(workspace.runs_folder)
    given = sources[0]
    if len(sources) > 1 or not isinstance(given, str | os.PathLike | Run):
        return None
    if not isinstance(given, Run) and Path(given).is_dir():
        return None
    found = find_run_or_file(workspace.runs_folder, given)
    return found if isinstance(found, Run) else None


def transcripts_in(job: Job, sources: Sequence[Sources | Run]) -> Iterator[Transcript]:
    for source in sources:
        if isinstance(source, Run):
            yield from source.transcripts(source.items[: job.options.get("limit")])
    if files := [source for source in sources if not isinstance(source, Run)]:
        yield from job.transcripts(files)


def labels_path(workspace: Workspace, origin: LabelSource) -> Path:
    return Path(origin.labels) if origin.labels else workspace.datasets_folder / DEFAULT_LABELS


def read_labels(workspace: Workspace, origin: LabelSource) -> list[Rating]:
    path = labels_path(workspace, origin)
    if not (origin.labels or path.exists()):
        raise InputError(
            f"There is no {path}. Pass --labels TABLE, or make labels with `sixfold label`."
        )
    return read_ratings(
        path,
        source=origin.source,
        pass_at=origin.pass_at,
        fail_at=origin.fail_at,
        dimensions=[*workspace.rubrics, OVERALL],
        columns=origin.columns,
        verdicts_only=True,
    )


def _table_ratings(
    workspace: Workspace, origin: LabelSource, dimensions: Sequence[str]
) -> list[Rating]:
    """The rows of the labels' table that are about these dimensions, or about all together."""
    path = labels_path(workspace, origin)
    ratings = with_dimensions(read_labels(workspace, origin), dimensions)
    present = {rating.dimension or "" for rating in ratings}
    if present.isdisjoint(dimensions):
        raise InputError(
            f"{path} has no label on {' or '.join(dimensions)}, only on: "
            f"{', '.join(sorted(present)) or 'pairs'}."
        )
    if unknown := sorted(present - {*workspace.rubrics, OVERALL}):
        _log.warning("%s has labels on %s, which is no dimension here.", path, ", ".join(unknown))
    # A label on all dimensions together says nothing of a choice among them.
    whole = [OVERALL] if len(dimensions) > 1 and _are_all(workspace, dimensions) else []
    return [rating for rating in ratings if rating.dimension in (*dimensions, *whole)]


def field_ratings(
    transcripts: Iterable[Transcript], origin: LabelSource, dimensions: Sequence[str]
) -> list[Rating]:
    if not (path := origin.label_field):
        return []
    ratings = (
        field_rating(t, path, source=origin.source, pass_at=origin.pass_at, fail_at=origin.fail_at)
        for t in transcripts
    )
    return with_dimensions(filter(None, ratings), dimensions)


def _are_all(workspace: Workspace, dimensions: Sequence[str]) -> bool:
    enabled = (name for name in workspace.rubrics if workspace.config.assignment(name).enabled)
    return set(enabled) <= set(dimensions)


def with_judges_of(job: Job, sources: Sequence[Sources | Run]) -> Job:
    """Given a run and no `model`, the job with the judges that graded that run."""
    if job.options.get("model") or not (run := stored_run(job.workspace, sources)):
        return job
    panels = [
        job.workspace.panels(dimensions=[panel.dimension], models=names)[0]
        for panel in job.panels
        if (names := [judge.name for judge in run.judges if judge.dimension == panel.dimension])
    ]
    if not panels:
        raise InputError(f"Run {run.id} was graded only on: {', '.join(run.dimensions)}.")
    return job.with_panels(panels)
