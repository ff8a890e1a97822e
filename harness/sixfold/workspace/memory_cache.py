"""A cache for a process that may run for months, and that writes nothing to disk."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from sixfold.core.transcript import Transcript
from sixfold.providers.call import Reply, Request
from sixfold.workspace.cache import Cache
from sixfold.workspace.migrations import migrate

_MOST_RESULTS = 6000


class MemoryCache(Cache):
    """The latest results, and no prompt or reply."""

    def __init__(self) -> None:
        super().__init__(sqlite3.connect(":memory:"))
        migrate(self.database, Path())

    def add_result(
        self, key: str, about: Sequence[str], result: object, served: str | None
    ) -> None:
        super().add_result(key, about, result, served)
        self.database.execute(
            "DELETE FROM verdicts WHERE rowid <= last_insert_rowid() - ?", (_MOST_RESULTS,)
        )

    def add_subjects(self, transcripts: Iterable[Transcript]) -> None:
        """There is no stored text to trace to its item."""

    def add_exchange(
        self, key: str, about: Sequence[str], request: Request, reply: Reply, *, usable: bool
    ) -> None:
        """Nothing could read it back."""

    def close(self) -> None:
        self.database.close()
