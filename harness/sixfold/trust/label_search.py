"""Finding the labels that a record has not seen, and their transcripts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace

from sixfold.core.errors import InputError
from sixfold.core.rating import Rating
from sixfold.core.transcript import Transcript
from sixfold.ratings.truth import settled_labels
from sixfold.readers.sources import is_data_file, walk
from sixfold.trust.label_sources import field_labels, labels_path, table_labels
from sixfold.trust.labels import (
    LabelledItem,
    label_items,
    label_key,
    match_ratings,
    seen_labels,
    warn_of_items,
)
from sixfold.trust.split import split_labels
from sixfold.trust.standing import can_certify
from sixfold.workspace.records import LabelSource, Record
from sixfold.workspace.runs import stored_runs
from sixfold.workspace.workspace import Workspace

NewLabels = dict[str, list[LabelledItem]]
"""By the name of the table that they are in."""


class LabelSearch:
    """Looks where the record's calibration did, then where labels and transcripts usually are."""

    def __init__(
        self,
        workspace: Workspace,
        record: Record,
        sources: Sequence[Any],
        read: Callable[[Sequence[Any]], Iterable[Transcript]],
    ) -> None:
        """`read` gives the transcripts in some sources. Given any `sources`, only they are read."""
        self.workspace, self.record, self.sources, self.read = workspace, record, sources, read
        paths = (workspace.root / path for path in record.origin.inputs)
        self.inputs = [path for path in paths if path.exists()]
        self.seen = {one.key for one in seen_labels(record)}
        self.unmatched: set[str] = set()
        """The items that have new labels, and no transcript."""

    def new_labels(self, given: LabelSource, dimensions: Sequence[str]) -> NewLabels:
        dimension, contents = (
            self.record.dimension,
            {one.content for one in seen_labels(self.record)},
        )
        inspected = self.workspace.records.of_dimension(dimension)
        development = {task for record in inspected for task in record.development}
        found: NewLabels = {}
        for source, named in self._sources(given, dimensions):
            table = labels_path(self.workspace, source).name
            ratings, transcripts = self._labelled(source, named, table)
            items = label_items(match_ratings(ratings, transcripts), transcripts).get(dimension, [])
            items = [item for item in items if item.content not in contents]
            contents |= {item.content for item in items}
            examples = self.workspace.rubrics[dimension].examples
            found[table] = found.get(table, []) + (
                split_labels(items, 0, development, examples).certifying
            )
        return found

    def _sources(
        self, given: LabelSource, dimensions: Sequence[str]
    ) -> Iterator[tuple[LabelSource, Sequence[str]]]:
        """Where labels are, each with the dimensions that its unnamed labels could be about."""
        before, path = self.record.origin, labels_path(self.workspace, given).absolute()
        old_path = self.workspace.root / before.labels if before.labels else None
        stated = {
            name: value for name, value in asdict(given).items() if value not in (None, (), {})
        }
        is_given = bool(given.labels or given.label_field)
        is_same = before.label_field == given.label_field if given.label_field else path == old_path
        # How the labels were read before, `--source` above all, holds only for those labels.
        if is_same if is_given else before.label_field or (old_path and old_path.exists()):
            before = replace(before, labels=str(old_path) if old_path else None)
            yield replace(before, **stated), [self.record.dimension]
        if not is_same and (is_given or path.exists()):
            yield given, dimensions

    def _labelled(
        self, source: LabelSource, dimensions: Sequence[str], table: str
    ) -> tuple[list[Rating], dict[str, Transcript]]:
        transcripts = {}
        if source.label_field:
            transcripts = {t.id: t for t in self.read(self.sources or self.inputs)}
            ratings = field_labels(transcripts.values(), source, dimensions)
        else:
            ratings = table_labels(self.workspace, source, dimensions)
        ratings = [rating for rating in ratings if rating.dimension == self.record.dimension]
        unseen = [r for r in settled_labels(ratings) if label_key(r, table) not in self.seen]
        warn_of_items(
            (rating.item for rating in unseen if rating.source is None),
            "their labels have no `source`; if people gave them, pass --source human",
        )
        ratings = [rating for rating in ratings if can_certify([rating.source or ""])]
        wanted = {
            label.item: label.content_hash
            for label in settled_labels(ratings)
            if label_key(label, table) not in self.seen
        }
        transcripts = transcripts or self._transcripts(wanted)
        absent = [item for item in wanted if item not in transcripts]
        self.unmatched.update(absent)
        warn_of_items(
            absent,
            "they have new labels, but no transcript here is plainly theirs. Pass the files as "
            "PATH, or put them under datasets/ (git ignores them there unless added with -f)",
        )
        return [r for r in ratings if r.item in wanted and r.item in transcripts], transcripts

    def _transcripts(self, wanted: dict[str, str | None]) -> dict[str, Transcript]:
        """By id. Without a `content_hash`, an id that two transcripts of a place share is none."""
        found: dict[str, Transcript] = {}
        places: list[Callable[[], Iterable[Transcript]]] = [
            partial(self.read, self.sources or self.inputs)
        ]
        if not self.sources:
            places += [self._in_datasets, partial(self._in_runs, wanted)]
        wanted = dict(wanted)
        for place in places:
            if not wanted:
                break
            candidates: defaultdict[str, dict[str, Transcript]] = defaultdict(dict)
            for one in place():
                if one.id in wanted and wanted[one.id] in (None, one.content_hash):
                    candidates[one.id][one.content_hash] = one
            for name, own in candidates.items():
                del wanted[name]
                if len(own) == 1:
                    (found[name],) = own.values()
        return found

    def _in_datasets(self) -> Iterator[Transcript]:
        folder = self.workspace.datasets_folder
        if not folder.is_dir():
            return
        for path in filter(is_data_file, walk(folder, lambda _: None)):
            with suppress(InputError):  # Labels, policies and the like are there too.
                yield from self.read([path])

    def _in_runs(self, wanted: dict[str, str | None]) -> Iterator[Transcript]:
        for run in stored_runs(self.workspace.runs_folder):
            items = (item for item in run if item.id in wanted)
            yield from run.transcripts(items, if_damaged="skip")
