"""The ratings table that answers are appended to, by any number of raters and servers."""

import csv
import io
import logging
import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from sixfold.core.conflicts import KEEP_BOTH, check_merged
from sixfold.core.errors import InputError
from sixfold.core.rating import UNCLEAR, WITHDRAWN, Rating
from sixfold.ratings import load
from sixfold.ratings.layout import find_fields, is_plainly_long
from sixfold.ratings.merging import ask_git_to_merge, time_of, times_after
from sixfold.ratings.truth import latest_ratings
from sixfold.readers.labels import folded
from sixfold.readers.tables import column_key, csv_reader
from sixfold.reporting.text import printable, spreadsheet_cell
from sixfold.workspace.files import write_whole
from sixfold.workspace.workspace import Workspace

ANSWERS = ("pass", "fail", UNCLEAR)
# The label follows all that says what it is about, so a line cut short is no answer to another.
_NEEDED = (
    *("item", "task", "dimension", "rater", "source", "round", "content_hash"),
    *("stratum", "share", "pool", "overall_stratum", "overall_share", "note", "label"),
)
# A file may lack these. Since they come last, adding them changes no line but the first.
_COLUMNS = (*_NEEDED, "categories", "written_at")
_PROBE = {"item": "?", "rater": "?", "dimension": "overall", "source": "human", "label": "pass"}
_log = logging.getLogger(__name__)


def rounds_folder(workspace: Workspace) -> Path:
    """Where the rounds are kept, and the lock that servers share."""
    return workspace.runs_folder / "labelling"


def note_cell(note: str) -> str:
    """A note as it is stored: on one line, and never a formula."""
    return spreadsheet_cell(printable(" ".join(note.split())))


def latest_answers(ratings: Iterable[Rating]) -> list[Rating]:
    """Each rater's last word on each transcript, in the order written. Two runs may share an id."""
    rows, by_content = list(ratings), defaultdict(list)
    for row in rows:
        by_content[row.content_hash].append(row)
    kept = {id(row) for own in by_content.values() for row in latest_ratings(own)}
    return [row for row in rows if id(row) in kept]


