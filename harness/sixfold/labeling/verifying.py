"""A proof at work: what each rater reads next, and the rows that their answers become."""

import time
from collections.abc import Mapping, Sequence

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL, WITHDRAWN, Source
from sixfold.core.run import Item
from sixfold.labeling.label_file import LabelFile, latest_answers
from sixfold.labeling.reading import AnsweredError, RaterMark, Reading, last_marks, whole_answer
from sixfold.proof.answers import breaches
from sixfold.proof.draw import Draw
from sixfold.proof.prover import Prover
from sixfold.proof.result import Claim, Proof
from sixfold.trust.label_sources import default_labels
from sixfold.trust.labels import REVIEW
from sixfold.trust.reading_time import shared_characters
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_HOLD_SECONDS = 20 * 60
_MOST_AHEAD = 8
"""Answers count only up to the first gap, so raters stay close behind it."""


class VerifySession:
    """All that it knows of progress is in the table of labels, so nothing is lost."""

    def __init__(
        self, workspace: Workspace, runs: Sequence[Run], draw: Draw, claim: Claim, *, keep: bool
    ) -> None:
        self.label_file = LabelFile(workspace, default_labels(workspace))
        self._run, ids = runs[0], [run.id for run in runs]
        with self.label_file.locked() as rows:
            guide = draw.stored_guide(workspace) or draw.new_guide(rows)
            if keep:
                draw.keep_guide(workspace, guide, ids)
        self._prover = Prover(draw, guide, claim, ids)
        self._prover.shared_characters = min(map(shared_characters, runs))
        self._items = {self._key(item): item for unit in self._prover.readable for item in unit}
        self._held: dict[str, tuple[str, float]] = {}

    def state(self, *, with_outlook: bool = False) -> Proof:
        """Its `mistakes`, `agreed` and `outlook` tell of verdicts, which raters must not see."""
        return self._now().proof(with_outlook=with_outlook)

    def next(self, rater: str) -> Reading | None:
        """What the rater should read; nothing once it is over. Raters get different items."""
        prover, now = self._now(), time.monotonic()
        if prover.is_over:
            return None
        waiting = [self._key(item) for item in prover.unanswered(_MOST_AHEAD)]
        key, _ = self._held.pop(rater, ("", now))
        if key not in waiting:
            taken = {key for key, since in self._held.values() if now - since < _HOLD_SECONDS}
            key = next((key for key in waiting if key not in taken), waiting[0])
        self._held[rater] = key, now
        return self._reading(key)

    def is_over(self) -> bool:
        return self._now().is_over

    def answered(self) -> int:
        """How many transcripts were answered for this proof, counted or still behind a gap."""
        with self.label_file.locked() as rows:
            own = latest_answers(row for row in rows if row.round == self._prover.guide.round)
        return len({row.content_hash for row in own})

    def reading(self, rater: str, key: str) -> Reading:
        """Raises `AnsweredError` if the rater has answered it."""
        reading = self._reading(key)
        own = self._labels_of(rater, self._items[key])
        if OVERALL in own or own.keys() >= set(reading.dimensions):
            raise AnsweredError
        return reading

    def answer(
        self, rater: str, key: str, marks: Mapping[str, RaterMark], source: Source = "human"
    ) -> None:
        """Store the answer to one reading.

        Args:
            rater: Who read it.
            key: The reading's.
            marks: By dimension. The rest pass, so none means "all fine". An answer that names no
                dimension is given as `overall`.
            source: Whether the rater is a person or a program.

        Raises:
            InputError: That was not asked, or the rater has already answered it.
        """
        with self.label_file.locked():
            asked, item = self.reading(rater, key).dimensions, self._items[key]
            whole = whole_answer(marks, (OVERALL,) if OVERALL in marks else asked)
            # To repeat a label from a round that certifies would take its place there.
            own = self._labels_of(rater, item)
            new = {name: mark for name, mark in whole.items() if own.get(name) != mark.label}
            self._write(rater, item, new, source)

    def earlier(self, rater: str, key: str) -> dict[str, RaterMark]:
        """What the rater said of this item before an undo, or in another round."""
        wanted = (rater, self._item(key).content_hash)
        with self.label_file.locked() as rows:
            return last_marks(
                r for r in rows if (r.rater, r.content_hash) == wanted and r.round != REVIEW
            )

    def undo(self, rater: str) -> Reading | None:
        """Withdraw the rater's last answer. The same transcript is then theirs to read again."""
        with self.label_file.locked() as rows:
            name = self._prover.guide.round
            own = latest_answers(row for row in rows if row.round == name and row.rater == rater)
            keys = {item.content_hash: key for key, item in self._items.items()}
            if not own or (key := keys.get(own[-1].content_hash or "")) is None:
                return None
            last = own[-1]
            same = (row for row in own if row.content_hash == last.content_hash)
            taken = {row.dimension or "": RaterMark(WITHDRAWN) for row in same}
            self._write(rater, self._items[key], taken, last.source or "human")
        self._held[rater] = key, time.monotonic()
        return self._reading(key)

    def _reading(self, key: str) -> Reading:
        item = self._item(key)
        (transcript,) = self._run.transcripts([item])
        asked = self._prover.draw.asked(item)
        return Reading(key, transcript, asked, breaches(item, asked))

    def _labels_of(self, rater: str, item: Item) -> dict[str | None, str]:
        votes = self._now().answers.votes(item)
        return {row.dimension: row.label for row in votes if row.rater == rater}

    def _now(self) -> Prover:
        with self.label_file.locked() as rows:
            self._prover.update(rows)
        return self._prover

    def _key(self, item: Item) -> str:
        """What raters know an item by, since its id may name its author."""
        return f"k{digest(self._prover.guide.round, item.content_hash)[:12]}"

    def _item(self, key: str) -> Item:
        if key not in self._items:
            raise InputError("That transcript is not in this sample. Reload the page.")
        return self._items[key]

    def _write(
        self, rater: str, item: Item, marks: Mapping[str, RaterMark], source: Source
    ) -> None:
        common = {
            "item": item.id,
            "task": item.task,
            "rater": rater,
            "source": source,
            "round": self._prover.guide.round,
            "content_hash": item.content_hash,
        }
        self.label_file.add([{**common, "dimension": d, **m.cells()} for d, m in marks.items()])
