"""Stored comparisons, so that a report can show the very one that was printed."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from sixfold.comparison.result import Comparison
from sixfold.core.errors import InputError
from sixfold.workspace.files import write_whole
from sixfold.workspace.folders import comparisons_folder
from sixfold.workspace.runs import Run


def save_comparison(runs_folder: Path, comparison: Comparison) -> None:
    """Give the comparison its id and time, and write it under `runs/comparisons/`."""
    now = comparison.created = datetime.now(UTC)
    comparison.id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(1)}"
    folder = comparisons_folder(runs_folder)
    write_whole(folder / ".gitignore", b"*\n")  # A task's name may be a user's own words.
    write_whole(folder / f"{comparison.id}.json", msgspec.json.encode(comparison), private=True)


def stored_comparisons(runs_folder: Path) -> Iterator[Comparison]:
    """The newest first. Each is read only when it is reached."""
    for path in sorted(comparisons_folder(runs_folder).glob("*.json"), reverse=True):
        try:
            yield msgspec.json.decode(path.read_bytes(), type=Comparison)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(
                f"Cannot read {path}: {error}. It is damaged, or from a later release of sixfold."
            ) from error


def sides_by(runs_folder: Path, run: Run) -> str | None:
    """What told the sides apart in the comparison that made this run, if one did."""
    with suppress(InputError):  # A damaged comparison must not prevent a new one.
        for one in stored_comparisons(runs_folder) if run.summary.command == "compare" else ():
            if one.runs == [run.id] and one.spend is not None:
                return one.by
    return None
