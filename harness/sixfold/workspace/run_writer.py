"""Writing a run to the store."""

import sqlite3
from pathlib import Path

import msgspec

from sixfold.core.run import RunSummary
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.workspace.rows import (
    TRANSCRIPT_BY_KEY,
    Packer,
)
from sixfold.workspace.runs import Run, item_of


class RunWriter:
    """Adds a run to the store, an item at a time."""

    def __init__(self, folder: Path, database: sqlite3.Connection, summary: RunSummary) -> None:
        self._database = database
        self._packer = Packer()
        self.summary = summary
        (self._number,) = database.execute(
            "INSERT INTO runs (id, summary) VALUES (?, ?) RETURNING number",
            (summary.run, msgspec.json.encode(summary)),
        ).fetchone()
        database.commit()
        self.run = Run(folder, self._number, summary)

    def add(self, position: int, transcript: Transcript, verdicts: dict[str, Verdict]) -> None:
        item = item_of(transcript, verdicts)
        key = item.transcript_key
        row = self._database.execute(TRANSCRIPT_BY_KEY, (key,)).fetchone()
        if not (row and self._packer.is_vouched_for(row[0])):
            packed = self._packer.pack(msgspec.json.encode(transcript))
            self._database.execute("REPLACE INTO transcripts VALUES (?, ?)", (key, packed))
        self._database.execute(
            "INSERT INTO items VALUES (?, ?, ?, ?)",
            (self._number, position, item.id, msgspec.json.encode(item)),
        )
        self.summary.add(item)
        if self.summary.items % 1000 == 0:
            self._database.commit()

    def save(self) -> None:
        """Store the summary as it now stands, and every item so far."""
        self._database.execute(
            "UPDATE runs SET summary = ? WHERE number = ?",
            (msgspec.json.encode(self.summary), self._number),
        )
        self._database.commit()
