"""Results that need not be paid for again, and the prompts and replies behind each."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import TypeVar

import msgspec
from msgspec import Struct

from sixfold.core.hashing import digest
from sixfold.core.transcript import Transcript
from sixfold.providers.call import Reply, Request
from sixfold.workspace.rows import Packer, if_intact

T = TypeVar("T")

_REPLY = msgspec.json.Decoder(Reply)
_log = logging.getLogger(__name__)


class StoredResult(Struct, frozen=True, gc=False):
    """A call's result as JSON, and the id of the model that served it."""

    json: bytes
    served: str | None

    def read(self, load: Callable[[bytes], T]) -> T | None:
        """The result, or `None` if it is damaged and must be worked out again."""
        if (result := if_intact(load, self.json)) is None:
            _log.warning("A cached result in the store is damaged, and counts as missing.")
        return result


class Exchange(Struct, frozen=True):
    """One prompt as it was sent, and the raw reply."""

    system: str
    transcript: str
    question: str
    reply: Reply
    usable: bool
    """False for a reply that was billed and then refused, such as one that was cut off."""


class Cache:
    """Writes join the open transaction: `commit` makes them last."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.run = ""
        """The id of the run that is being graded, if one is."""
        self._packer = Packer()
        # An item's judges share its rendering, and all items share the rubrics.
        self._keep_text = lru_cache(maxsize=256)(self._insert_text)

    def commit(self) -> None:
        self.database.commit()

    def results(self, keys: Sequence[str]) -> dict[str, StoredResult]:
        """Those of the keys that are cached."""
        marks = ",".join("?" * len(keys))
        rows = self.database.execute(
            f"SELECT key, verdict, served FROM verdicts WHERE key IN ({marks})", keys
        )
        return {key: StoredResult(result, served) for key, result, served in rows}

    def add_subjects(self, transcripts: Iterable[Transcript]) -> None:
        """Note whose texts are about to be stored, so that `delete` finds them with no run."""
        self.database.executemany(
            "INSERT OR IGNORE INTO subjects VALUES (?, ?, ?, ?)",
            {(self.run, one.id, one.task_id.name, one.shown_hash) for one in transcripts},
        )

    def add_result(
        self, key: str, about: Sequence[str], result: object, served: str | None
    ) -> None:
        """Keep a call's result. `about` is the `shown_hash` of each item that it goes with."""
        self.database.execute(
            "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?)",
            (key, " ".join(about), time.time(), served, msgspec.json.encode(result)),
        )

    def add_exchange(
        self, key: str, about: Sequence[str], request: Request, reply: Reply, *, usable: bool
    ) -> None:
        texts = map(self._keep_text, (request.system, request.shared, request.question))
        self.database.execute(
            "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (key, " ".join(about), time.time(), *texts, msgspec.json.encode(reply), usable),
        )

    def usable_reply(self, key: str, request: Request) -> Reply | None:
        """The reply to one window of a verdict that an interrupted run did not finish."""
        row = self.database.execute(
            "SELECT reply FROM calls WHERE verdict = ? AND usable AND shared = ? AND question = ? "
            "ORDER BY rowid DESC",
            (key, digest(request.shared), digest(request.question)),
        ).fetchone()
        return if_intact(_REPLY.decode, row[0]) if row else None

    def exchanges(self, key: str) -> list[Exchange]:
        """Every prompt and reply behind a verdict, oldest first."""
        rows = self.database.execute(
            """
            SELECT system.text, shared.text, question.text, reply, usable FROM calls
            JOIN texts AS system ON system.key = calls.system
            JOIN texts AS shared ON shared.key = calls.shared
            JOIN texts AS question ON question.key = calls.question
            WHERE verdict = ? ORDER BY calls.rowid
            """,
            (key,),
        )
        exchanges = []
        for *texts, reply, usable in rows:
            system, shared, question = (if_intact(self._packer.text, text) for text in texts)
            answer = if_intact(_REPLY.decode, reply)
            if system is None or shared is None or question is None or answer is None:
                _log.warning("A stored prompt or reply is damaged, and is left out.")
            else:
                exchanges.append(Exchange(system, shared, question, answer, bool(usable)))
        return exchanges

    def _insert_text(self, text: str) -> str:
        key = digest(text)
        self.database.execute(
            "INSERT INTO texts VALUES (?, ?) "
            "ON CONFLICT (key) DO UPDATE SET text = excluded.text WHERE text != excluded.text",
            (key, self._packer.pack(text.encode())),
        )
        return key
