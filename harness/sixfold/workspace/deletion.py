"""Removing runs and items from the store, with all that was kept about them."""

import logging
import sqlite3
from collections.abc import Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.run import Item
from sixfold.workspace.deletion_of_files import FileDeletion
from sixfold.workspace.rows import (
    Packer,
    damaged_item,
    decode_item,
    decode_summary,
    fitting,
    if_intact,
    recounted,
)
from sixfold.workspace.selection import Selection
from sixfold.workspace.workspace import Workspace

_ITEMS_DELETED = "Some of this run's items were deleted, and its totals leave them out."
_log = logging.getLogger(__name__)


class Deleted(Struct, kw_only=True):
    """What was removed; in a dry run, what would be."""

    runs: list[str] = []
    items: int = 0
    transcripts: int = 0
    cached_verdicts: int = 0
    calls: int = 0
    """Prompts, each with its reply."""
    files: list[str] = []
    """Reports, comparisons, proofs, tables of bias tests and canary items."""
    canaries: list[str] = []
    """Files under `datasets/` that still hold a deleted run's items. A record rests on them."""
    trimmed: list[str] = []
    """Canary files that items were taken out of. `recheck` goes on with the rest."""
    kept: int = 0
    """Transcripts that stay in the store or its cache, as another run or item has the same."""
    dry_run: bool = False


class _Uses(Struct):
    """What a set of items refers to."""

    names: set[tuple[str, str]] = set()
    """Each id with its task."""
    shown: set[tuple[str, str, str]] = set()
    """With the `shown_hash` too, since two versions of an agent may use the same names."""
    transcripts: set[str] = set()
    verdicts: set[str | None] = set()

    def add(self, item_id: str, task: str, shown_hash: str) -> None:
        self.names.add((item_id, task))
        self.shown.add((item_id, task, shown_hash))

    def add_item(self, item: Item, shown_hash: str) -> None:
        self.add(item.id, item.task, shown_hash)
        self.transcripts.add(item.transcript_key)
        for verdict in item.verdicts.values():
            self.verdicts.update(vote.key for vote in verdict.votes or [verdict])

    @property
    def hashes(self) -> set[str]:
        return {shown_hash for _, _, shown_hash in self.shown if shown_hash}


def delete(
    workspace: Workspace, database: sqlite3.Connection, chosen: Selection, *, dry_run: bool = False
) -> Deleted:
    """Delete runs, or some of their items. The caller holds the lock.

    Raises:
        InputError: Nothing that is stored is about one of the items.
    """
    database.execute("PRAGMA secure_delete = ON")
    deletion = _Deletion(database, chosen, Deleted(dry_run=dry_run))
    try:
        deletion.from_runs()
        deletion.from_cache()
        deletion.from_files(workspace)
    except OSError as error:
        raise InputError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    if dry_run:
        database.rollback()
    else:
        database.commit()
        _erase_free_space(database)
    return deletion.deleted


