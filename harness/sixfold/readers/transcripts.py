"""The entry point: paths, records and message lists in, a stream of transcripts out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sixfold.core.errors import InputError
from sixfold.core.paths import path_text
from sixfold.core.transcript import Transcript
from sixfold.readers.assembly import Assembly, ReadOptions
from sixfold.readers.detect import drafts, file_drafts
from sixfold.readers.files import RECORD_ERRORS, describe, open_content
from sixfold.readers.formats.base import Neighbours, ReadContext
from sixfold.readers.frames import DataFrame, frame_rows, is_frame
from sixfold.readers.hash_set import HashSet
from sixfold.readers.inputs import Input
from sixfold.readers.jsonfiles import looks_like_json, plain_value
from sixfold.readers.messages import is_conversation
from sixfold.readers.plugins import Plugin, load_plugins
from sixfold.readers.report import ReadReport
from sixfold.readers.sources import is_data_file, is_part_of_another, walk

__all__ = ["ReadOptions", "ReadReport", "TranscriptSource", "read_transcripts"]

TranscriptSource = str | os.PathLike[str] | Transcript | Sequence[Any] | dict[str, Any] | DataFrame
"""A file or folder, a transcript, a list of messages, a record, or a data frame of records."""

_MOST_HELD = 10_000
_NO_FILE = (
    "There is no JSON, JSONL, CSV, XLSX or Parquet file among the paths. "
    "Convert other logs to one of those, or add a reader for them (docs/formats.md)."
)


def read_transcripts(
    sources: Iterable[TranscriptSource], options: ReadOptions, report: ReadReport
) -> Iterator[Transcript]:
    """Stream the transcripts in the sources, each with an id of its own.

    A record that cannot be read is counted in `report` and does not stop the rest.

    Raises:
        InputError: At once, for a missing path or bad options; at the end of the stream, if there
            was no transcript at all, or a field or joined file matched none.
    """
    return _TranscriptStream(sources, options, report).checked()


class _TranscriptStream:
    def __init__(
        self, sources: Iterable[TranscriptSource], options: ReadOptions, report: ReadReport
    ) -> None:
        self._report = report
        self._assembly = Assembly(options, report)
        self._side_files = {Path(p).resolve() for p in (*options.join, options.policy) if p}
        self._files: dict[Path, Input] = {}
        if is_conversation(sources):  # One conversation, not a source for each message.
            sources = [list(sources)]
        self._sources: Iterable[Any] = (each for s in sources for each in self._expand(s))
        if isinstance(sources, Sequence):  # A generator may be endless, so it is not looked into.
            self._sources = sorted(self._sources, key=_is_read_last)
        self._neighbours = Neighbours({real: file.name for real, file in self._files.items()})

    def checked(self) -> Iterator[Transcript]:
        """Holds the first back until each field and join has matched: a typo must cost nothing."""
        stream = self._transcripts()
        held: list[Transcript] = []
        while self._assembly.mistake() and len(held) < _MOST_HELD and (item := next(stream, None)):
            held.append(item)
        yield from held
        del held
        yield from stream

    def _transcripts(self) -> Iterator[Transcript]:
        report = self._report
        size, done = sum(file.size for file in self._files.values()), 0
        contents, barren, in_memory = HashSet(), [], 0
        for number, source in enumerate(self._sources, 1):
            if isinstance(source, Input):
                current, stream = source, self._from_file(source)
            else:
                current = Input(f"item {number}", records=in_memory)
                stream = self._from_memory(source, current)
            position = 0
            for item in stream:
                current.found += 1
                current.tell(report)
                if item.partly_read:
                    report.add_partly_read(f"{item.source}: {item.partly_read}.")
                if not contents.add((item.shown_hash, item.references)):
                    report.identical += 1
                if (content := current.content) and size and content.position != position:
                    position = content.position
                    report.fraction_read = min((done + position) / size, 1.0)
                yield item
            if current.found:
                current.tell(report)
            else:
                barren.append(current)
            done += current.size
            in_memory = in_memory + 1 if current.path else max(current.records, in_memory + 1)
            if isinstance(self._sources, list) and not size:
                report.fraction_read = number / len(self._sources)
        self._conclude(barren)

    def _conclude(self, barren: list[Input]) -> None:
        report = self._report
        report.fraction_read = 1.0
        # Only now is it known which files were part of another, such as a batch's input.
        causes = [
            each.close(report) for each in barren if each.real not in self._neighbours.claimed
        ]
        if not report.formats:
            told = (report.problems or list(filter(None, causes)))[:5]
            raise InputError("\n".join(["No transcripts could be read.", *(told or [_NO_FILE])]))
        if mistake := self._assembly.mistake():
            raise InputError(mistake)
        report.notes += self._assembly.unused()

    def _expand(self, source: TranscriptSource) -> Iterator[Any]:
        if not isinstance(source, str | os.PathLike):
            yield source
            return
        given = Path(os.path.expanduser(source))  # noqa: PTH111 (`Path` raises on an unknown user)
        if not os.path.exists(given):  # noqa: PTH110 (and on a name that is too long)
            raise InputError(f"{str(given)[:300]}: no such file or folder.")
        in_folder = given.is_dir()
        passed_over = self._report.passed_over
        paths = walk(given, lambda p: passed_over.append(str(p))) if in_folder else [given]
        for path in paths:
            file = Input(path_text(path), path, in_folder=in_folder)
            if file.real and file.real not in self._files and file.real not in self._side_files:
                self._files[file.real] = file
                yield file

    @cached_property
    def _plugins(self) -> dict[str, Plugin]:
        return load_plugins()

    def _context(self, current: Input) -> ReadContext:
        return ReadContext(current, self._report, self._neighbours)

    def _from_file(self, current: Input) -> Iterator[Transcript]:
        if current.path is None or current.real in self._neighbours.claimed:
            return
        for name, plugin in self._plugins.items():
            try:
                if (items := plugin(current.path)) is not None:
                    for item in items:
                        yield from self._from_memory(item, current, name)
                    return
            except Exception as error:
                current.fail(f"{current.name}: the reader `{name}` failed: {error!r}.")
                return
        expected = not current.in_folder or is_data_file(current.path)
        try:
            with open_content(current.path) as content:
                current.content = content
                if expected or looks_like_json(content.head):
                    found = file_drafts(content, self._context(current), self._assembly.mapping)
                    yield from self._assembly.from_drafts(found, current)
        except InputError as error:
            if expected or current.found:
                current.fail(str(error))
        except RECORD_ERRORS as error:
            current.bad_record(0, describe(error))
        except MemoryError:
            current.fail(f"{current.name}: a record does not fit in memory; split it.")
        finally:
            current.content = None

    def _from_memory(self, source: Any, current: Input, kind: str = "") -> Iterator[Transcript]:
        assembly = self._assembly
        try:
            if isinstance(source, Transcript):
                yield assembly.adopt(source, current, kind or "transcripts")
            else:
                values = frame_rows(source) if is_frame(source) else [(0, plain_value(source))]
                found = drafts(values, self._context(current), assembly.mapping)
                yield from assembly.from_drafts(found, current, kind)
        except RECORD_ERRORS as error:
            current.bad_record(0, describe(error))


def _is_read_last(source: Any) -> bool:
    return isinstance(source, Input) and source.path is not None and is_part_of_another(source.path)
