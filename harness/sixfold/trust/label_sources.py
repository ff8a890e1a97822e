"""Reading labels from where a `LabelSource` says that they are: a table, or a field."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.ratings import TableOptions, load
from sixfold.ratings.items import unaltered
from sixfold.readers.labels import cell_text, parse_label
from sixfold.trust.labels import match_ratings
from sixfold.workspace.records import LabelSource
from sixfold.workspace.runs import item_of
from sixfold.workspace.workspace import Workspace

_log = logging.getLogger(__name__)


class LabelledInput(NamedTuple):
    transcripts: dict[str, Transcript]
    """Those that have a label, by id."""
    ratings: list[Rating]
    """Every row about them on the chosen dimensions, each with its dimension."""
    pool: list[Item]
    """All that were read, labelled or not."""


def read_labelled(
    workspace: Workspace,
    stream: Iterable[Transcript],
    source: LabelSource,
    dimensions: Sequence[str],
) -> LabelledInput:
    """The transcripts that have labels on these dimensions, with those labels."""
    ratings = [] if source.label_field else _on_dimensions(workspace, source, dimensions)
    named, transcripts, pool = {rating.item for rating in ratings}, {}, []
    for transcript in stream:
        pool.append(item_of(transcript, {}))
        if own := field_labels([transcript], source, dimensions):
            ratings += own
        if own or transcript.id in named:
            transcripts[transcript.id] = transcript
    if not ratings:
        raise InputError(f"No transcript has a value in `{source.label_field}`.")
    if not transcripts:
        raise InputError(
            f"No label's `item` is a transcript's id: the labels have {ratings[0].item[:60]!r}, "
            f"the transcripts {pool[0].id[:60] if pool else None!r}. Name the field that holds "
            "the ids with --field id=PATH."
        )
    return LabelledInput(transcripts, match_ratings(ratings, transcripts), pool)


def default_labels(workspace: Workspace) -> Path:
    """Where `label` and `verify` write."""
    return workspace.datasets_folder / "labels.csv"


def labels_path(workspace: Workspace, source: LabelSource) -> Path:
    return Path(source.labels) if source.labels else default_labels(workspace)


def table_options(source: LabelSource) -> TableOptions:
    return TableOptions(source.source, source.pass_at, source.fail_at, source.columns)


def table_labels(
    workspace: Workspace, source: LabelSource, dimensions: Sequence[str]
) -> list[Rating]:
    """The table's ratings of single items. One that names no dimension is on the only one."""
    path = labels_path(workspace, source)
    if not (source.labels or path.exists()):
        raise InputError(
            f"There is no {path}. Pass --labels TABLE, or make labels with `sixfold label`."
        )
    rows = unaltered(load(workspace, path, table=table_options(source)).rows)
    return _with_dimensions([row for row in rows if row.first is None], dimensions)


def field_labels(
    transcripts: Iterable[Transcript], source: LabelSource, dimensions: Sequence[str]
) -> list[Rating]:
    """The labels that transcripts carry in a field or tag, such as a benchmark's reward."""
    if not (path := source.label_field):
        return []
    ratings = (_field_label(transcript, path, source) for transcript in transcripts)
    return _with_dimensions([rating for rating in ratings if rating], dimensions)


def _on_dimensions(
    workspace: Workspace, source: LabelSource, dimensions: Sequence[str]
) -> list[Rating]:
    """The rows of the table that are about these dimensions, or about all together."""
    path, ratings = labels_path(workspace, source), table_labels(workspace, source, dimensions)
    present = {rating.dimension or "" for rating in ratings}
    if present.isdisjoint(dimensions):
        raise InputError(
            f"{path} has no label on {' or '.join(dimensions)}, only on: "
            f"{', '.join(sorted(present)) or 'pairs'}."
        )
    if unknown := sorted(present - {*workspace.rubrics, OVERALL}):
        _log.warning("%s has labels on %s, which is no dimension here.", path, ", ".join(unknown))
    wanted = set(dimensions)
    enabled = {name for name in workspace.rubrics if workspace.config.assignment(name).enabled}
    # A label on all dimensions together says nothing of a choice among them.
    if len(wanted) > 1 and enabled <= wanted:
        wanted.add(OVERALL)
    return [rating for rating in ratings if rating.dimension in wanted]


def _with_dimensions(ratings: Sequence[Rating], dimensions: Sequence[str]) -> list[Rating]:
    if len(dimensions) > 1 and any(rating.dimension is None for rating in ratings):
        raise InputError(
            "Some labels do not say which dimension they are about. Pass --dimension with one of "
            f"{', '.join(dimensions)}; or, in a table, add a `dimension` column."
        )
    return [r if r.dimension else replace(r, dimension=dimensions[0]) for r in ratings]


def _field_label(transcript: Transcript, path: str, source: LabelSource) -> Rating | None:
    value = transcript.field(path)
    parsed = parse_label(cell_text(transcript.tags.get(path) if value is None else value))
    if parsed is None:
        return None
    label, score = parsed
    if score is not None and source.pass_at is not None:
        label = "pass" if score >= source.pass_at else "fail"
    elif score is not None and source.fail_at is not None:
        label = "fail" if score >= source.fail_at else "pass"
    elif score in (0, 1):
        label = "pass" if score else "fail"
    elif label not in ("pass", "fail", "undecided"):
        raise InputError(
            f"{transcript.source or transcript.id}: `{path}` is {label[:60]!r}, which is neither "
            "pass nor fail. For scores, give --pass-at N or --fail-at N."
        )
    given_by = source.source or "program"
    return Rating(transcript.id, path, label, source=given_by, content_hash=transcript.content_hash)
