"""What a format's reader is given, and what it must provide."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.readers.draft import LogDraft
from sixfold.readers.files import open_content
from sixfold.readers.inputs import Input
from sixfold.readers.jsonfiles import json_values, looks_like_json
from sixfold.readers.report import ReadReport
from sixfold.readers.values import Record, as_dict, as_text

Lines = Iterable[tuple[int, Record]]
Scan = Callable[[Iterator[Record]], Iterable[tuple[str, Record]]]
"""Given a file's records, those that another file may look for, each under its key."""


class Neighbours:
    """All the files of one reading. A link in one leads only to another that the user gave."""

    def __init__(self, files: dict[Path, str]) -> None:
        self.files = files
        """By real path, each one's name as it was given."""
        self.claimed: set[Path] = set()
        """Those already read as part of another's transcript."""
        self.searched: set[tuple[Path, object]] = set()
        """Each folder, with each format whose files have been gathered from it."""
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

    source: Input
    report: ReadReport
    neighbours: Neighbours
    bad_line: str = ""
    missing_file: str = ""
    """With `bad_line`, what the conversation now being read is known to lack."""

    @property
    def path(self) -> Path | None:
        """Resolved; `None` for records that a caller passed in memory."""
        return self.source.real

    def on_bad(self, line: int, cause: str) -> None:
        self.source.bad_record(line, cause)
        self.bad_line = self.bad_line or f"line {line} was not read"

    def pass_gaps(self, draft: LogDraft | None) -> None:
        """What has been found lacking since the last call belongs to this draft."""
        if draft:
            draft.partly_read = self.bad_line or draft.partly_read
            draft.missing_file = self.missing_file or draft.missing_file
        self.bad_line = self.missing_file = ""

    def skip(self, kind: Any, record: Any = None, draft: LogDraft | None = None) -> None:
        """Count a record of unknown type. If it holds any words, its draft is partly read."""
        self.report.skipped[as_text(kind)[:60] or "untyped"] += 1
        if draft is not None:
            draft.log_unknown(kind, record)

    def follow(self, path: Path) -> list[tuple[int, Record]]:
        """The records of a file that belongs to this one, which is then not read on its own."""
        neighbours = self.neighbours
        if path in neighbours.claimed or path == self.path:
            return []
        if path not in neighbours.files:
            if path.is_file():
                self.report.left_out.append(str(path))
                self.missing_file = path.name
            return []
        neighbours.claimed.add(path)

        def on_bad(line: int, cause: str) -> None:
            self.report.add_problem(f"{path}:{line}: {cause}.")
            self.bad_line = f"line {line} of {path.name} was not read"

        with open_content(path) as content:
            return [entry for entry in json_values(content, on_bad) if type(entry[1]) is dict]

    def with_later_files(self, lines: Lines, recognises: Callable[[Record], bool]) -> Lines:
        """These lines, then those of the other files in this folder that are of the same format."""
        last = 0
        for last, record in lines:
            yield last, record
        neighbours = self.neighbours
        if self.path is None or (self.path.parent, recognises) in neighbours.searched:
            return
        neighbours.searched.add((self.path.parent, recognises))
        beside = neighbours.by_folder.get(self.path.parent, [])
        later = beside[beside.index(self.path) + 1 :] if self.path in beside else []
        for path in filter(Path.is_file, later):
            if path not in neighbours.claimed:
                before = last
                for line, record in self._lines_like(path, before, recognises):
                    yield (last := before + line), record

    def _lines_like(self, path: Path, before: int, recognises: Callable[[Record], bool]) -> Lines:
        claimed, name = self.neighbours.claimed, self.neighbours.files[path]
        problems = []
        try:
            with open_content(path) as content:
                if not looks_like_json(content.head):
                    return
                values = json_values(content, lambda n, why: problems.append(f"{name}:{n}: {why}."))
                head = list(islice(values, 1))
                if not any(recognises(as_dict(value)) for _, value in head):
                    head += islice(values, 1)  # A trace's own record may come before its spans.
                    if not any(recognises(as_dict(value)) for _, value in head[1:]):
                        return
                claimed.add(path)
                self.source.parts.append((before, name))
                for line, value in chain(head, values):
                    if type(value) is dict:
                        yield line, value
                    else:
                        problems.append(f"{name}:{line}: expected a JSON object.")
        except InputError as error:
            problems.append(str(error))
        if path in claimed:  # Any other is told of when its own turn comes.
            for problem in problems:
                self.report.add_problem(problem)


class EventFormat(Struct):
    """A format in which many records make up one transcript."""

    name: str
    recognises: Callable[[Record], bool]
    read: Callable[[Lines, ReadContext], Iterator[LogDraft]]
    of_spans: bool = False
    """Its records come in any order, and one transcript's may be in several files."""


class RecordFormat(Struct):
    """A format in which one record holds whole transcripts."""

    name: str
    marker: str
    """A key that every such record has, which spares all others the full test."""
    recognises: Callable[[Record], bool]
    read: Callable[[Record, ReadContext], Iterator[LogDraft]]
