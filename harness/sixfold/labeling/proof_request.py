"""From the run, sides and dimension that `verify` was given to what is to be read."""

from collections import deque
from collections.abc import Sequence
from pathlib import PurePath

from sixfold.comparison.sides import side_of
from sixfold.core.errors import InputError
from sixfold.core.run import Item
from sixfold.proof.draw import Draw
from sixfold.proof.lookup import unfit
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


def draw_for(
    workspace: Workspace,
    name: str | Run | None,
    sides: tuple[str, str] | None,
    asked: Sequence[str],
) -> tuple[list[Run], Draw]:
    """The runs that are meant, and the order in which to read them."""
    runs = [workspace.run(name, whole=not sides)]
    items = _sides_within(runs[0], sides) if sides else None
    if sides and not items:
        runs = _sides_as_runs(workspace, runs[0], sides, is_named=name is not None)
        items = {side: run.items for side, run in zip(sides, runs, strict=True)}
    for run in runs:
        if why := unfit(run):
            raise InputError(why)
        with run.undamaged():
            deque(run, maxlen=0)
    known = [one for one in runs[0].dimensions if one in runs[-1].dimensions]
    if len(asked) > 1 or not set(asked) <= set(known) or not known:
        raise InputError(f"--dimension takes one of those that were graded: {', '.join(known)}.")
    unread = sum(run.summary.unread for run in runs)
    if items:
        return runs, Draw.of_sides(items, asked or known, unread)
    draw = Draw.of_items(runs[0], asked or known, unread)
    if not any(draw.units):
        raise InputError(f"Run {runs[0].id} has no item to read on {', '.join(asked or known)}.")
    return runs, draw


def _sides_within(run: Run, sides: tuple[str, str]) -> dict[str, list[Item]] | None:
    """The items of each side, by whichever of their facts has both names among its values."""
    tags = sorted({tag for item in run.items for tag in item.tags})
    for by in ("author", *tags, "model", "file"):
        found: dict[str, list[Item]] = {side: [] for side in sides}
        for item in run.items:
            value = side_of(item, by) or ""
            path = PurePath(value)
            names = (value, path.name, path.name.partition(".")[0]) if by == "file" else (value,)
            if side := next((name for name in names if name in found), None):
                found[side].append(item)
        if all(found.values()):
            return found
    return None


def _sides_as_runs(
    workspace: Workspace, run: Run, sides: tuple[str, str], *, is_named: bool
) -> list[Run]:
    authors = ", ".join(sorted({item.author for item in run.items if item.author})[:20])
    message = (
        f"--sides takes two authors, tag values or files of run {run.id}, or else two runs and "
        f"no RUN. Its authors are: {authors or 'not named'}."
    )
    if is_named:
        raise InputError(message)
    try:
        return [workspace.run(side) for side in sides]
    except InputError as error:
        raise InputError(message) from error
