"""A result as indented JSON, in pieces, since a large one would not fit in memory several times."""

import json
import re
from collections.abc import Iterator

import msgspec
from msgspec import Raw

_LARGEST_PIECE = 1 << 16
_BEYOND_ASCII = re.compile(r"[^\x00-\x7e]+")


def json_pieces(result: object) -> Iterator[str]:
    """Strict JSON, in ASCII so that no control character reaches a terminal."""
    try:
        encoded = msgspec.json.encode(result)
    except UnicodeEncodeError:  # It names a file whose name is not UTF-8.
        text = json.dumps(msgspec.to_builtins(result), ensure_ascii=False, allow_nan=False)
        encoded = text.encode(errors="replace")
    for piece in _pieces(Raw(encoded), "\n"):
        yield _BEYOND_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], piece)


def _pieces(value: Raw, newline: str) -> Iterator[str]:
    opening = chr(memoryview(value)[0])
    if len(value) <= _LARGEST_PIECE or opening not in "{[":
        yield msgspec.json.format(bytes(value), indent=2).decode().replace("\n", newline)
        return
    if opening == "{":
        members = msgspec.json.decode(value, type=dict[str, Raw])
        parts = ((f"{json.dumps(key)}: ", member) for key, member in members.items())
    else:
        parts = (("", element) for element in msgspec.json.decode(value, type=list[Raw]))
    inner = f"{newline}  "
    for place, (key, part) in enumerate(parts):
        yield f"{',' if place else opening}{inner}{key}"
        yield from _pieces(part, inner)
    yield newline + ("}" if opening == "{" else "]")
