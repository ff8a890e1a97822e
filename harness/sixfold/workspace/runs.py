"""Stored runs, and reading them back."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from sixfold.core.errors import IncompleteError
from sixfold.core.hashing import digest
from sixfold.core.policy import sketch_policy
from sixfold.core.run import Counts, DimensionSummary, Item, JudgeInfo, RunSummary
from sixfold.core.transcript import Step, Transcript
from sixfold.core.verdict import Verdict, conjunction
from sixfold.workspace.cache import Cache, Exchange
from sixfold.workspace.database import open_database, store_path
from sixfold.workspace.rows import (
    TRANSCRIPT_BY_KEY,
    Packer,
    damaged_item,
    decode_item,
    decode_summary,
    fitting,
    if_intact,
    recounted,
)

_REQUEST_CHARACTERS = 200
_MOST_DAMAGE_NAMED = 5
_MEND = "Grade the same transcripts again: what is still cached is not paid for twice."
_log = logging.getLogger(__name__)


class Run:
    """One `grade`: its summary, and its items, which are read from the store on demand."""

    def __init__(self, folder: Path, number: int, summary: RunSummary) -> None:
        self._folder = folder
        self._number = number
        self.summary = summary
        self._damaged: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"<Run {self.id}: {len(self)} items, {self.overall}>"

    def __len__(self) -> int:
        return self.summary.items

    def __bool__(self) -> bool:
        """A run that stopped before its first item is still a run."""
        return True

    def __contains__(self, item: object) -> bool:
        """Whether it has this item, or one with this id."""
        if isinstance(item, Item):
            return self._items_by_id.get(item.id) == item
        return item in self._items_by_id

    def __iter__(self) -> Iterator[Item]:
        """The items in the order of the input, without holding them all in memory."""
        with self._one_pass() as database:
            query = "SELECT id, item FROM items WHERE run = ? ORDER BY position"
            for row in database.execute(query, (self._number,)):
                yield self._item(*row)

    def __getitem__(self, item_id: str) -> Item:
        return self._items_by_id[item_id]

    @property
    def id(self) -> str:
        return self.summary.run

    @property
    def overall(self) -> Counts:
        """How many items pass, fail and are undecided on all dimensions together."""
        return self.summary.overall

    @property
    def dimensions(self) -> dict[str, DimensionSummary]:
        return self.summary.dimensions

    @property
    def judges(self) -> list[JudgeInfo]:
        return [judge for totals in self.dimensions.values() for judge in totals.judges]

    @cached_property
    def items(self) -> list[Item]:
        return list(self)

    @cached_property
    def _items_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    def with_summary(self, summary: RunSummary) -> "Run":
        """The same items under another summary. Nothing is stored."""
        run = Run(self._folder, self._number, summary)
        run._damaged = self._damaged
        return run

    @contextmanager
    def undamaged(self) -> Iterator[None]:
        """Around a check, which must neither hold nor fail for want of an item's verdicts."""
        try:
            yield
        finally:
            if self._damaged:
                raise IncompleteError(f"{next(iter(self._damaged.values()))} {_MEND}")

    def at(self, indexes: Iterable[int]) -> Iterator[Item]:
        """`items[index]` for each of these, without holding them all in memory."""
        with self._one_pass() as database:
            query = "SELECT position FROM items WHERE run = ? ORDER BY position"
            positions = [position for (position,) in database.execute(query, (self._number,))]
            query = "SELECT id, item FROM items WHERE run = ? AND position = ?"
            for index in indexes:
                row = database.execute(query, (self._number, positions[index])).fetchone()
                yield self._item(*row)

    def named(self, ids: Iterable[str]) -> Iterator[Item]:
        """The items that have these ids, without reading the others."""
        query = (
            "SELECT id, item FROM items WHERE run = ? AND id IN (SELECT value FROM json_each(?)) "
            "ORDER BY position"
        )
        wanted = msgspec.json.encode(list(ids)).decode()
        with self._one_pass() as database:
            for row in database.execute(query, (self._number, wanted)):
                yield self._item(*row)

    def transcripts(
        self,
        items: Iterable[Item] | None = None,
        *,
        if_damaged: Literal["raise", "skip", "stand_in"] = "raise",
    ) -> Iterator[Transcript]:
        """What was graded: the transcript of each of `items`, by default of every item.

        Raises:
            IncompleteError: One is damaged in the store, and `if_damaged` is `raise`.
        """
        decode = Packer().transcript
        wanted = self if items is None else items
        with self._one_pass() as database:
            for item in wanted:
                row = database.execute(TRANSCRIPT_BY_KEY, (item.transcript_key,)).fetchone()
                if transcript := row and if_intact(decode, row[0]):
                    yield replace(transcript, source=item.source)
                    continue
                if if_damaged == "raise":
                    raise IncompleteError(f"{self._damage(item.id, 'transcript is')} {_MEND}")
                self._warn(item.id, "transcript is")
                if if_damaged == "stand_in":
                    yield stand_in(item, f"The stored transcript of {item.id} is damaged.")

    def exchanges(self, verdict: Verdict) -> list[Exchange]:
        """The prompts and raw replies behind a verdict, or behind each vote of a panel."""
        with open_database(self._folder) as database:
            cache = Cache(database)
            keys = [vote.key for vote in verdict.votes or [verdict] if vote.key]
            return [exchange for key in keys for exchange in cache.exchanges(key)]

    @contextmanager
    def _one_pass(self) -> Iterator[sqlite3.Connection]:
        with open_database(self._folder) as database:
            database.execute("PRAGMA cache_size = -2000")  # Few pages are read twice.
            yield database

    def _item(self, item_id: str, stored: bytes) -> Item:
        if item := fitting(if_intact(decode_item, stored), self.summary):
            return item
        self._warn(item_id, "verdicts are")
        return damaged_item(item_id, self.summary)

    def _damage(self, item_id: str, part: str) -> str:
        return f"In run {self.id}, the stored {part} damaged for the item {item_id[:80]!r}."

    def _warn(self, item_id: str, part: str) -> None:
        if item_id not in self._damaged:
            self._damaged[item_id] = damage = self._damage(item_id, part)
            if len(self._damaged) <= _MOST_DAMAGE_NAMED:
                _log.warning("%s %s", damage, _MEND)


