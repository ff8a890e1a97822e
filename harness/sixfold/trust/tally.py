"""What a judge has agreed on so far, and whether that shows it to be better than chance.

It takes no call and no attempt: the labels are held against verdicts that are already stored.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.rating import OVERALL, Rating
from sixfold.core.run import Item, JudgeInfo, judge_changes
from sixfold.core.task import TaskId
from sixfold.core.verdict import Status
from sixfold.ratings import load
from sixfold.ratings.items import unaltered
from sixfold.ratings.truth import true_labels
from sixfold.stats.proportions import TAIL, fisher_greater
from sixfold.stats.sample import Confusion, Pair, Sample
from sixfold.trust.label_sources import default_labels
from sixfold.trust.labels import REVIEW
from sixfold.trust.standing import can_certify, is_record_current
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

ALARM_LABELS = 30
"""About how many labels it takes to show that a fair judge is better than chance."""

_FEWEST_FAILURES = 5
_ENOUGH_TO_BE_RARE = 20
_log = logging.getLogger(__name__)

Judges = Mapping[str, Sequence[JudgeInfo]]
"""By dimension."""


class Tally(Struct, frozen=True, kw_only=True):
    """A judge's verdicts beside people's labels. An undecided verdict counts as wrong."""

    labels: int = 0
    agreed: int = 0
    fails: int = 0
    """How many of the labels are failures."""
    is_better_than_chance: bool = False
    sees: float = 0.0
    """The share of a true drop that shows in its verdicts: the sum of its recalls, less one."""

    @property
    def lacks_failures(self) -> bool:
        return self.fails < _FEWEST_FAILURES

    @property
    def is_rarely_failed(self) -> bool:
        """People have read enough to show that more of the same would not test the judge."""
        return self.labels >= _ENOUGH_TO_BE_RARE and self.lacks_failures


def tally_of(sample: Sample, fail_share: float | None = None) -> Tally:
    """Fisher's test holds whether the items were drawn at random, by label or by verdict.

    Args:
        sample: The verdicts against the labels.
        fail_share: The share of all items that the judge fails. Recalls are off where the labels
            were drawn by verdict, so they are also taken at this share, and the worse counts.
    """
    table = sample.table
    a, b, c, d = (cell / sample.clustering.larger for cell in table.cells)
    sees = _sees(a, b, c, d)
    if fail_share is not None and a + c and b + d:
        n = a + b + c + d
        failed, passed = fail_share * n / (a + c), (1 - fail_share) * n / (b + d)
        sees = min(sees, _sees(a * failed, b * passed, c * failed, d * passed))
    return Tally(
        labels=round(table.n),
        agreed=round(table.both_fail + table.both_pass),
        fails=round(table.fails),
        is_better_than_chance=sees > 0 and fisher_greater(a, a + b, c, c + d) <= TAIL,
        sees=max(sees, 0.0),
    )


def _sees(both_fail: float, missed: float, false_alarms: float, both_pass: float) -> float:
    # Half a label is added to each cell, since few labels make a lucky judge look flawless.
    fail_recall = (both_fail + 0.5) / (both_fail + missed + 1)
    return fail_recall + (both_pass + 0.5) / (both_pass + false_alarms + 1) - 1


class Tallies:
    """The workspace's labels, and the stored verdicts on the same items."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        rows = _label_rows(workspace)
        self._reviewed = {(row.item, row.dimension) for row in rows if row.round == REVIEW}
        self._rows: defaultdict[str, list[Rating]] = defaultdict(list)
        for row in rows:
            self._rows[row.item].append(row)
        runs = list(stored_runs(workspace.runs_folder)) if rows else []
        # Oldest first: a label with no content hash is about the first item that had its id.
        self._runs = [(run, list(run.named(self._rows))) for run in reversed(runs)]

    def of(self, judges: Judges) -> Tally:
        """For one dimension's judges; or, given several dimensions, for their conjunction."""
        dimension = next(iter(judges)) if len(judges) == 1 else OVERALL
        taught = self._taught(judges)
        pairs: dict[TaskId, Pair] = {}
        seen: set[str] = set()
        share = None
        for run, item, passes in self._labelled(judges, dimension):
            status = _status(item, dimension)
            is_used = item.task_id in pairs or item.content_hash in seen
            if status is None or is_used or taught & {item.task, item.content_hash}:
                continue
            seen.add(item.content_hash)
            pairs[item.task_id] = Pair(passes, None if status == "undecided" else status == "pass")
            counts = run.dimensions.get(dimension, run.overall)
            share = 1 - counts.passed / counts.applicable
        found = tally_of(Sample(Confusion.of(pairs.values())), share)
        return best_of(found, self._recorded(judges.get(dimension, ())))

    def _labelled(self, judges: Judges, dimension: str) -> Iterator[tuple[Run, Item, bool]]:
        for run, items in self._runs:
            is_whole = set(run.dimensions) == set(judges)
            if not (is_whole or (dimension != OVERALL and dimension in run.dimensions)) or any(
                judge_changes(run.dimensions[name].judges, own) for name, own in judges.items()
            ):
                continue
            # Where a run has one dimension, a label on the whole item is a label on that.
            names = [dimension, *([OVERALL, None] if is_whole else [])]
            for item in items:
                labels = {label.dimension: label for label in true_labels(self._about(item))}
                label = next((labels[name] for name in names if name in labels), None)
                is_blind = label and (item.id, label.dimension) not in self._reviewed
                if label and is_blind and label.label in ("pass", "fail"):
                    yield run, item, label.label == "pass"

    def _about(self, item: Item) -> Iterator[Rating]:
        for row in self._rows[item.id]:
            is_of_data_set = len({row.dataset, item.dataset} - {None}) < 2
            if is_of_data_set and row.content_hash in (None, item.content_hash):
                yield row

    def _taught(self, judges: Judges) -> set[str | None]:
        """The tasks and contents that a judge is shown with their answers."""
        rubrics = self._workspace.rubrics
        examples = (one for name in judges if name in rubrics for one in rubrics[name].examples)
        return {mark for one in examples for mark in (one.task, one.content_hash)}

    def _recorded(self, judges: Sequence[JudgeInfo]) -> Tally:
        """What `calibrate` found, if that still speaks for the judge."""
        if len(judges) != 1:
            return Tally()
        (judge,) = judges
        record = self._workspace.records.load(judge.name, judge.dimension)
        if not (record and record.agreement and can_certify(record.agreement.sources)):
            return Tally()
        if not is_record_current(self._workspace, judge, record):
            return Tally()
        sample = record.agreement.sample
        failed = sum(
            one.share * (one.table.both_fail + one.table.false_alarms) / one.table.n
            for one in sample.strata
            if one.table.n
        )
        return tally_of(sample, failed or None)


def best_of(*tallies: Tally) -> Tally:
    """The one on the most labels, whatever it shows. Among equals, the first."""
    return max(tallies, key=lambda tally: tally.labels)


def _status(item: Item, dimension: str) -> Status | None:
    """`None` where the item says nothing about the judge."""
    verdicts = item.verdicts.values() if dimension == OVERALL else [item.verdicts[dimension]]
    status = item.status if dimension == OVERALL else item.verdicts[dimension].status
    is_outage = status == "undecided" and any(v.cause == "provider_error" for v in verdicts)
    return None if is_outage or status == "not_applicable" else status


def _label_rows(workspace: Workspace) -> list[Rating]:
    if not (path := default_labels(workspace)).exists():
        return []
    try:
        rows = [row for row in unaltered(load(workspace, path).rows) if row.first is None]
    except InputError as error:
        _log.warning("No label was counted. %s", error)
        return []
    if unsourced := sum(row.source is None for row in rows):
        _log.warning(
            "%s: %d labels were not counted, as their `source` does not say `human` or `program`.",
            *(path, unsourced),
        )
    return [row for row in rows if can_certify([row.source or ""])]
