"""A proof at work: what each rater reads next, and the rows that their answers become."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sixfold.core.errors import InputError
from sixfold.core.hashing import digest
from sixfold.core.rating import OVERALL, WITHDRAWN, Source
from sixfold.core.run import Item
from sixfold.core.transcript import Transcript
from sixfold.labeling.label_file import ANSWERS, LabelFile, latest_answers, note_cell
from sixfold.proof.draw import Draw
from sixfold.proof.lookup import breaches
from sixfold.proof.prover import Prover
from sixfold.proof.result import Claim, Proof
from sixfold.trust.label_sources import DEFAULT_LABELS
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace

_HOLD_SECONDS = 20 * 60
_MOST_AHEAD = 8
"""Answers count only up to the first gap, so raters stay close behind it."""


class Reading(NamedTuple):
    """All that a rater may be shown. The transcript's id and author are not for the page."""

    key: str
    transcript: Transcript
    dimensions: Sequence[str]
    breaches: dict[str, list[str]]
    """By dimension, what exact checks measured."""


class VerifySession:
    """All that it knows of progress is in the table of labels, so nothing is lost."""

    def __init__(
        self, workspace: Workspace, runs: Sequence[Run], draw: Draw, claim: Claim, *, keep: bool
    ) -> None:
        self.label_file = LabelFile(workspace, workspace.datasets_folder / DEFAULT_LABELS)
        self._run, ids = runs[0], [run.id for run in runs]
        with self.label_file.locked() as rows:
            guide = draw.stored_guide(workspace) or draw.new_guide(rows)
            if keep:
                draw.keep_guide(workspace, guide, ids)
        self._prover = Prover(draw, guide, claim, ids)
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
        return self.reading(key)

    def reading(self, key: str) -> Reading:
        item = self._item(key)
        (transcript,) = self._run.transcripts([item])
        asked = self._prover.draw.asked(item)
        return Reading(key, transcript, asked, breaches(item, asked))

    def record(
        self,
        rater: str,
        key: str,
        labels: Mapping[str, str],
        notes: Mapping[str, str] | None = None,
        source: Source = "human",
    ) -> None:
        """Store the answer to one reading.

        Args:
            rater: Who read it.
            key: The reading's.
            labels: `fail` or `unclear`, by dimension. The rest pass, so none means "all fine".
                An answer that names no dimension is given as `overall`.
            notes: By dimension.
            source: Whether the rater is a person or a program.

        Raises:
            InputError: That was not asked, or the rater has already answered it.
        """
        item = self._item(key)
        asked = (OVERALL,) if OVERALL in labels else self._prover.draw.asked(item)
        if not (set(labels) <= set(asked) and set(labels.values()) <= set(ANSWERS)):
            raise InputError("That is not asked of this transcript. Reload the page.")
        with self.label_file.locked():
            answers = self._now().answers
            own = {row.dimension: row.label for row in answers.votes(item) if row.rater == rater}
            new = {d: labels.get(d, "pass") for d in asked if own.get(d) != labels.get(d, "pass")}
            if new and (OVERALL in own or own.keys() >= set(asked)):
                raise InputError("You have already answered this transcript. Undo that first.")
            self._write(rater, item, new, notes or {}, source)

    def undo(self, rater: str) -> Reading | None:
        """Withdraw the rater's last answer. The same transcript is then theirs to read again."""
        with self.label_file.locked() as rows:
            name = self._prover.guide.round
            own = latest_answers(row for row in rows if row.round == name and row.rater == rater)
            keys = {item.content_hash: key for key, item in self._items.items()}
            if not own or (key := keys.get(own[-1].content_hash or "")) is None:
                return None
            last = own[-1]
            taken = {
                r.dimension or "": WITHDRAWN for r in own if r.content_hash == last.content_hash
            }
            self._write(rater, self._items[key], taken, {}, last.source or "human")
        self._held[rater] = key, time.monotonic()
        return self.reading(key)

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
        self,
        rater: str,
        item: Item,
        labels: Mapping[str, str],
        notes: Mapping[str, str],
        source: Source,
    ) -> None:
        common = {
            "item": item.id,
            "task": item.task,
            "rater": rater,
            "source": source,
            "round": self._prover.guide.round,
            "content_hash": item.content_hash,
        }
        self.label_file.add(
            [
                {**common, "dimension": name, "note": note_cell(notes.get(name, "")), "label": said}
                for name, said in labels.items()
            ]
        )