def stand_in(item: Item, text: str) -> Transcript:
    """For an item whose transcript is not at hand."""
    return Transcript(id=item.id, task=item.task, steps=(Step("system", text),))


def item_of(transcript: Transcript, verdicts: dict[str, Verdict]) -> Item:
    """What a run keeps about a transcript beside its verdicts."""
    characters = turns = tool_calls = 0
    for step in transcript.steps:
        characters += len(step.text)
        turns += step.role == "assistant"
        tool_calls += len(step.calls)
    # The content hash already stands for the bulky parts.
    rest = replace(transcript, steps=(), context=(), tools=(), policy="", source="")
    terms = transcript.policy, transcript.rules, transcript.references, transcript.expected_calls
    return Item(
        id=transcript.id,
        task=transcript.task_id.name,
        dataset=transcript.dataset,
        author=transcript.author,
        models=transcript.models,
        tags=transcript.tags,
        source=transcript.source,
        status=conjunction(verdict.status for verdict in verdicts.values()),
        verdicts=verdicts,
        content_hash=transcript.content_hash,
        transcript_key=digest(transcript.content_hash, rest),
        terms_hash=digest(terms)[:8] if any(terms) else "",
        rules_hash=digest(transcript.rules)[:12] if transcript.rules else "",
        given_policy=transcript.given_policy,
        policy_sketch=sketch_policy(transcript),
        request=transcript.request[:_REQUEST_CHARACTERS],
        crashed=transcript.error is not None,
        characters=characters,
        turns=turns,
        tool_calls=tool_calls,
        cost_usd=transcript.cost_usd,
        seconds=transcript.seconds,
    )


def every_run(folder: Path) -> Iterator[Run]:
    """The newest first. One whose summary is damaged has its id and time, and no dimension."""
    with open_database(folder) as database:
        rows = database.execute("SELECT * FROM runs ORDER BY number DESC").fetchall()
    for number, name, stored in rows:
        summary = if_intact(decode_summary, stored)
        if summary is None or summary.run != name:
            damage = f"The summary of run {name} is damaged in {store_path(folder)}."
            yield _LostRun(folder, number, RunSummary(run=name, created=_begun(name)), damage)
            continue
        run = Run(folder, number, summary)
        if not summary.complete:  # A killed run never wrote its totals.
            run.summary = recounted(summary, run)
        yield run


class _LostRun(Run):
    """It cannot be read, but can be deleted. `latest` must not slip past it to an older run."""

    def __init__(self, folder: Path, number: int, summary: RunSummary, damage: str) -> None:
        super().__init__(folder, number, summary)
        self.damage = damage


def _begun(name: str) -> datetime:
    try:
        return datetime.strptime(name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return datetime.now(UTC)


def readable(run: Run) -> Run:
    """One of `every_run`, or `IncompleteError` if its summary is damaged."""
    if isinstance(run, _LostRun):
        raise IncompleteError(f"{run.damage} {_MEND}")
    return run


def stored_runs(folder: Path) -> Iterator[Run]:
    """Every run that can be read, the newest first."""
    for run in every_run(folder):
        if isinstance(run, _LostRun):
            _log.warning("%s It is left out; `sixfold delete %s` removes it.", run.damage, run.id)
        else:
            yield run
