"""The files behind the paths that a user gives."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from sixfold.core.errors import InputError
from sixfold.readers.files import plain_suffix

_DATA_SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".eval", ".traj"),
    *(".csv", ".tsv", ".xlsx", ".parquet"),
)
_PART = re.compile(r"agent-[0-9a-f]{7,}\.jsonl|trajectory\..+\.json|base_state\.json")


def is_data_file(path: Path) -> bool:
    return plain_suffix(path) in _DATA_SUFFIXES


def is_part_of_another(path: Path) -> bool:
    """Whether the name is that of a sub-agent's or a continuation's file, to be read last."""
    return _PART.fullmatch(path.name) is not None or path.parent.name == "subagents"


def walk(folder: Path, on_hidden: Callable[[Path], None]) -> Iterator[Path]:
    """The files under a folder: its own first, then those of its subfolders, each by name."""
    visited = set()
    pending = [folder]
    while pending:
        current = pending.pop()
        if (real := current.resolve()) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(current.iterdir())
        except OSError as error:
            raise InputError(f"{current}: {error.strerror}.") from error
        folders = []
        for path in entries:
            if path.name.startswith((".", "~$")) or path.name in ("__MACOSX", "node_modules"):
                on_hidden(path)
            elif path.is_dir():
                folders.append(path)
            elif path.is_file() or not path.exists():
                yield path
        pending += reversed(folders)