class _Deletion:
    """One transaction. Files go last, once nothing can refuse it."""

    def __init__(self, database: sqlite3.Connection, chosen: Selection, deleted: Deleted) -> None:
        self._database, self._chosen, self.deleted = database, chosen, deleted
        self._gone, self._kept = _Uses(), _Uses()
        self._changed_runs: list[str] = []

    def from_runs(self) -> None:
        database, decode = self._database, Packer().transcript
        shown = {
            key: transcript.shown_hash if (transcript := if_intact(decode, packed)) else ""
            for key, packed in database.execute("SELECT key, transcript FROM transcripts")
        }
        for number, name, summary in database.execute("SELECT * FROM runs").fetchall():
            self._from_run(number, name, summary, shown)
        still_shown = self._kept.hashes
        self.deleted.kept = sum(shown.get(key) in still_shown for key in self._gone.transcripts)
        rows = database.execute("SELECT rowid, key FROM transcripts NOT INDEXED")
        unused = [(row,) for row, key in rows if key not in self._kept.transcripts]
        self.deleted.transcripts = len(unused)
        database.executemany("DELETE FROM transcripts WHERE rowid = ?", unused)

    def _from_run(self, number: int, name: str, summary: bytes, shown: dict[str, str]) -> None:
        database, chosen = self._database, self._chosen
        staying: list[Item | None] = []
        leaving = []
        query = "SELECT position, id, item FROM items WHERE run = ?"
        for position, item_id, stored in database.execute(query, (number,)).fetchall():
            item, goes = if_intact(decode_item, stored), chosen.takes(name, item_id)
            uses = self._gone if goes else self._kept
            if item:
                uses.add_item(item, shown.get(item.transcript_key, ""))
            else:
                uses.add(item_id, item_id, "")
            if goes:
                leaving.append((number, position))
            elif name in chosen.runs:
                staying.append(item)
        # These include the items that were half graded when the run stopped.
        query = "SELECT id, task, shown_hash FROM subjects WHERE run = ?"
        subjects = database.execute(query, (name,)).fetchall()
        for subject in subjects:
            (self._gone if chosen.takes(name, subject[0]) else self._kept).add(*subject)
        taken = [(name, item_id) for item_id, _, _ in subjects if chosen.takes(name, item_id)]
        if name not in chosen.runs or (chosen.items and not (leaving or taken)):
            return
        database.executemany("DELETE FROM items WHERE run = ? AND position = ?", leaving)
        database.executemany("DELETE FROM subjects WHERE run = ? AND id = ?", taken)
        self.deleted.items += len(leaving)
        self._changed_runs.append(name)
        if staying or (chosen.items and not leaving):
            totals = _summary_after(summary, staying, has_lost_items=bool(leaving))
            database.execute("UPDATE runs SET summary = ? WHERE number = ?", (totals, number))
        else:
            database.execute("DELETE FROM runs WHERE number = ?", (number,))
            self.deleted.runs.append(name)

    def from_cache(self) -> None:
        database, chosen, gone, kept = self._database, self._chosen, self._gone, self._kept
        # What `calibrate` or a test read of a deleted item may differ, as by a policy.
        names, loose = gone.names - kept.names, _Uses()
        query = "SELECT id, task, shown_hash FROM subjects WHERE run = ''"
        for subject in database.execute(query).fetchall():
            goes = chosen.takes("", subject[0]) or subject[:2] in names
            (gone if goes else loose).add(*subject)
        still_shown = kept.hashes
        no_longer_shown = gone.hashes - still_shown
        traceable = (still_shown | loose.hashes) - no_longer_shown
        drops_items = bool(gone.shown - kept.shown or self.deleted.runs)
        in_cache: set[str] = set()

        def is_unwanted(key: str, shown_hashes: str, created: float) -> bool:
            about = shown_hashes.split()  # A call may be about any number of transcripts.
            # An uncached call, as a bias test makes, may show an altered copy of any transcript.
            is_probe = bool(no_longer_shown) and "-" in key
            is_old = created < chosen.before and not (about and still_shown.issuperset(about))
            # Format 1 did not note whose text it was unless a run held it, so it may be theirs.
            may_be_theirs = drops_items and not traceable.issuperset(about)
            goes = is_probe or is_old or may_be_theirs or key in gone.verdicts
            if key in kept.verdicts or not goes:
                in_cache.update(about)
                return False
            return True

        def remove(table: str, key: str) -> int:
            query = f"SELECT rowid, {key}, shown_hash, CAST(created AS REAL) FROM {table}"
            rows = [
                (row,)
                for row, name, shown_hashes, created in database.execute(query)
                if is_unwanted(str(name), str(shown_hashes), created or 0)  # Damage changes types.
            ]
            database.executemany(f"DELETE FROM {table} WHERE rowid = ?", rows)
            return len(rows)

        self.deleted.cached_verdicts = remove("verdicts", "key")
        self.deleted.calls = remove("calls", "verdict") + remove("batch_calls", "key")
        database.execute(
            "DELETE FROM texts WHERE key NOT IN (SELECT system FROM calls "
            "UNION SELECT shared FROM calls UNION SELECT question FROM calls)"
        )
        database.executemany(
            "DELETE FROM subjects WHERE run = '' AND id = ? AND task = ? AND shown_hash = ?",
            [*gone.shown, *(subject for subject in loose.shown if subject[2] not in in_cache)],
        )

    def from_files(self, workspace: Workspace) -> None:
        subjects = self._gone.shown - self._kept.shown
        ids = {item_id for item_id, _ in self._gone.names}
        files = FileDeletion(workspace, self._chosen, subjects, ids)
        files.find(self._changed_runs, self.deleted.runs)
        self.deleted.files = sorted(map(str, files.whole))
        self.deleted.trimmed = sorted(map(str, files.trimmed))
        self.deleted.canaries = list(map(str, files.spared))
        if not self.deleted.dry_run:
            files.remove()


def _summary_after(stored: bytes, items: Sequence[Item | None], *, has_lost_items: bool) -> bytes:
    """A run's summary, over the items that stay. Those that are `None` are damaged."""
    if (summary := if_intact(decode_summary, stored)) is None:
        return b""  # It stays damaged, and quotes nothing.
    items_deleted = summary.items_deleted or has_lost_items
    summary = recounted(summary, (fitting(i, summary) or damaged_item("", summary) for i in items))
    # A reader's warning or a provider's error may name or quote an item.
    warnings = [_ITEMS_DELETED] if items_deleted else []
    return msgspec.json.encode(
        replace(summary, items_deleted=items_deleted, warnings=warnings, stop_reason=None)
    )


def _erase_free_space(database: sqlite3.Connection) -> None:
    """Copies of deleted rows linger in the file's unused bytes, and in its write-ahead log."""
    database.execute("VACUUM")
    is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        _log.warning(
            "Another process is reading the store, so the deleted bytes stay on disk until it ends."
        )
