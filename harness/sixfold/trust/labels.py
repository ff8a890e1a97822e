"""Joining labels to the transcripts that they are about."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating, Source
from sixfold.core.transcript import Transcript
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.readers.labels import cell_text, parse_label
from sixfold.trust.standing import can_certify
from sixfold.workspace.records import short_hash

_LISTED = 3
_log = logging.getLogger(__name__)


class Labelled(Struct, frozen=True):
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
    def task(self) -> str:
        return self.transcript.task or self.transcript.id

    @property
    def content(self) -> str:
        """The transcript's content, as a record refers to it."""
        return short_hash(self.transcript.content_hash)


def with_dimensions(ratings: Iterable[Rating], dimensions: Sequence[str]) -> list[Rating]:
    """The ratings of single items, each with its dimension.

    Raises:
        InputError: A rating names no dimension, and there are several that it could be about.
    """
    single = [r for r in ratings if r.first is None and r.variant in (None, "original")]
    if len(dimensions) > 1 and any(rating.dimension is None for rating in single):
        raise InputError(
            "Some labels do not say which dimension they are about. Pass --dimension with one of "
            f"{', '.join(dimensions)}; or, in a table, add a `dimension` column."
        )
    return [r if r.dimension else replace(r, dimension=dimensions[0]) for r in single]


def match_ratings(ratings: Sequence[Rating], transcripts: Mapping[str, Transcript]) -> list[Rating]:
    """The rows that are about these transcripts, by id, as they are now. Others are warned of."""
    matched, absent, edited = [], [], []
    for rating in ratings:
        if (transcript := transcripts.get(rating.item)) is None:
            absent.append(rating.item)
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
) -> dict[str, list[Labelled]]:
    """Each dimension's labelled items, from the rows that `match_ratings` kept.

    Where people or a program labelled a dimension, the labels of models are left out of it.
    """
    by_dimension: defaultdict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_dimension[rating.dimension or OVERALL].append(rating)
    labelled = {}
    for dimension, rows in by_dimension.items():
        best = min(map(_distrust, rows))
        by_item: defaultdict[str, list[Rating]] = defaultdict(list)
        for row in rows:
            by_item[row.item].append(row)
        labelled[dimension] = [
            Labelled(transcripts[label.item], label, by_item[label.item])
            for label in settled_labels(row for row in rows if _distrust(row) == best)
        ]
        if best == 0:
            unsourced = (item for item, own in by_item.items() if min(map(_distrust, own)) == 1)
            warn_of_items(unsourced, f"their {dimension} labels have no `source`; see --source")
    return {dimension: items for dimension, items in labelled.items() if items}


def field_rating(
    transcript: Transcript,
    path: str,
    *,
    source: Source | None = None,
    pass_at: float | None = None,
    fail_at: float | None = None,
) -> Rating | None:
    """The label that a transcript carries in a field or tag, such as a benchmark's reward."""
    value = transcript.field(path)
    parsed = parse_label(cell_text(transcript.tags.get(path) if value is None else value))
    if parsed is None:
        return None
    label, score = parsed
    if score is not None and pass_at is not None:
        label = "pass" if score >= pass_at else "fail"
    elif score is not None and fail_at is not None:
        label = "fail" if score >= fail_at else "pass"
    elif score in (0, 1):
        label = "pass" if score else "fail"
    elif label not in ("pass", "fail", "undecided"):
        raise InputError(
            f"{transcript.source or transcript.id}: `{path}` is {label[:60]!r}, which is neither "
            "pass nor fail. For scores, give --pass-at N or --fail-at N."
        )
    return Rating(
        transcript.id, path, label, source=source or "program", content_hash=transcript.content_hash
    )


def label_key(rating: Rating, table: str) -> str:
    """How a record remembers that it has seen this label. Ids mean something within one table."""
    return short_hash(rating.content_hash or table, rating.item, rating.label)


def remembered(entries: Iterable[str]) -> dict[str, str]:
    """A record's `labelled`, as each label's key to its item's content."""
    return {key: content for key, _, content in (entry.partition(":") for entry in entries)}


def remember(entries: Iterable[str], items: Iterable[Labelled], table: str) -> tuple[str, ...]:
    """A record's `labelled`, with these labels too."""
    known = remembered(entries) | {label_key(item.label, table): item.content for item in items}
    return tuple(sorted(f"{key}:{content}" for key, content in known.items()))


def without_edited(items: Iterable[Labelled], seen: Collection[str], table: str) -> list[Labelled]:
    """Leave out labels with no `content_hash` whose item was another at an earlier calibration."""
    known, kept, edited = remembered(seen), [], []
    for item in items:
        key = label_key(item.label, table)
        if key not in known or f"{key}:{item.content}" in seen:
            kept.append(item)
        else:
            edited.append(item.transcript.id)
    warn_of_items(
        edited,
        "their labels no longer match, as the transcript, its policy or its reference was edited "
        "since the last calibration. If the labels still hold, pass --keep-edited",
    )
    return kept


def raters_alpha(items: Sequence[Labelled]) -> float | None:
    """Krippendorff's alpha among those who labelled the same items, before any ruling."""
    from sixfold.stats.reliability import krippendorff_alpha

    votes = [
        (number, row.label == "pass")
        for number, item in enumerate(items)
        if len(item.rows) > 1
        for row in latest_ratings(r for r in item.rows if r.round not in ("ruling", "review"))
        if row.label in ("pass", "fail") and _distrust(row) == _distrust(item.label)
    ]
    if max(Counter(number for number, _ in votes).values(), default=0) < 2:
        return None
    return krippendorff_alpha([number for number, _ in votes], [vote for _, vote in votes])


def warn_of_items(ids: Iterable[str], why: str) -> None:
    if distinct := list(dict.fromkeys(ids)):
        some = ", ".join(repr(name[:60]) for name in distinct[:_LISTED])
        more = ", ..." if len(distinct) > _LISTED else ""
        _log.warning("Left out %s of the items (%s%s): %s.", f"{len(distinct):,}", some, more, why)


def _distrust(rating: Rating) -> int:
    return 1 if rating.source is None else 0 if can_certify([rating.source]) else 2