class LabelFile:
    """A CSV file of labels. Rows are only ever added: a later one replaces or withdraws another."""

    def __init__(self, workspace: Workspace, path: Path) -> None:
        if path.suffix.casefold() != ".csv":
            raise InputError(f"`label` adds to a CSV file, so --labels must end in .csv: {path}")
        self.path = path
        self._workspace = workspace
        # Where the runs can only be read, no server can be at work.
        is_writable = (
            os.access(workspace.runs_folder, os.W_OK) or not workspace.runs_folder.exists()
        )
        lock = rounds_folder(workspace) / "labels.lock"
        self._lock = FileLock(lock) if is_writable else nullcontext()
        self._ratings: list[Rating] = []
        self._stamp: tuple[int, int] | None = None
        self._separator, self._columns = ",", list(_COLUMNS)
        self._is_plain = True

    @contextmanager
    def locked(self) -> Iterator[list[Rating]]:
        """Every row so far, while no other server can add one."""
        try:
            with self._lock:
                if (stamp := self._stamp_now()) != self._stamp:
                    self._ratings = self._read() if stamp else []
                    self._stamp = stamp
                yield self._ratings
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error

    def add(self, rows: Sequence[Mapping[str, object]]) -> None:
        """Append the rows. When this returns they are on the disk; if it raises, none is."""
        with self.locked() as before:
            times = times_after(time_of(before[-1]) if before else "")
            rows = [{**row, "written_at": next(times)} for row in rows]
            self.path.parent.mkdir(parents=True, exist_ok=True)
            ask_git_to_merge(self.path)
            if self._stamp and self._stamp[0]:
                self._add_columns()
            with self.path.open("ab", buffering=0) as file:
                size, text = file.tell(), io.StringIO()
                if not size:
                    self._separator, self._columns = ",", list(_COLUMNS)
                table = csv.DictWriter(
                    text, self._columns, delimiter=self._separator, lineterminator="\n"
                )
                if not size:
                    table.writeheader()
                for row in rows:
                    table.writerow({name: spreadsheet_cell(str(row[name])) for name in row})
                content = text.getvalue().encode()
                if file.write(content) != len(content):
                    file.truncate(size)
                    raise InputError(f"Cannot write {self.path}: the disk is full.")
                os.fsync(file.fileno())
            # Reading the whole table again would slow every key press.
            self._ratings = self._ratings + [_rating(row) for row in rows]
            self._stamp = self._stamp_now()

    def _stamp_now(self) -> tuple[int, int] | None:
        stat = self.path.stat() if self.path.exists() else None
        return (stat.st_size, stat.st_mtime_ns) if stat else None

    def _read(self) -> list[Rating]:
        content = self.path.read_bytes()
        if not content:
            return []
        check_merged(self.path, content.decode("utf-8-sig", "replace"), KEEP_BOTH)
        self._take_header(content.splitlines()[0].decode("utf-8-sig", "replace"))
        if not (self._is_hand_made or content.endswith((b"\n", b"\r"))):
            content = self._mended(content)
        has_rows = len(content.strip().splitlines()) > 1
        try:
            rows = load(self._workspace, self.path, scores=True).rows if has_rows else []
        except InputError as error:
            if self._is_plain:
                raise
            # It asks which columns hold labels, by a flag that only the reading commands have.
            raise self._unfit() from error
        if self._is_hand_made and not self._can_widen(rows):
            raise self._unfit()
        return [replace(row, rater=folded(row.rater)) for row in rows]

    def _unfit(self) -> InputError:
        return InputError(
            f"Cannot add labels to {self.path} without changing what it says. Save it as UTF-8 "
            "with the columns item, rater, dimension, source and label on its first line, and "
            "a row for each label; or rename it, and a new file is begun."
        )

    @property
    def _is_hand_made(self) -> bool:
        return not set(self._columns) >= set(_NEEDED)

    @property
    def _absent(self) -> list[str]:
        return [name for name in _COLUMNS if name not in self._columns]

    def _add_columns(self) -> None:
        if absent := self._absent:
            write_whole(self.path.resolve(), self._widened())
            self._columns += absent
            if "dimension" in absent and self._ratings:
                _log.warning("%s: fill in the new `dimension` column of your rows.", self.path)

    def _widened(self) -> bytes:
        """The file with every column. If `label` wrote it, only its first line changes."""
        content, absent = self.path.read_bytes(), self._absent
        if not self._is_hand_made:
            header = content.splitlines()[0]
            more = "".join(self._separator + name for name in absent).encode()
            return header + more + content[len(header) :]
        lines = io.StringIO(content.decode("utf-8-sig"), newline="")
        names, *rows = csv_reader(lines, delimiter=self._separator)
        text = io.StringIO()
        text.write("\ufeff" * content.startswith(BOM_UTF8))
        table = csv.writer(text, delimiter=self._separator, lineterminator="\n")
        table.writerow(names + absent)
        added = ["unnamed" if name == "rater" else "" for name in absent]
        for row in rows:
            table.writerow(row + [""] * (len(names) - len(row)) + added if any(row) else row)
        return text.getvalue().encode()

    def _can_widen(self, rows: Sequence[Rating]) -> bool:
        """Whether a copy with every column, and one more answer, reads as it should."""
        line = self._separator.join(_PROBE.get(name, "") for name in self._columns + self._absent)
        with TemporaryDirectory() as folder:
            copy = Path(folder, "labels.csv")
            try:
                copy.write_bytes(self._widened() + line.encode())
                return list(load(self._workspace, copy, scores=True).rows) == [
                    *rows,
                    _rating(_PROBE),
                ]
            except (InputError, UnicodeDecodeError, csv.Error):
                return False

    def _take_header(self, line: str) -> None:
        """A spreadsheet may have saved the file with another separator, or with other columns."""
        self._separator = max(",;\t", key=line.count)
        names: list[str] = next(csv_reader([line], delimiter=self._separator), [])
        self._is_plain = is_plainly_long([dict.fromkeys(names)])
        fields = {header: field for field, header in find_fields(names).items()}
        self._columns = [fields.get(name) or column_key(name) for name in names]

    def _mended(self, content: bytes) -> bytes:
        """End the last line; or, if a crash cut it short, move it aside."""
        whole, newline, last = content.rpartition(b"\n")
        with self.path.open("r+b") as file:
            # After an odd number of quotes, the line is the end of a longer row.
            if not newline or whole.count(b'"') % 2 or self._is_whole(last):
                file.seek(0, os.SEEK_END)
                file.write(b"\n")
                return content
            aside = self.path.with_name(f"{self.path.name}.torn")
            with aside.open("ab") as kept:
                kept.write(last + b"\n")
            file.truncate(len(whole) + 1)
        _log.warning("The last line of %s was cut short. It is now in %s.", self.path, aside.name)
        return whole

    def _is_whole(self, line: bytes) -> bool:
        cells = next(csv_reader([line.decode(errors="replace")], delimiter=self._separator))
        if len(cells) < len(self._columns) or line.count(b'"') % 2:
            return False
        row = dict(zip(self._columns, cells, strict=False))
        if self._columns[-1] == "written_at" and not row["written_at"].endswith("Z"):
            return False
        label = row["label"]
        return not any(word != label and word.startswith(label) for word in (*ANSWERS, WITHDRAWN))


def _rating(row: Mapping[str, object]) -> Rating:
    tags = {"categories": row["categories"]} if row.get("categories") else None
    return msgspec.convert({**row, "tags": tags}, Rating)
