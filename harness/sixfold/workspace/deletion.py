"""Removing runs and items from the store, with all that was kept about them."""

import logging
import re
import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard
from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.errors import InputError
from sixfold.core.run import Counts, DimensionSummary, Item, RunSummary
from sixfold.core.transcript import Transcript
from sixfold.workspace.modes import sorting_path
from sixfold.workspace.probes import tables_folder
from sixfold.workspace.workspace import Workspace

ITEMS_DELETED = "Some of this run's items were deleted, and its totals leave them out."
REPORT_SUFFIXES = {
    **dict.fromkeys((".html", ".htm"), "html"),
    **dict.fromkeys((".md", ".markdown"), "md"),
    ".xml": "junit",
    ".csv": "csv",
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
}
"""The format that each suffix stands for."""

_ITEM = msgspec.json.Decoder(Item)
_TRANSCRIPT = msgspec.json.Decoder(Transcript)
_ID = re.compile(rb'"(?:id|item|first|second)":"((?:[^"\\]|\\.)*+)"')
# How each format names its run. A report may have any file name, and other files may be the user's.
_REPORTED_RUN = re.compile(rb'(?:<title>Run |<sub>Run |"run" value="|"run": "|,)(\d{8}-\d{6}-\w+)')
_CANARIES = "canary/*/*.canary"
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
    """Under `runs/`: reports, comparisons, proofs, tables of bias tests and canary items."""
    canaries: list[str] = []
    """Files under `datasets/` that still hold a deleted item. A record rests on them."""
    kept: int = 0
    """Transcripts that stay in the store or its cache, as another run or item has the same."""
    dry_run: bool = False


class _Names(NamedTuple):
    """With the content, since two versions of an agent may use the same ids."""

    id: str
    task: str
    content_hash: str


class _Uses(Struct):
    """What a set of items refers to."""

    names: set[_Names] = set()
    transcripts: set[str] = set()
    verdicts: set[str | None] = set()

    def add(self, item: Item) -> None:
        self.names.add(_Names(item.id, item.task, item.content_hash))
        self.transcripts.add(item.transcript_key)
        for verdict in item.verdicts.values():
            self.verdicts.update(vote.key for vote in verdict.votes or [verdict])


def reports_folder(runs_folder: Path) -> Path:
    """Where reports go by default."""
    return runs_folder / "reports"


def proofs_folder(runs_folder: Path) -> Path:
    """Where `verify` keeps the verdicts that it began with, as `DRAW.RUN.json`."""
    return runs_folder / "proofs"


def delete(
    workspace: Workspace,
    database: sqlite3.Connection,
    runs: Collection[str],
    *,
    items: Collection[str] = (),
    cached_before: float = 0.0,
    dry_run: bool = False,
) -> Deleted:
    """Delete runs, or some of their items. The caller holds the lock.

    Args:
        workspace: Whose they are.
        database: Its store.
        runs: Their ids.
        items: If any are given, only the items with these ids go.
        cached_before: What was cached before this Unix time goes too, unless a run still uses it.
        dry_run: Only count.

    Raises:
        InputError: None of the runs has one of the items.
    """
    database.execute("PRAGMA secure_delete = ON")
    deleted, gone, kept = Deleted(dry_run=dry_run), _Uses(), _Uses()
    unmet, changed = set(items), []
    for number, name, summary in database.execute("SELECT * FROM runs").fetchall():
        rows = database.execute("SELECT position, item FROM items WHERE run = ?", (number,))
        staying, leaving = [], []
        for position, packed in rows.fetchall():
            item = _ITEM.decode(packed)
            if name in runs and (not items or item.id in items):
                gone.add(item)
                unmet.discard(item.id)
                leaving.append((number, position))
            else:
                kept.add(item)
                staying.append(item)
        if name not in runs or (items and not leaving):
            continue
        database.executemany("DELETE FROM items WHERE run = ? AND position = ?", leaving)
        deleted.items += len(leaving)
        changed.append(name)
        if staying:
            totals = _recounted(msgspec.json.decode(summary, type=RunSummary), staying)
            update = "UPDATE runs SET summary = ? WHERE number = ?"
            database.execute(update, (msgspec.json.encode(totals), number))
        else:
            database.execute("DELETE FROM runs WHERE number = ?", (number,))
            deleted.runs.append(name)
    if unmet:
        database.rollback()
        raise InputError(
            f"No run has the item {min(unmet)!r}, so nothing was deleted. What only `calibrate`, "
            "`bias` or a test has read is in no run, and goes with --older-than."
        )
    _delete_unused(database, gone, kept, cached_before, deleted)

    try:
        _delete_files(workspace, changed, gone.names - kept.names, cached_before, deleted)
    except OSError as error:
        database.rollback()
        raise InputError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    if dry_run:
        database.rollback()
    else:
        database.commit()
        _erase_free_space(database)
    return deleted


