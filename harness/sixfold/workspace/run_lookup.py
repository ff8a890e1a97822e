"""Which run a name means. Other layers ask through `Workspace.run`."""

import re
from itertools import chain
from pathlib import Path

from sixfold.core.errors import InputError
from sixfold.workspace.runs import Run, every_run, readable, stored_runs


def find_run(folder: Path, name: str | Run | None = None) -> Run:
    """The run with this id or start of one; `latest` by default; `latest~N` is N runs earlier."""
    return readable(_find(folder, name))


def find_run_id(folder: Path, name: str | Run) -> str:
    """The id of the run that `find_run` means, even if it is too damaged to read."""
    return _find(folder, name).id


def _find(folder: Path, name: str | Run | None) -> Run:
    if isinstance(name, Run):
        return name
    name = "latest~1" if name == "previous" else name or "latest"
    if relative := re.fullmatch(r"latest(?:~(\d+))?", name):
        wanted = int(relative[1] or 0)
        matches = next(([run] for n, run in enumerate(every_run(folder)) if n == wanted), [])
    else:
        matches = [run for run in every_run(folder) if run.id.startswith(name)]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} runs start with {name!r}. `sixfold runs` lists them.")
    if matches:
        return matches[0]
    if next(every_run(folder), None) is None:
        raise InputError(f"There is no run in {folder} yet. Start with `sixfold grade PATH`.")
    raise InputError(f"There is no run {name!r} in {folder}. `sixfold runs` lists them.")


def latest_whole_run(folder: Path) -> Run:
    """The latest run that stands for the agent. A spot check never displaces a much larger one."""
    whole = (run for run in every_run(folder) if run.summary.is_whole_grade)
    if last := next(whole, None):
        full = next(
            (run for run in chain([last], whole) if not run.summary.may_be_spot_check), last
        )
        return readable(full if len(full) > 2 * len(readable(last)) else last)
    latest = find_run(folder)
    kinds = {run.summary.command for run in stored_runs(folder)}
    origins = {"grade": "graded with --limit", "compare": "made by `compare`"}
    raise InputError(
        f"Every run was {' or '.join(text for kind, text in origins.items() if kind in kinds)}. "
        f"Grade all of one agent's transcripts with `sixfold grade PATH`, or name a run, such as "
        f"{latest.id}."
    )
