"""What has been sent in batches and what came back, kept in the store to outlive a kill."""

import sqlite3
import time

import msgspec
from msgspec import Struct

from sixfold.judging.call import Fault
from sixfold.providers.call import ErrorKind, ProviderError, Reply
from sixfold.workspace.rows import if_intact

_KEPT_SECONDS = 31 * 24 * 3600  # Neither provider keeps results for longer.


class Batch(Struct):
    """A batch that may be at the provider. It is written down before it is sent."""

    name: str
    requests: int
    size: int
    created: float
    id: str | None = None
    """`None` until the provider is known to have it."""


class CallState(Struct, omit_defaults=True):
    """Where one request stands. With no reply, error or fault, it still has to be answered."""

    reply: Reply | None = None
    error: tuple[ErrorKind, str] | None = None
    fault: Fault | None = None
    """Set once it has been given up on."""
    failures: int = 0

    @property
    def outcome(self) -> Reply | ProviderError | None:
        return ProviderError(*self.error) if self.error else self.reply


_CALL = msgspec.json.Decoder(CallState)


def _state(stored: bytes) -> CallState:
    """A call whose row is damaged has still to be answered."""
    return if_intact(_CALL.decode, stored) or CallState()


class Ledger:
    """A call's `batch` is set for as long as it waits in one. Writes last once committed."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        too_old = (time.time() - _KEPT_SECONDS,)
        database.execute("DELETE FROM batches WHERE created < ?", too_old)
        database.execute("DELETE FROM batch_calls WHERE created < ?", too_old)
        # Calls that a killed process had gathered, and never sent.
        database.execute(
            "UPDATE batch_calls SET batch = NULL "
            "WHERE batch IS NOT NULL AND batch NOT IN (SELECT name FROM batches)"
        )

    def find(self, key: str) -> CallState | None:
        """Where a call stands, or `None` while it waits in a batch."""
        row = self._database.execute(
            "SELECT batch, state FROM batch_calls WHERE key = ?", (key,)
        ).fetchone()
        if row is None:
            return CallState()
        return None if row[0] else _state(row[1])

    def add(self, key: str, shown_hash: str, batch: str, ceiling: float, failures: int) -> None:
        state = msgspec.json.encode(CallState(failures=failures))
        self._database.execute(
            "INSERT OR REPLACE INTO batch_calls VALUES (?, ?, ?, ?, ?, ?, 0)",
            (key, shown_hash, time.time(), batch, ceiling, state),
        )

    def waiting(self, key: str, batch: str) -> tuple[float, int] | None:
        """The cost ceiling and earlier failures of a call, if it waits in this batch."""
        row = self._database.execute(
            "SELECT ceiling, state FROM batch_calls WHERE key = ? AND batch = ?", (key, batch)
        ).fetchone()
        return (row[0], _state(row[1]).failures) if row else None

    def waiting_keys(self, batch: str) -> list[str]:
        rows = self._database.execute("SELECT key FROM batch_calls WHERE batch = ?", (batch,))
        return [key for (key,) in rows]

    def update(self, key: str, call: CallState, *, used: bool = False) -> None:
        """Take a call out of its batch. `used` once a verdict has been drawn from it."""
        self._database.execute(
            "UPDATE batch_calls SET batch = NULL, state = ?, used = ? WHERE key = ?",
            (msgspec.json.encode(call), used, key),
        )

    def drop_used(self) -> None:
        """The cache now has what is worth keeping, and the next run is to try each fault anew."""
        self._database.execute("DELETE FROM batch_calls WHERE used")
        self._database.commit()

    def batches(self, model: str) -> list[Batch]:
        rows = self._database.execute(
            "SELECT name, requests, size, created, id FROM batches WHERE model = ?", (model,)
        )
        return [Batch(*row) for row in rows]

    def ceiling(self, batch: str) -> float:
        """The most that the calls still waiting in a batch can cost."""
        query = "SELECT total(ceiling) FROM batch_calls WHERE batch = ?"
        return float(self._database.execute(query, (batch,)).fetchone()[0])

    def save(self, model: str, batch: Batch) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?)",
            (batch.name, model, batch.id, batch.requests, batch.size, batch.created),
        )
        self._database.commit()
        # A plain commit outlives a kill, but not a power cut, and a lost batch is paid twice.
        self._database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def close(self, batch: str) -> None:
        """Forget a batch. Any call that still waits in it can be sent again."""
        self._database.execute("UPDATE batch_calls SET batch = NULL WHERE batch = ?", (batch,))
        self._database.execute("DELETE FROM batches WHERE name = ?", (batch,))
        self._database.commit()
