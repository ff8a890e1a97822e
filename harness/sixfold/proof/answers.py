"""What people have said of each transcript, in any round that hid the verdicts."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from sixfold.core.rating import OVERALL, UNCLEAR, Rating
from sixfold.core.run import Item
from sixfold.proof.draw import Draw, scope_of
from sixfold.ratings.truth import latest_ratings, settled_labels
from sixfold.trust.labels import REVIEW
from sixfold.trust.standing import can_certify

_UNSEEN = ("partly_read", "missing_data", "check_error")
"""With these causes, a reader lacks what the judge lacked."""


def breaches(item: Item, dimensions: Sequence[str]) -> dict[str, list[str]]:
    """By dimension, what exact checks found. These are facts, and no judge's opinion."""
    found = {
        name: [
            finding.note or finding.criterion
            for finding in item.verdicts[name].findings
            if finding.exact and finding.severity == "block"
        ]
        for name in dimensions
    }
    return {name: notes for name, notes in found.items() if notes}


class Answers:
    """Labels by content, so that they outlast another grading and another id."""

    def __init__(self, draw: Draw) -> None:
        self._draw, self._scope = draw, scope_of(draw.dimensions)
        self._seen: Sequence[Rating] = ()
        self._rows: defaultdict[str, list[Rating]] = defaultdict(list)
        self._labels: dict[str, dict[str, Rating]] = {}

    def update(self, rows: Sequence[Rating]) -> set[str]:
        """Take the whole table as it is now, and return the contents whose labels may differ."""
        known, changed = len(self._seen), set[str]()
        if known and (len(rows) < known or rows[known - 1] is not self._seen[-1]):
            changed.update(self._rows)
            self._rows, self._labels, known = defaultdict(list), {}, 0
        for row in rows[known:]:
            if row.content_hash and self._counts(row):
                self._rows[row.content_hash].append(replace(row, item=row.content_hash))
                self._labels.pop(row.content_hash, None)
                changed.add(row.content_hash)
        self._seen = list(rows)
        return changed

    def votes(self, item: Item) -> list[Rating]:
        """Each rater's last word on each dimension."""
        return latest_ratings(self._rows.get(item.content_hash, ()))

    def labels(self, item: Item) -> dict[str, Rating]:
        """By dimension, the label that stands. It is `unclear` if nobody could say."""
        if (labels := self._labels.get(item.content_hash)) is None:
            votes = self.votes(item)
            rows = [*(replace(vote, label=UNCLEAR) for vote in votes), *settled_labels(votes)]
            wanted = (*self._draw.asked(item), OVERALL)
            labels = {row.dimension: row for row in rows if row.dimension in wanted}
            self._labels[item.content_hash] = labels
        return labels

    def of(self, item: Item) -> str | None:
        """`pass`, `fail` or `unclear`; or nothing, while the item still has to be read."""
        labels = self.labels(item)
        said = {row.label for row in labels.values()}
        if OVERALL not in labels and len(labels) < len(self._draw.asked(item)):
            return "fail" if "fail" in said else None
        names = self._draw.dimensions
        if "fail" in said or breaches(item, names):  # A reader can overlook what code measured.
            return "fail"
        is_seen = all(item.verdicts[name].cause not in _UNSEEN for name in names)
        return "pass" if said == {"pass"} and is_seen else UNCLEAR

    def _counts(self, row: Rating) -> bool:
        if row.round == REVIEW or not can_certify([row.source or "unknown"]):
            return False
        # "All fine" speaks only for the dimensions that were in question.
        return row.dimension != OVERALL or (row.round or "").startswith(self._scope)
