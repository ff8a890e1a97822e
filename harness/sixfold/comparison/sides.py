"""Telling the sides of a comparison apart, and lining up their tasks."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TypeVar

from msgspec.structs import replace

from sixfold.comparison.eligibility import Authorship, require_few
from sixfold.core.errors import InputError
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.providers.family import Families
from sixfold.ratings.matching import match_tasks, sketch_tasks, source_file

T = TypeVar("T")

_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".gz", ".zst")


def default_sides(
    authors: Collection[str | None], sources: Collection[str], *, runs: int, files: int
) -> str:
    """By author; but several runs or files of one author can only be meant against each other.

    Args:
        authors: Of all the attempts.
        sources: Where they were read from. Files tell them apart if no author does.
        runs: How many were named.
        files: How many were named one by one, and not as a folder.
    """
    known = set(authors) - {None}
    if len(known) > 1:
        return "author"
    if runs > 1:
        return "run"
    read = 0 if known else sum(bool(PurePath(source).suffix) for source in sources)
    return "file" if (files > 1 and not runs) or read > 1 else "author"


def with_folders(transcripts: Iterable[Transcript], folders: Sequence[Path]) -> list[Transcript]:
    """Each transcript, with a `folder` tag that names the innermost of these folders to hold it."""
    # Not `resolve`, which would follow a linked file out of its folder.
    paths = [os.path.abspath(folder) for folder in folders]  # noqa: PTH100
    names = dict(zip(paths, _short_names(paths), strict=True))
    innermost_first = sorted(paths, key=len, reverse=True)

    def tagged(transcript: Transcript) -> Transcript:
        place = os.path.abspath(transcript.source)  # noqa: PTH100
        path = next((path for path in innermost_first if place.startswith(path + os.sep)), None)
        tags = {"folder": names[path]} if path else {}
        return replace(transcript, tags=transcript.tags | tags)

    return list(map(tagged, transcripts))


def named_sides(sides: Mapping[str, T], by: str, tags: Collection[str]) -> dict[str, T]:
    """The sides in order, under the names that they are shown by.

    Raises:
        InputError: There are none, or too many.
    """
    if not sides:
        known = f" These have: {', '.join(sorted(tags)[:20])}." if tags else ""
        raise InputError(
            f"Nothing here has a value for `{by}`, so there are no sides to compare. Give --by a "
            f"tag or column, or `model`, `file` or `run`.{known}"
        )
    require_few(len(sides), by)
    names = _short_names(list(sides)) if by in ("file", "run") else list(sides)
    return dict(sorted(zip(names, sides.values(), strict=True), key=lambda both: both[0]))


def _short_names(paths: list[str]) -> list[str]:
    """The folders that all share are private, and /home/claude says nothing of a family."""
    levels = zip(*(PurePath(path).parts[:-1] for path in paths), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = [PurePath(*PurePath(path).parts[shared:]) for path in paths]
    while len({name.suffix for name in names}) == 1 and names[0].suffix in _DATA_SUFFIXES:
        names = [name.with_suffix("") for name in names]
    return list(map(str, names)) if len(set(names)) == len(paths) else paths


def side_of(item: Item, by: str, run: str = "") -> str | None:
    """Which side of a comparison an item is on."""
    if by == "author":
        return item.author
    if by in item.tags:
        return item.tags[by]
    if by == "file":
        return source_file(item)
    return {"model": next(iter(item.models), None), "run": run}.get(by) or None


def authorships(items: dict[str, list[Item]], families: Families) -> dict[str, Authorship]:
    return {
        side: Authorship.of(side, {(item.author, item.models) for item in own}, families)
        for side, own in items.items()
    }


def number_tasks(
    items: dict[str, list[Item]], *, paired: bool
) -> tuple[list[TaskId], dict[str, list[int]]]:
    """Every task that any side attempted, and the place in that list of each side's each item."""
    sketches: dict[TaskId, str] = {}
    numbers: dict[TaskId, int] = {}
    places: dict[str, list[int]] = {}
    for side, own in items.items():
        own = [item if item.task else replace(item, task=item.id) for item in own]
        mine, known_as = sketch_tasks(own), {}
        if paired:
            matching = match_tasks(sketches, mine, (", ".join(places), side))
            known_as = {second: first for first, second in matching.shared}
        for task, sketch in mine.items():
            if (name := known_as.get(task, task)) not in numbers:
                numbers[name], sketches[name] = len(numbers), sketch
        # A plain tuple finds the same key as a `TaskId`, and is far quicker to make.
        place: dict[object, int] = {task: numbers[known_as.get(task, task)] for task in mine}
        places[side] = [place[item.task, item.dataset] for item in own]
    return list(numbers), places
