"""What lets git merge two copies of a table: each row says when it was written."""

import logging
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from operator import attrgetter
from pathlib import Path

from sixfold.core.rating import Rating
from sixfold.readers.tables import Row

# Of one width, so that times sort as text; and not one that spreadsheets would rewrite.
_FORMAT = "%Y-%m-%dT%H:%M:%S.%fZ"
_TIME = re.compile(r"2\d{3}-[01]\d-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\d\.\d{6}Z")
_ANSWER = attrgetter("item", "dimension", "rater")
_log = logging.getLogger(__name__)


def time_of(rating: Rating) -> str:
    """Empty if the row has no time in the form that we write."""
    return rating.written_at if rating.written_at and _TIME.fullmatch(rating.written_at) else ""


def times_after(last: str) -> Iterator[str]:
    """Times for new rows. They follow every row in hand, even if this machine's clock is behind."""
    try:
        start = max(datetime.now(UTC), datetime.fromisoformat(last))
    except ValueError:
        start = datetime.now(UTC)
    return (f"{start + timedelta(microseconds=n):{_FORMAT}}" for n in count(1))


def in_written_order(path: Path, ratings: list[Rating]) -> list[Rating]:
    """Rows with no time are the oldest, and keep their order."""
    timed, outranked = set(), None
    for rating in ratings:
        if time_of(rating):
            timed.add((_ANSWER(rating), rating.round))
        elif (_ANSWER(rating), rating.round) in timed:
            outranked = rating
    if outranked:
        _log.warning(
            "%s: a row of %r on %r has no `written_at`, so their row above it counts as the later. "
            "To correct a label by hand, edit its row.",
            *(path, outranked.rater, outranked.item[:60]),
        )
    return sorted(ratings, key=time_of)


def merged_rows(rows: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
    """Without the second header that a merge of two new files may leave."""
    return (one for one in rows if one[1].get("label") != "label" or one[1].get("item") != "item")


def ask_git_to_merge(path: Path) -> None:
    """In a repository, have git keep both sides' rows of this file, where it would conflict."""
    folder = path.resolve().parent
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        return
    pattern = re.sub(r"[^\w.-]", "*", path.name)  # A space would end it.
    _add_line(folder / ".gitattributes", f"/{pattern} merge=union")
    ignore = folder / ".gitignore"
    if ignore.is_file() and b"*" in ignore.read_bytes().splitlines():
        _add_line(ignore, "!.gitattributes")


def _add_line(path: Path, line: str) -> None:
    old = path.read_bytes() if path.exists() else b""
    if line.encode() not in old.splitlines():
        with path.open("ab") as file:
            file.write(b"\n" * (old[-1:] not in b"\n") + f"{line}\n".encode())
