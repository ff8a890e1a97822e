"""Keeping the labels that a judge is tuned on apart, by task, from those that certify it."""

from collections.abc import Iterable, Iterator, Sequence, Set

from msgspec import Struct

from sixfold.core.hashing import digest
from sixfold.core.rating import VERIFY, Rating
from sixfold.core.task import TaskId
from sixfold.judging.rubric import Example
from sixfold.trust.labels import REVIEW, LabelledItem

DEVELOPMENT_SHARE = 0.3

_DEVELOPMENT = frozenset(("dev", "development", "train", "training", "tune", "val", "validation"))
_CERTIFYING = frozenset(("test", "cert", "certify", "certifying", "holdout", "heldout"))


class Split(Struct, frozen=True):
    """One dimension's labelled items."""

    certifying: list[LabelledItem]
    development: list[LabelledItem]
    inspected: set[str]
    """Development tasks that can never certify, whatever the share, as a record refers to them."""
    movable: list[LabelledItem]
    """The development labels that would certify if the share were 0."""

    @property
    def items(self) -> list[LabelledItem]:
        return self.certifying + self.development

    def without_share(self) -> "Split":
        """As it would be if the share were 0."""
        moved = {item.task for item in self.movable}
        kept = [item for item in self.development if item.task not in moved]
        return Split(self.certifying + self.movable, kept, self.inspected, [])


def is_development(task: str, share: float = DEVELOPMENT_SHARE) -> bool:
    """Whether a task falls in the development split. A larger share keeps a smaller one's tasks.

    It goes by the task's name alone, so that naming a data set moves no task across the split.
    """
    number = int(digest("split", task), 16)
    return number % 10 * 10 + number // 10 % 10 < round(share * 100)


def split_labels(
    items: Sequence[LabelledItem], share: float, seen: Set[str], examples: Iterable[Example]
) -> Split:
    """Divide the items. All trials of a task go together, and so do copies of a transcript.

    Args:
        items: One dimension's labelled items.
        share: The share of tasks for development, among those that no `split` tag places.
        seen: The tasks that records list as inspected.
        examples: The rubric's, which the judge is shown with their answers.
    """
    taught = {name for example in examples for name in (example.task, example.content_hash)}
    inspected = _with_copies(
        items,
        {
            item.task
            for item in items
            if item.is_among(seen)
            or not taught.isdisjoint((item.task.name, item.transcript.content_hash))
            or any(map(was_shown_verdict, item.rows))
        },
    )
    tagged = [(item.task, side) for item in items for side in _declared_sides(item)]
    held_out = {task for task, side in tagged if side in _CERTIFYING}
    chosen = {item.task for item in items if is_development(item.task.name, share)} - held_out
    fixed = _with_copies(items, {task for task, side in tagged if side in _DEVELOPMENT}) | inspected
    development = _with_copies(items, chosen) | fixed
    return Split(
        [item for item in items if item.task not in development],
        [item for item in items if item.task in development],
        {mark for item in items if item.task in inspected for mark in item.marks},
        [item for item in items if item.task in development and item.task not in fixed],
    )


def was_shown_verdict(row: Rating) -> bool:
    """`verify` lists the judge's mistakes, and stops by what the labels say."""
    return row.round == REVIEW or (row.round or "").startswith(VERIFY)


def _with_copies(items: Sequence[LabelledItem], tasks: set[TaskId]) -> set[TaskId]:
    contents = {item.transcript.content_hash for item in items if item.task in tasks}
    return {item.task for item in items if item.transcript.content_hash in contents}


def _declared_sides(item: LabelledItem) -> Iterator[str]:
    """What a `split` tag, field or column says of the item."""
    transcript = item.transcript
    for columns in (transcript.tags, transcript.fields, *(row.tags or {} for row in item.rows)):
        for name, value in columns.items():
            if name.strip().casefold() == "split":
                yield "".join(filter(str.isalpha, str(value).casefold()))
