"""Counting tries at certification, since enough of them would certify any judge by luck."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.judging.judge import Judge
from sixfold.stats.sample import Sample
from sixfold.trust.labels import LabelledItem, SeenLabel, seen_labels
from sixfold.trust.upgrade import fingerprints_before_upgrade
from sixfold.workspace.records import Event, Record, short_hash


class Numbering(Struct, frozen=True):
    """Which attempt it is, to test one judge, at one cache epoch, on one set of labels."""

    number: int = 1
    labels: str = ""
    """Stands for the judge and all that it is tested on."""
    earlier: Event | None = None
    """Set if this very attempt has been made before."""
    is_after_upgrade: bool = False
    """It takes the number of the last one, since only sixfold has changed."""


def number_attempt(
    record: Record, judge: Judge, items: Sequence[LabelledItem], sample: Sample, table: str
) -> Numbering:
    """A calibration on these items is one attempt more than any of their tasks has seen.

    Args:
        record: The judge's.
        judge: Who is tested.
        items: The certifying labels.
        sample: Their counts. Only those of the labels matter, not of the verdicts.
        table: The name of the labels' file.
    """
    labels = digest(
        sorted(
            digest(judge.key(item.transcript), item.passes, item.label.stratum, item.label.share)
            for item in items
        )
    )
    for event in record.history:
        if event.labels == labels and event.attempt and event.served == record.served:
            return Numbering(event.attempt, labels, event)
    used = {number: set(marks) for number, marks in record.attempted.items()}
    spent = max((n for n in used if any(item.is_among(used[n]) for item in items)), default=0)
    last = _attempt_before_upgrade(record, judge)
    if last and last.attempt == spent and _has_labels_of(last, record, items, sample, table):
        # A rule's exact check is the user's edit, though labels and fingerprint are blind to it.
        rules = (rule for item in items for rule in item.transcript.rules)
        if "rules" not in judge.rubric.sees or not any(rule.check for rule in rules):
            return Numbering(spent, labels, is_after_upgrade=True)
    return Numbering(spent if _is_unspent(record, spent) else spent + 1, labels)


def _is_unspent(record: Record, number: int) -> bool:
    """Luck had no chance on labels too few to pass, so the same judge may have the number again.

    An edited judge may not, as choosing among edits by such labels flatters all the same.
    """
    events = [event for event in record.history if event.attempt == number]
    version = (record.fingerprint, record.served, record.epoch)
    return bool(events) and all(
        event.is_short and (event.fingerprint, event.served, event.epoch) == version
        for event in events
    )


def with_tasks_spent(record: Record, number: int, items: Sequence[LabelledItem]) -> Record:
    """The record, once this attempt has been made on these items."""
    last = {mark: earlier for earlier, marks in record.attempted.items() for mark in marks}
    last |= {mark: number for item in items for mark in item.marks}
    by_number: defaultdict[int, list[str]] = defaultdict(list)
    for mark, latest in sorted(last.items()):
        by_number[latest].append(mark)
    return replace(record, attempted={n: tuple(by_number[n]) for n in sorted(by_number)})


def _attempt_before_upgrade(record: Record, judge: Judge) -> Event | None:
    """The last attempt, if it was of this judge under the last release and no alarm came after."""
    for event in reversed(record.history):
        if event.attempt:
            is_same_model = (event.served, event.epoch) == (record.served, record.epoch)
            is_upgraded = event.fingerprint in fingerprints_before_upgrade(judge)
            return event if is_same_model and is_upgraded else None
        if (event.command, event.result) == ("recheck", "fail"):
            return None
    return None


def _has_labels_of(
    attempt: Event, record: Record, items: Sequence[LabelledItem], sample: Sample, table: str
) -> bool:
    """Whether no label has been added, changed, left out or weighted otherwise since an attempt."""
    seen = {(one.key, one.content) for one in seen_labels(record)}
    tasks = set(record.attempted[attempt.attempt or 0])
    if not attempt.sample or not all(
        SeenLabel.of(item, table)[:2] in seen and short_hash(item.task.name) in tasks
        for item in items
    ):
        return False
    before, now = _label_counts(attempt.sample), _label_counts(sample)
    # A release may find that a dimension applies to more items, so the counts may have grown.
    return len(before) == len(now) and all(
        abs(new[0] - old[0]) < 1e-5 and new[1] >= old[1] and new[2] >= old[2]
        for old, new in zip(before, now, strict=True)
    )


def _label_counts(sample: Sample) -> list[tuple[float, float, float]]:
    """Each stratum's share, failures and passes."""
    strata = [(one.share, one.table) for one in sample.strata] or [(1.0, sample.table)]
    return [(share, table.fails, table.passes) for share, table in strata]
