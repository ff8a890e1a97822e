"""JSON values from a file, one at a time: JSONL, one array, or documents end to end."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from sixfold.core.errors import InputError
from sixfold.readers.files import (
    HEAD_BYTES,
    MAX_NESTING,
    MAX_RECORD_BYTES,
    NOT_UTF8,
    TOO_LARGE,
    BadRecordError,
    FileContent,
    OnBad,
)

_TOO_DEEP = f"it is nested over {MAX_NESTING} levels deep, which is the limit"
_decode = msgspec.json.Decoder().decode
# Python's own logs hold NaN, lone surrogates and raw tabs, all of which msgspec refuses.
_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_OPENING = re.compile(rb'\s*(\{\s*["}]|\[\s*([\[{"\]]|$))')


def looks_like_json(head: bytes) -> bool:
    return _OPENING.match(head) is not None


def parse_json(data: bytes | str) -> Any:
    """One JSON value that is safe to store and to walk. Raises `BadRecordError`."""
    try:
        try:
            value = _decode(data)
        except ValueError:
            text = data.decode("utf-8-sig") if isinstance(data, bytes) else data
            value = _without_surrogates(_LENIENT.decode(text))
    except UnicodeDecodeError as error:
        raise BadRecordError(NOT_UTF8) from error
    except (ValueError, RecursionError) as error:
        raise BadRecordError(_describe(error)) from error
    if len(data) <= 2 * MAX_NESTING:
        return value
    # `replace` finds a rare character ten times as fast as `count` does.
    if isinstance(data, bytes):
        brackets = len(data) - len(data.replace(b"{", b"").replace(b"[", b""))
    else:
        brackets = len(data) - len(data.replace("{", "").replace("[", ""))
    return value if brackets <= MAX_NESTING else _within_nesting(value)


def maybe_json(value: Any) -> Any:
    """The object or array that a string holds, if it holds one; otherwise the value itself."""
    if type(value) is str and value.lstrip()[:1] in ("{", "["):
        try:
            return parse_json(value)
        except BadRecordError:
            pass
    return value


def unquoted(value: Any) -> Any:
    """A string that was encoded as JSON once more than it needed, as it was before."""
    if type(value) is str and value.startswith('"'):
        with suppress(BadRecordError):
            return parse_json(value)
    return value


def plain_value(value: Any) -> Any:
    """A caller's Python object, such as an SDK's message, as the JSON that it would be saved as."""
    try:
        return parse_json(json.dumps(value, default=_dump))
    except (TypeError, ValueError, RecursionError) as error:
        raise BadRecordError(_describe(error)) from error


def json_values(content: FileContent, on_bad: OnBad) -> Iterator[tuple[int, Any]]:
    """Each record with the line that it starts on. A file that is one array gives its elements."""
    if _is_line_by_line(content.head):
        return _lines(content, on_bad)
    return _Documents(content).values()


def _dump(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    return msgspec.to_builtins(value, enc_hook=str)


def _describe(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')}); mend or remove the record"
    return f"not valid JSON ({str(error).partition(':')[0]})"


def _without_surrogates(value: Any) -> Any:
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        return _LENIENT.decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _within_nesting(value: Any) -> Any:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        inner: list[Any] = []
        for item in level:
            if type(item) is dict:
                inner += item.values()
            elif type(item) is list:
                inner += item
        if not inner:
            return value
        level = inner
    raise BadRecordError(_TOO_DEEP)


def _is_line_by_line(head: bytes) -> bool:
    lines = head.strip().split(b"\n", 8)[:8]
    if lines[0].startswith(b"["):
        return len(lines) > 1 and lines[0].rstrip().endswith(b"]")
    if len(lines) > 1 and lines[0].rstrip().endswith((b"[", b"{")):
        return False
    # A damaged first line must not hide the good ones after it.
    return len(lines) == 1 or any(
        line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines
    )


def _lines(content: FileContent, on_bad: OnBad) -> Iterator[tuple[int, Any]]:
    readline = content.stream.readline
    number = 0
    while line := readline(MAX_RECORD_BYTES + 1):
        number += 1
        if len(line) > MAX_RECORD_BYTES:
            on_bad(number, TOO_LARGE)
            while line and not line.endswith(b"\n"):
                line = readline(HEAD_BYTES)
        elif not line.isspace():
            try:
                value = parse_json(line)
            except BadRecordError as error:
                if line.removeprefix(codecs.BOM_UTF8).strip():
                    on_bad(number, str(error))
            else:
                yield number, value


class _Documents:
    """Values that span lines. After a syntax error no later value can be found, so it stops."""

    def __init__(self, content: FileContent) -> None:
        self._path = content.path
        self._file = content.text()
        self._text = ""
        self._at = 0
        self._line = 1

    def values(self) -> Iterator[tuple[int, Any]]:
        in_array = self._next_character() == "["
        self._advance(self._at + in_array)
        while character := self._next_character():
            if in_array and character == "]":
                in_array = False
                self._advance(self._at + 1)
            else:
                yield self._line, self._value()
        if in_array:
            raise self._error("the file is cut short: its list is never closed")

    def _error(self, cause: str, lines_on: int = 0) -> InputError:
        return InputError(f"{self._path}:{self._line + lines_on}: {cause}.")

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        if held > MAX_RECORD_BYTES:
            raise self._error(TOO_LARGE)
        more = self._file.read(min(max(4 * HEAD_BYTES, 3 * held), MAX_RECORD_BYTES + 1 - held))
        self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _next_character(self) -> str:
        while True:
            if gap := _BETWEEN_VALUES.match(self._text, self._at):
                self._advance(gap.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self._text, self._at)
                if _SURROGATE_ESCAPE.search(self._text, self._at, end):
                    value = _without_surrogates(value)
                self._advance(end)
                return _within_nesting(value)
            except json.JSONDecodeError as error:
                lines_on = self._text.count("\n", self._at, error.pos)
                ran_out = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 16
                if not (ran_out and self._read_more()):
                    raise self._error(_describe(error), lines_on) from error
                while self._is_cut_short() and self._read_more():
                    pass
            except (ValueError, RecursionError) as error:
                raise self._error(_describe(error)) from error
            except BadRecordError as error:
                raise self._error(str(error)) from error

    def _is_cut_short(self) -> bool:
        """Scans without building anything, so that a record past the limit costs no memory."""
        try:
            msgspec.json.decode(self._text, type=msgspec.Raw)
        except (ValueError, RecursionError) as error:
            return "truncated" in str(error)
        return False
