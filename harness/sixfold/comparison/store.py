"""Stored comparisons, so that a report can show the very one that was printed."""

import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from sixfold.comparison.result import Comparison
from sixfold.core.errors import InputError
from sixfold.workspace.files import write_whole


def save_comparison(runs_folder: Path, comparison: Comparison) -> None:
    """Give the comparison its id and time, and write it under `runs/comparisons/`."""
    now = comparison.created = datetime.now(UTC)
    comparison.id = f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(1)}"
    folder = runs_folder / "comparisons"
    write_whole(folder / ".gitignore", b"*\n")  # A task's name may be a user's own words.
    write_whole(folder / f"{comparison.id}.json", msgspec.json.encode(comparison), private=True)


def load_comparison(runs_folder: Path, name: str = "latest") -> Comparison:
    """The newest comparison whose id starts with `name`, or the newest of all."""
    folder = runs_folder / "comparisons"
    paths = [p for p in folder.glob("*.json") if name == "latest" or p.stem.startswith(name)]
    if not paths:
        raise InputError(f"There is no comparison {name!r} in {folder}. Run `sixfold compare`.")
    try:
        return msgspec.json.decode(max(paths).read_bytes(), type=Comparison)
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"Cannot read {max(paths)}: {error}. It is damaged, or from a later release of sixfold."
        ) from error
