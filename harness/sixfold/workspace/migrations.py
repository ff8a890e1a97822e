"""The store's schema, as the ordered steps that build it. A released step never changes."""

import sqlite3
from pathlib import Path

from sixfold.core.errors import InputError

_STEPS = (
    """
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, summary BLOB NOT NULL
    );
    CREATE TABLE items (
        run INTEGER NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, item BLOB NOT NULL,
        PRIMARY KEY (run, position)
    );
    CREATE TABLE transcripts (key TEXT PRIMARY KEY, transcript BLOB NOT NULL);
    CREATE TABLE verdicts (
        key TEXT PRIMARY KEY, shown_hash TEXT NOT NULL, created REAL NOT NULL, served TEXT,
        verdict BLOB NOT NULL
    );
    CREATE TABLE texts (key TEXT PRIMARY KEY, text BLOB NOT NULL);
    CREATE TABLE calls (
        verdict TEXT NOT NULL, shown_hash TEXT NOT NULL, created REAL NOT NULL,
        system TEXT NOT NULL, shared TEXT NOT NULL, question TEXT NOT NULL,
        reply BLOB NOT NULL, usable INTEGER NOT NULL
    );
    CREATE INDEX calls_by_verdict ON calls (verdict);
    CREATE TABLE batches (
        name TEXT PRIMARY KEY, model TEXT NOT NULL, id TEXT, requests INTEGER NOT NULL,
        size INTEGER NOT NULL, created REAL NOT NULL
    );
    CREATE TABLE batch_calls (
        key TEXT PRIMARY KEY, shown_hash TEXT NOT NULL, created REAL NOT NULL, batch TEXT,
        ceiling REAL NOT NULL, state BLOB NOT NULL, used INTEGER NOT NULL
    );
    CREATE INDEX batch_calls_by_batch ON batch_calls (batch) WHERE batch IS NOT NULL
    """,
    """
    CREATE TABLE subjects (
        run TEXT NOT NULL, id TEXT NOT NULL, task TEXT NOT NULL, shown_hash TEXT NOT NULL,
        PRIMARY KEY (run, id, task, shown_hash)
    ) WITHOUT ROWID;
    UPDATE runs
    SET summary = CAST(json_set(CAST(summary AS TEXT), '$.items_deleted', json('true')) AS BLOB)
    WHERE CASE WHEN json_valid(CAST(summary AS TEXT))
    THEN json_extract(CAST(summary AS TEXT), '$.warnings[0]')
        = 'Some of this run''s items were deleted, and its totals leave them out.' END
    """,
)
_REWRITTEN = ("runs",)
"""The tables whose rows a later step changes."""


def migrate(database: sqlite3.Connection, path: Path, *, read_only: bool = False) -> None:
    """Bring a store up to date. Its format version is the number of steps applied.

    One that is `read_only` is migrated for this connection alone, in temporary tables.
    """
    if _version(database) == len(_STEPS):
        return
    with database:
        database.execute("BEGIN" if read_only else "BEGIN IMMEDIATE")
        # Read again under the write lock: another process may have got here first.
        version = _version(database)
        if version > len(_STEPS):
            raise InputError(
                f"{path} has format {version}, and this release reads up to {len(_STEPS)}. "
                "Upgrade sixfold."
            )
        script = ";".join(_STEPS[version:])
        if read_only:
            script = script.replace("CREATE TABLE", "CREATE TEMP TABLE")
        if read_only and version:
            for table in _REWRITTEN:
                database.execute(f"CREATE TEMP TABLE {table} AS SELECT * FROM main.{table}")
        for statement in script.split(";"):
            database.execute(statement)
        if not read_only:
            database.execute(f"PRAGMA user_version = {len(_STEPS)}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
