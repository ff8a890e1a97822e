"""Versioned JSON files that people review and commit, such as records and baselines."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sixfold.core.conflicts import check_merged
from sixfold.core.errors import InputError
from sixfold.workspace.files import write_whole

VERSION = 1

_PLACES = 6
_FLAT_LIST = re.compile(r"\[\n\s*([^\[\]{}]*?)\n\s*\]")
_KEEP_ONE_SIDE = (
    "Its figures cannot be mixed by hand, so keep one side whole, with `git checkout --ours FILE` "
    "or `--theirs`. Of a judge's record, keep the side whose history has more attempts."
)

StoredT = TypeVar("StoredT", bound=Struct)


def read_stored(path: Path, kind: type[StoredT]) -> StoredT:
    """A versioned JSON file that `write_stored` wrote."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        check_merged(path, text, _KEEP_ONE_SIDE)
        data = msgspec.json.decode(text, type=dict[str, Any])
        if isinstance(version := data.get("version"), int) and version > VERSION:
            raise InputError(f"{path} was written by a later release. Upgrade sixfold.")
        return msgspec.convert(data, kind, str_keys=True)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged or is not such a file ({error}). Restore it from version "
            "control, or delete it and make it again."
        ) from error


def write_stored(path: Path, value: Struct) -> None:
    """Write JSON for people to review: rounded, indented, and each list of hashes on one line."""
    rounded = json.loads(
        msgspec.json.encode(value), parse_float=lambda text: round(float(text), _PLACES)
    )
    text = json.dumps(rounded, indent=2)
    text = _FLAT_LIST.sub(lambda found: "[" + re.sub(r"\n\s*", " ", found[1]) + "]", text)
    write_whole(path, f"{text}\n".encode())
