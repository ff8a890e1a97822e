"""Joining labels to the transcripts that they are about."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.rating import OVERALL, RULING, Rating
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.ratings.truth import latest_ratings, true_labels
from sixfold.trust.standing import can_certify
from sixfold.workspace.records import Record, short_hash

REVIEW = "review"
"""The `round` of a label that was given with the judge's findings in view."""

_LISTED = 3
_log = logging.getLogger(__name__)


class LabelledItem(Struct, frozen=True):
    """A transcript, the label that stands on one dimension, and every row behind that label."""

    transcript: Transcript
    label: Rating
    rows: list[Rating]

    @property
    def passes(self) -> bool:
        return self.label.label == "pass"

    @property
    def source(self) -> str:
        return self.label.source or "unknown"

    @property
    def task(self) -> TaskId:
        return self.transcript.task_id

    @property
    def marks(self) -> set[str]:
        return task_marks(self.task, self.transcript.content_hash)

    def is_among(self, marks: Set[str]) -> bool:
        return is_marked(self.task, self.transcript.content_hash, marks)

    @property
    def content(self) -> str:
        """The transcript's content, as a record refers to it."""
        return short_hash(self.transcript.content_hash)


def task_marks(task: TaskId, content_hash: str) -> set[str]:
    """What a record keeps to know this task again.

    A task in a data set is known by its content too, or renaming the set would make it new.
    """
    name, dataset = task
    return {short_hash(dataset, name), short_hash(content_hash)} if dataset else {short_hash(name)}


def is_marked(task: TaskId, content_hash: str, marks: Set[str]) -> bool:
    """A task that was marked without its data set may be that of any."""
    own = (*task_marks(task, content_hash), short_hash(task.name), short_hash(content_hash))
    return not marks.isdisjoint(own)


def match_ratings(ratings: Sequence[Rating], transcripts: Mapping[str, Transcript]) -> list[Rating]:
    """The rows that are about these transcripts, by id, as they are now. Others are warned of."""
    matched, absent, edited = [], [], []
    for rating in ratings:
        if (transcript := transcripts.get(rating.item)) is None:
            absent.append(rating.item)
        elif len({rating.dataset, transcript.dataset} - {None}) > 1:
            continue  # It is about the item of that id in another data set.
        elif rating.content_hash not in (None, transcript.content_hash):
            edited.append(rating)
        else:
            matched.append(rating)
    relabelled = {(rating.item, rating.dimension) for rating in matched}
    warn_of_items(absent, "the labels name them, but they are not among the transcripts")
    warn_of_items(
        (rating.item for rating in edited if (rating.item, rating.dimension) not in relabelled),
        "their labels no longer match, as the transcript, its policy or its reference was "
        "edited after labelling. Label them again",
    )
    return matched


def label_items(
    ratings: Sequence[Rating], transcripts: Mapping[str, Transcript]
) -> dict[str, list[LabelledItem]]:
    """Each dimension's labelled items, from the rows that `match_ratings` kept."""
    rows: defaultdict[tuple[str | None, str], list[Rating]] = defaultdict(list)
    for rating in ratings:
        rows[rating.dimension, rating.item].append(rating)
    labelled: defaultdict[str, list[LabelledItem]] = defaultdict(list)
    for label in true_labels(ratings):
        own = rows.pop((label.dimension, label.item))
        labelled[label.dimension or OVERALL].append(
            LabelledItem(transcripts[label.item], label, own)
        )
    for dimension, items in labelled.items():
        if can_certify([items[0].source]):
            unsourced = (
                item
                for (name, item), own in rows.items()
                if name == dimension and any(row.source is None for row in own)
            )
            warn_of_items(unsourced, f"their {dimension} labels have no `source`; see --source")
    return dict(labelled)


def label_key(rating: Rating, table: str) -> str:
    """How a record remembers that it has seen this label. Ids mean something within one table."""
    return short_hash(rating.content_hash or table, rating.item, rating.label)


class SeenLabel(NamedTuple):
    """An entry of a record's `labelled`. Each part is a hash."""

    key: str
    content: str
    dataset: str = ""

    @classmethod
    def of(cls, item: LabelledItem, table: str) -> Self:
        dataset = item.task.dataset
        return cls(
            label_key(item.label, table), item.content, short_hash(dataset) if dataset else ""
        )


def seen_labels(*records: Record) -> list[SeenLabel]:
    return [SeenLabel(*entry.split(":")[:3]) for record in records for entry in record.labelled]


def remember(record: Record, items: Iterable[LabelledItem], table: str) -> Record:
    """The record, with these labels among those that it has seen."""
    new = [SeenLabel.of(item, table) for item in items]
    replaced = {(one.key, dataset) for one in new for dataset in (one.dataset, "")}
    old = (one for one in seen_labels(record) if (one.key, one.dataset) not in replaced)
    entries = {":".join(filter(None, one)) for one in (*old, *new)}
    return replace(record, labelled=tuple(sorted(entries)))


def without_edited(
    items: Iterable[LabelledItem], seen: Iterable[SeenLabel], table: str
) -> list[LabelledItem]:
    """Leave out labels with no `content_hash` whose item was another at an earlier calibration."""
    by_key: defaultdict[str, list[SeenLabel]] = defaultdict(list)
    for one in seen:
        by_key[one.key].append(one)
    kept, edited = [], []
    for item in items:
        now = SeenLabel.of(item, table)
        before = {
            one.content for one in by_key[now.key] if len({one.dataset, now.dataset} - {""}) < 2
        }
        if before and now.content not in before:
            edited.append(item.transcript.id)
        else:
            kept.append(item)
    warn_of_items(
        edited,
        "their labels no longer match, as the transcript, its policy or its reference was edited "
        "since the last calibration. If the labels still hold, pass --keep-edited",
    )
    return kept


def raters_alpha(items: Sequence[LabelledItem]) -> float | None:
    """Krippendorff's alpha among those who labelled the same items, before any ruling."""
    from sixfold.stats.reliability import krippendorff_alpha

    votes = [
        (number, row.label == "pass")
        for number, item in enumerate(items)
        if len(item.rows) > 1
        for row in latest_ratings(r for r in item.rows if r.round not in (RULING, REVIEW))
        if row.label in ("pass", "fail") and row.source == item.label.source
    ]
    if max(Counter(number for number, _ in votes).values(), default=0) < 2:
        return None
    return krippendorff_alpha([number for number, _ in votes], [vote for _, vote in votes])


def warn_of_items(ids: Iterable[str], why: str) -> None:
    if distinct := list(dict.fromkeys(ids)):
        some = ", ".join(repr(name[:60]) for name in distinct[:_LISTED])
        more = ", ..." if len(distinct) > _LISTED else ""
        _log.warning("Left out %s of the items (%s%s): %s.", f"{len(distinct):,}", some, more, why)
