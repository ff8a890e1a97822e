"""Opening a user's file: decompression, the stated limits, and errors that name the file."""

import codecs
import io
import logging
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NoReturn, cast

from sixfold.core.errors import InputError

MAX_RECORD_BYTES = 128 << 20
MAX_NESTING = 200
MAX_EXPANSION = 500
"""How many times its own size a compressed file may become, once past `MAX_RECORD_BYTES`."""
HEAD_BYTES = 1 << 18

TOO_LARGE = f"one record is over the limit of {MAX_RECORD_BYTES >> 20} MB; split it, one per line"
NOT_UTF8 = "it is not UTF-8 text; save it as CSV, JSON or JSONL in UTF-8 (in Excel, “CSV UTF-8”)"
ZIP_MAGIC = b"PK\x03\x04"

OnBad = Callable[[int, str], None]
"""Told the line and the cause of each record that cannot be read."""

_log = logging.getLogger(__name__)


class BadRecordError(Exception):
    """One record cannot be read. The message gives the cause and the fix, but not the place."""


RECORD_ERRORS = (BadRecordError, RecursionError, AttributeError, LookupError, TypeError, ValueError)
"""What costs one record, and not the rest. All but the first two are bugs in a reader."""


def describe(error: Exception) -> str:
    """The cause of one of `RECORD_ERRORS`. A bug of ours is never blamed on the record."""
    if isinstance(error, BadRecordError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply to read; flatten it"
    _log.debug("A reader failed.", exc_info=error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"a bug in sixfold stopped the reading ({type(error).__name__} at "
        f"{Path(frame.filename).name}:{frame.lineno}: {str(error)[:200]}); please report it"
    )


def refuse(path: Path) -> OnBad:
    """The `OnBad` that stops at the first bad record."""

    def stop(line: int, cause: str) -> NoReturn:
        raise InputError(f"{path}:{line}: {cause}.")

    return stop


def check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(MAX_RECORD_BYTES, packed * MAX_EXPANSION):
        raise InputError(
            f"{path}: it expands to over {MAX_EXPANSION} times its size, which is the limit; "
            "if that is intended, decompress it first."
        )


def _decompressed(file: io.BufferedReader) -> tuple[IO[bytes], tuple[type[Exception], ...]]:
    """The file's bytes as they were before gzip or zstd, and the errors that damage causes."""
    damage = (OSError, EOFError, zlib.error)
    magic = file.peek(4)[:4]
    if magic[:2] == b"\x1f\x8b":
        import gzip

        return cast(IO[bytes], gzip.GzipFile(fileobj=file)), damage
    if magic == b"\x28\xb5\x2f\xfd":
        import zstandard

        frames = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        return frames, (*damage, zstandard.ZstdError)
    return file, damage


def _look_ahead(path: Path) -> None:
    """Decompress without parsing while the limit is in doubt, so that a refusal comes at once."""
    with path.open("rb") as file:
        stream, damage = _decompressed(file)
        unpacked = 0
        with suppress(*damage):  # It is told when the reading gets there.
            while unpacked <= MAX_RECORD_BYTES and (more := stream.read(HEAD_BYTES)):
                unpacked += len(more)
                check_expansion(path, file.tell(), unpacked)
                if file.tell() * MAX_EXPANSION > 2 * MAX_RECORD_BYTES:
                    return


class FileContent(io.RawIOBase):
    """The bytes of a file, decompressed where it is gzip or zstd. Use `open_content`."""

    def __init__(self, path: Path, file: io.BufferedReader) -> None:
        self.path = path
        self.position = 0
        """How many bytes of the file on disk have been read."""
        self._file = file
        self._unpacked = 0
        self._inner, self._damage = _decompressed(file)
        if self._inner is not file and file.seekable():
            _look_ahead(path)
        self.stream = io.BufferedReader(self, HEAD_BYTES)
        self.head = self.stream.peek().removeprefix(codecs.BOM_UTF8)
        """The first bytes, for telling what the file is. They are still to come in `stream`."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._inner.readinto(buffer)  # type: ignore[attr-defined]
        except self._damage as error:
            raise InputError(f"{self.path} is damaged or cut short ({error}).") from error
        self._unpacked += count
        self.position = self._file.tell() if self._file.seekable() else self._unpacked
        check_expansion(self.path, self.position, self._unpacked)
        return count

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.stream, encoding="utf-8-sig", newline="")


@contextmanager
def open_content(path: Path) -> Iterator[FileContent]:
    """Open a file for one pass. Whatever stops it being read becomes an `InputError`."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error
        try:
            yield stack.enter_context(FileContent(path, file))
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: {NOT_UTF8}.") from error


def plain_suffix(path: Path) -> str:
    """`.csv` for `a.CSV` and for `a.csv.gz`."""
    return Path(path.name.lower().removesuffix(".gz").removesuffix(".zst")).suffix
