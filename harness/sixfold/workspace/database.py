"""Opening `runs/store.db`, and the lock that lets one process at a time write to it."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path

import filelock

from sixfold.core.errors import IncompleteError, InputError
from sixfold.workspace.migrations import migrate

_log = logging.getLogger(__name__)


def store_path(folder: Path) -> Path:
    return folder / "store.db"


@contextmanager
def open_database(folder: Path) -> Iterator[sqlite3.Connection]:
    """A connection to the store in `folder`, or to an empty one in memory if there is none."""
    path = store_path(folder)
    try:
        with closing(_connect(path)) as database:
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise IncompleteError(
            f"Cannot use {path}: {error}. Check the disk's free space and the file's permissions, "
            "then run the command again: what was stored is safe."
        ) from error
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{path} is damaged: {error}. Restore it, or move it away to start afresh."
        ) from error


def _connect(path: Path) -> sqlite3.Connection:
    exists = path.exists()
    read_only = exists and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
    address = path.absolute().as_uri() if exists else ":memory:"
    is_private = False
    if read_only:
        # SQLite shares an index of its log through a file, which cannot be made here.
        has_log, has_index = (Path(f"{path}-{part}").exists() for part in ("wal", "shm"))
        is_private = has_log and not has_index
        address += "?mode=ro" if has_log else "?immutable=1"
        if is_private:
            address += "&vfs=win32-none" if os.name == "nt" else "&vfs=unix-none"
    database = sqlite3.connect(address, timeout=60, uri=True)
    try:
        database.text_factory = lambda text: text.decode(errors="replace")  # It may be damaged.
        if is_private:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
        if not read_only:
            # In this mode a commit survives a killed process without waiting for the disk.
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
            database.execute("PRAGMA wal_autocheckpoint = 8000")  # A checkpoint does wait for it.
        database.execute("PRAGMA cache_size = -32000")
        migrate(database, path, read_only=read_only)
    except BaseException as error:
        database.close()
        if isinstance(error, UnicodeDecodeError):  # SQLite's message quotes the damage.
            raise sqlite3.DatabaseError("malformed database schema") from error
        raise
    return database


@asynccontextmanager
async def write_database(folder: Path) -> AsyncIterator[sqlite3.Connection]:
    """A connection for writing, once any other writer has finished."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not store_path(folder).exists():
            # The store holds transcripts: keep it from git and from other accounts.
            if not (folder / ".gitignore").exists():
                (folder / ".gitignore").write_text("*\n")
            store_path(folder).touch(mode=0o600)
        lock = filelock.FileLock(folder / "store.lock", thread_local=False)
        if not _try(lock):
            _log.info("Waiting for another sixfold process to finish with %s.", folder)
            while not _try(lock):
                await asyncio.sleep(0.05)
    except OSError as error:
        raise IncompleteError(f"Cannot write to {folder}: {error.strerror}.") from error
    try:
        with open_database(folder) as database:
            yield database
    finally:
        lock.release()


def _try(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    return True
