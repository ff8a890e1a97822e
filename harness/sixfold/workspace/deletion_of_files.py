"""Removing the files that show deleted items: reports, comparisons, proofs, tables, canaries."""

import re
from collections.abc import Collection
from pathlib import Path

import msgspec

from sixfold.core.errors import InputError
from sixfold.core.transcript import Transcript
from sixfold.workspace.folders import (
    REPORT_SUFFIXES,
    comparisons_folder,
    proofs_folder,
    sorting_path,
    tables_folder,
)
from sixfold.workspace.probes import Canary
from sixfold.workspace.rows import if_intact
from sixfold.workspace.selection import Selection
from sixfold.workspace.workspace import Workspace

_ID = re.compile(rb'"(?:id|item|first|second)":"((?:[^"\\]|\\.)*+)"')
# How each format names its run or comparison.
# A report may have any file name, and other files may be the user's.
_REPORTED_RUN = re.compile(
    rb'(?:<title>(?:Run|Comparison) |<sub>Run |"run" value="|"run": "|,)(\d{8}-\d{6}-\w+)'
)
_CANARY = msgspec.json.Decoder(Canary)
_CANARIES = "canary/*/*.canary"


class FileDeletion:
    """The files' part of a deletion, once the store's part is known.

    Args:
        workspace: Where the files are.
        chosen: What was asked for.
        subjects: The id, task and `shown_hash` of each item that goes and is in no other run.
        found_ids: The ids of all the items that were taken from the store.
    """

    def __init__(
        self,
        workspace: Workspace,
        chosen: Selection,
        subjects: Collection[tuple[str, str, str]],
        found_ids: Collection[str],
    ) -> None:
        self._workspace, self._chosen, self._subjects = workspace, chosen, subjects
        self.whole: set[Path] = set()
        self.trimmed: dict[Path, Canary] = {}
        """What is left of each canary that loses some of its items."""
        self.spared: list[Path] = []
        """Canaries that hold a deleted run's items, and stay because a record rests on them."""
        self._ids = {_as_written(item_id) for item_id, _, _ in subjects}
        if chosen.everywhere:
            self._ids.update(map(_as_written, chosen.items))
        self._met = set(map(_as_written, found_ids))

    def find(self, changed_runs: Collection[str], deleted_runs: Collection[str]) -> None:
        """Work out what goes, given the runs that lost items and those of them that went whole.

        Raises:
            InputError: Neither the store nor a file is about one of the items.
        """
        self.whole |= self._made_from_runs(changed_runs, deleted_runs)
        self._sort_canaries()
        for item_id in sorted(self._chosen.items):
            if _as_written(item_id) not in self._met:
                raise InputError(
                    f"Nothing stored here is known to be about the item {item_id!r}, so nothing "
                    "was deleted. `--older-than 0` deletes everything."
                )

    def remove(self) -> None:
        for path in self.whole:
            path.unlink()
        for path, rest in self.trimmed.items():
            rest.save(path)

    def _made_from_runs(
        self, changed_runs: Collection[str], deleted_runs: Collection[str]
    ) -> set[Path]:
        folder = self._workspace.runs_folder
        run_ids = {run.encode() for run in changed_runs}
        # Head to head there is no run, but a comparison may name a task in a user's words.
        names = run_ids | {msgspec.json.encode(task) for _, task, _ in self._subjects}
        comparisons = {
            path
            for path in comparisons_folder(folder).glob("*.json")
            if self._is_old(path) or _holds_any(path, names)
        }
        reported = run_ids | {path.stem.encode() for path in comparisons}
        tables = tables_folder(folder).glob("*.jsonl")
        return comparisons.union(
            (path for path in tables if self._names_one(path) or self._is_old(path)),
            *(proofs_folder(folder).glob(f"*.{run}.json") for run in changed_runs),
            (path for path in folder.rglob("*") if _is_report_of(path, reported)),
            filter(Path.exists, (sorting_path(folder, run) for run in deleted_runs)),
        )

    def _sort_canaries(self) -> None:
        chosen, folder = self._chosen, self._workspace.runs_folder
        for path in (*folder.glob(_CANARIES), *self._workspace.datasets_folder.glob(_CANARIES)):
            is_loose = path.is_relative_to(folder)
            if (is_loose and self._is_old(path)) or (chosen.everywhere and not chosen.items):
                self.whole.add(path)
            elif not self._names_one(path):
                continue
            elif not (is_loose or chosen.items):
                self.spared.append(path)
            else:
                canary = if_intact(_CANARY.decode, path.read_bytes())
                if canary is None or all(map(self._goes, canary.transcripts)):
                    self.whole.add(path)
                elif any(map(self._goes, canary.transcripts)):
                    self.trimmed[path] = canary.without(self._goes)

    def _names_one(self, path: Path) -> bool:
        named = {name.removesuffix(b"#planted") for name in _ID.findall(path.read_bytes())}
        self._met |= named & self._ids
        return not self._ids.isdisjoint(named)

    def _is_old(self, path: Path) -> bool:
        return path.stat().st_mtime < self._chosen.before

    def _goes(self, transcript: Transcript) -> bool:
        subject = transcript.id, transcript.task_id.name, transcript.shown_hash
        return subject in self._subjects or self._chosen.takes("", transcript.id)


def _as_written(item_id: str) -> bytes:
    return msgspec.json.encode(item_id)[1:-1]


def _holds_any(path: Path, names: Collection[bytes]) -> bool:
    content = path.read_bytes()
    return any(name in content for name in names)


def _is_report_of(path: Path, run_ids: set[bytes]) -> bool:
    is_report = path.suffix.lower() in (*REPORT_SUFFIXES, ".tmp") and path.is_file()
    return is_report and not run_ids.isdisjoint(_REPORTED_RUN.findall(path.read_bytes()))
