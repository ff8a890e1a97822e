"""What the tests of a judge keep: verdicts until a test is whole, its table, and the canary."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from sixfold.core.rating import Rating
from sixfold.core.transcript import Transcript
from sixfold.workspace.cache import Cache
from sixfold.workspace.files import write_whole
from sixfold.workspace.folders import tables_folder
from sixfold.workspace.records import short_hash
from sixfold.workspace.stored import VERSION


class Canary(Struct, kw_only=True):
    """The file of a judge's frozen items."""

    version: int = VERSION
    transcripts: list[Transcript]
    deleted: list[str] = []
    """The short hash of each item that `delete` took out. The test goes on without them."""

    def without(self, goes: Callable[[Transcript], bool]) -> "Canary":
        hashes = [short_hash(one.content_hash) for one in self.transcripts if goes(one)]
        rest = [one for one in self.transcripts if not goes(one)]
        return Canary(transcripts=rest, deleted=self.deleted + hashes)

    def save(self, path: Path) -> None:
        write_whole(path, msgspec.json.encode(self) + b"\n", private=True)


def forget(cache: Cache, keys: Iterable[str]) -> None:
    """Drop the verdicts that let a stopped test resume, so that the next test asks anew."""
    cache.database.executemany("DELETE FROM verdicts WHERE key = ?", ((key,) for key in keys))
    cache.commit()


def save_table(runs_folder: Path, ratings: Iterable[Rating]) -> Path:
    """Write the ratings as JSONL, and return where."""
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.jsonl"
    rows = []
    for rating in ratings:
        row = msgspec.to_builtins(rating)
        rows.append(row.pop("tags", {}) | row)
    folder = tables_folder(runs_folder)
    folder.mkdir(mode=0o700, exist_ok=True)  # An explanation may quote its transcript.
    write_whole(folder / name, msgspec.json.Encoder().encode_lines(rows), private=True)
    return folder / name
