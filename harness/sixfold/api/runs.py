"""Finding, listing and deleting stored runs."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.core.run import RunSummary
from sixfold.workspace import deletion
from sixfold.workspace.database import store_path, write_database
from sixfold.workspace.run_lookup import find_run_id
from sixfold.workspace.runs import Run, every_run, stored_runs
from sixfold.workspace.selection import Selection
from sixfold.workspace.workspace import Workspace

_DAY = 24 * 3600


class Runs(Struct, frozen=True):
    """The stored runs, the newest first. Each judge has the standing that it had at the time."""

    runs: list[RunSummary]


def load_run(run: str | None = None, *, workspace: str | Path | None = None) -> Run:
    """A stored run: by its id or the start of it, `latest` (the default) or `latest~N`."""
    return Workspace.find(workspace).run(run)


def run_id(run: str, *, workspace: str | Path | None = None) -> str:
    """The id of the run that a name means now, even if it is too damaged to load."""
    return find_run_id(Workspace.find(workspace).runs_folder, run)


def runs(*, workspace: str | Path | None = None) -> Runs:
    """List the workspace's runs."""
    return Runs([run.summary for run in stored_runs(Workspace.find(workspace).runs_folder)])


def delete(
    *runs: str | Run,
    items: str | Sequence[str] | None = None,
    older_than: float | None = None,
    dry_run: bool = False,
    workspace: str | Path | None = None,
) -> deletion.Deleted:
    """Delete runs or items for good, with their transcripts, cache, prompts, replies and reports.

    What another run still uses is kept for it.

    Args:
        runs: Runs or their names.
        items: Delete only the items with these ids: from `runs`, or by default from every run
            and from all else that is stored, such as what `calibrate` read and its canary.
        older_than: Delete the runs, and all else in the cache, from more than this many days ago.
        dry_run: Only count.
        workspace: By default the nearest.

    Raises:
        InputError: Nothing is named, or something named is not there. Nothing is then deleted.
    """
    from sixfold.api.blocking import run_blocking

    ids = {items} if isinstance(items, str) else set(items or ())
    # An unset variable in a script must not turn into "the latest run" or "every item".
    if "" in runs or (items is not None and not ids) or not (runs or ids or older_than is not None):
        raise InputError("Say what to delete: a RUN, --item ID or --older-than DAYS.")
    if older_than is not None and (runs or ids):
        raise InputError("--older-than goes alone, without a RUN or --item.")
    if older_than is not None and not older_than >= 0:
        raise InputError(f"--older-than must be 0 days or more, not {older_than}.")
    found = Workspace.find(workspace)
    folder = found.runs_folder
    names = {find_run_id(folder, run) for run in runs}
    if not store_path(folder).exists():
        raise InputError(f"Nothing is stored in {folder}.")
    before = 0.0 if older_than is None else time.time() - older_than * _DAY

    async def under_lock() -> deletion.Deleted:
        async with write_database(folder) as database:
            chosen = names or {
                run.id
                for run in every_run(folder)
                if ids or older_than == 0 or run.summary.created.timestamp() < before
            }
            everywhere = older_than == 0 or bool(ids and not names)
            selection = Selection(chosen, ids, before, everywhere)
            return deletion.delete(found, database, selection, dry_run=dry_run)

    return run_blocking(under_lock)