def _delete_files(
    workspace: Workspace, runs: list[str], names: set[_Names], before: float, deleted: Deleted
) -> None:
    ids = {msgspec.json.encode(one.id)[1:-1] for one in names}
    tasks = {msgspec.json.encode(one.task) for one in names}
    run_ids = {run.encode() for run in runs}

    def names_one(path: Path) -> bool:
        named = _ID.findall(path.read_bytes())
        return not ids.isdisjoint(name.removesuffix(b"#planted") for name in named)

    def is_their_report(path: Path) -> bool:
        return path.is_file() and not run_ids.isdisjoint(_REPORTED_RUN.findall(path.read_bytes()))

    def compares_one(path: Path) -> bool:
        """Head to head there is no run, but a comparison may name a task in a user's words."""
        content = path.read_bytes()
        return any(name in content for name in (*run_ids, *tasks))

    def is_old(path: Path) -> bool:
        return path.stat().st_mtime < before

    folder = workspace.runs_folder
    by_item = (*tables_folder(folder).glob("*.jsonl"), *folder.glob(_CANARIES))
    paths = {path for path in by_item if is_old(path) or names_one(path)}
    comparisons = folder.glob("comparisons/*.json")
    paths.update(path for path in comparisons if is_old(path) or compares_one(path))
    paths.update(path for run in runs for path in proofs_folder(folder).glob(f"*.{run}.json"))
    reports = (path for path in folder.rglob("*") if path.suffix.lower() in REPORT_SUFFIXES)
    paths.update(filter(is_their_report, reports))
    paths.update(filter(Path.exists, (sorting_path(folder, run) for run in deleted.runs)))
    deleted.files = sorted(map(str, paths))
    canaries = workspace.datasets_folder.glob(_CANARIES)
    deleted.canaries = sorted(str(path) for path in canaries if names_one(path))
    if not deleted.dry_run:
        for path in paths:
            path.unlink()


def _recounted(summary: RunSummary, items: Iterable[Item]) -> RunSummary:
    summary = replace(
        summary,
        items=0,
        overall=Counts(),
        dimensions={
            name: DimensionSummary(standing=totals.standing, judges=totals.judges)
            for name, totals in summary.dimensions.items()
        },
        # A reader's warning or a provider's error may name or quote an item.
        warnings=[ITEMS_DELETED],
        stop_reason=None,
    )
    for item in items:
        summary.add(item)
    return summary


def _delete_unused(
    database: sqlite3.Connection, gone: _Uses, kept: _Uses, cached_before: float, deleted: Deleted
) -> None:
    shown = {
        key: _TRANSCRIPT.decode(zstandard.decompress(packed)).shown_hash
        for key, packed in database.execute("SELECT key, transcript FROM transcripts")
    }
    still_shown = {shown[key] for key in kept.transcripts}
    no_longer_shown = {shown[key] for key in gone.transcripts} - still_shown
    deleted.kept = sum(shown[key] in still_shown for key in gone.transcripts)
    deleted.transcripts = database.executemany(
        "DELETE FROM transcripts WHERE key = ?", [(key,) for key in shown.keys() - kept.transcripts]
    ).rowcount

    def is_unwanted(key: str, shown_hashes: str, created: float) -> bool:
        about = shown_hashes.split()  # A call may be about any number of transcripts.
        if key in kept.verdicts:
            return False
        # An uncached call, as a bias test makes, may show an altered copy of any transcript.
        is_probe = bool(no_longer_shown) and "-" in key
        is_old = created < cached_before and not (about and still_shown.issuperset(about))
        return is_probe or is_old or key in gone.verdicts or not no_longer_shown.isdisjoint(about)

    def remove(table: str, key: str) -> int:
        query = f"DELETE FROM {table} WHERE is_unwanted({key}, shown_hash, created)"
        return database.execute(query).rowcount

    database.create_function("is_unwanted", 3, is_unwanted)
    deleted.cached_verdicts = remove("verdicts", "key")
    deleted.calls = remove("calls", "verdict") + remove("batch_calls", "key")
    database.execute(
        "DELETE FROM texts WHERE key NOT IN "
        "(SELECT system FROM calls UNION SELECT shared FROM calls UNION SELECT question FROM calls)"
    )


def _erase_free_space(database: sqlite3.Connection) -> None:
    """Copies of deleted rows linger in the file's unused bytes, and in its write-ahead log."""
    database.execute("VACUUM")
    is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        _log.warning(
            "Another process is reading the store, so the deleted bytes stay on disk until it ends."
        )
