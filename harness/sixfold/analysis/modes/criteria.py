"""Making a failure mode a criterion, so that a judge looks for it."""

import re
from pathlib import Path

from sixfold.core.errors import InputError
from sixfold.judging.checks.kinds import unknown
from sixfold.judging.rubric import Rubric
from sixfold.workspace.modes import (
    TAXONOMY_NAME,
    load_taxonomy,
)
from sixfold.workspace.workspace import Workspace
from sixfold.workspace.yaml_lists import append_to_list


def add_mode_to_rubric(workspace: Workspace, mode: str, dimension: str | None) -> Path:
    """Add it to a dimension's rubric, by default its own, and return that file."""
    entries = {entry.id: entry for entry in load_taxonomy(workspace.root).modes}
    if not entries:
        raise InputError("There are no modes yet. Run `sixfold failures --discover --model ID`.")
    if mode not in entries:
        raise InputError(f"{TAXONOMY_NAME}: {unknown('mode', mode, list(entries))}.")
    dimension = dimension or entries[mode].dimension
    if dimension not in workspace.rubrics:
        known = ", ".join(workspace.rubrics)
        raise InputError(f"Name the rubric for {mode} with --dimension: {known}.")
    path = workspace.own_rubric(dimension)
    if any(criterion.id == mode for criterion in workspace.rubrics[dimension].criteria):
        raise InputError(f"{path} already has the criterion {mode}.")
    # A judge knows no other mode, and would take "that belongs to X" as leave to pass it.
    first, *rest = re.split(r"(?<=\.)\s+", entries[mode].definition)
    others = {name for name in entries if name != mode and "_" in name}
    kept = (sentence for sentence in rest if not any(name in sentence for name in others))
    criterion = {"id": mode, "description": " ".join([first, *kept])}
    append_to_list(path, "criteria", [criterion], Rubric)
    return path
