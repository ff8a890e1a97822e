"""What a format's reader is given, and what it must provide."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.readers.draft import Draft
from sixfold.readers.files import OnBad, open_content
from sixfold.readers.jsonfiles import json_values
from sixfold.readers.report import ReadReport
from sixfold.readers.values import Record, as_dict, as_text

Lines = Iterable[tuple[int, Record]]
Scan = Callable[[Iterator[Record]], Iterable[tuple[str, Record]]]
"""Given a file's records, those that another file may look for, each under its key."""


class Neighbours:
    """All the files of one reading. A link in one leads only to another that the user gave."""

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.files = dict.fromkeys(files)
        self.claimed: set[Path] = set()
        """Those already read as part of another's transcript."""
        self._indexes: dict[Scan, dict[str, list[tuple[Path, Record]]]] = {}

    @cached_property
    def by_folder(self) -> dict[Path, list[Path]]:
        folders = defaultdict(list)
        for path in self.files:
            folders[path.parent].append(path)
        return dict(folders)

    def find(self, key: str, scan: Scan, marker: bytes) -> list[tuple[Path, Record]]:
        """What `scan` gives under this key, in the files that have the marker near their start."""
        if scan not in self._indexes:
            index = self._indexes[scan] = defaultdict(list)
            for path in filter(Path.is_file, self.files):  # A pipe can be read only once.
                # A fault in any file is told when its turn comes.
                with suppress(InputError), open_content(path) as content:
                    if marker in content.head:
                        values = json_values(content, lambda line, cause: None)
                        for name, record in scan(as_dict(value) for _, value in values):
                            index[name].append((path, record))
        return self._indexes[scan].get(key, [])


class ReadContext(Struct):
    """The file being read, and where to tell of what is not a transcript."""

    path: Path | None
    """Resolved; `None` for records that a caller passed in memory."""
    on_bad: OnBad
    report: ReadReport
    neighbours: Neighbours

    def skip(self, kind: Any) -> None:
        self.report.skipped[as_text(kind)[:60] or "untyped"] += 1

    def follow(self, path: Path) -> list[tuple[int, Record]]:
        """The records of a file that belongs to this one, which is then not read on its own."""
        neighbours = self.neighbours
        if path in neighbours.claimed or path == self.path:
            return []
        if path not in neighbours.files:
            if path.is_file():
                self.report.left_out.append(str(path))
            return []
        neighbours.claimed.add(path)

        def on_bad(line: int, cause: str) -> None:
            self.report.add_problem(f"{path}:{line}: {cause}.")

        with open_content(path) as content:
            return [entry for entry in json_values(content, on_bad) if type(entry[1]) is dict]


class EventFormat(Struct):
    """A format in which many records make up one transcript."""

    name: str
    recognises: Callable[[Record], bool]
    read: Callable[[Lines, ReadContext], Iterator[Draft]]


class RecordFormat(Struct):
    """A format in which one record holds whole transcripts."""

    name: str
    marker: str
    """A key that every such record has, which spares all others the full test."""
    recognises: Callable[[Record], bool]
    read: Callable[[Record, ReadContext], Iterator[Draft]]
