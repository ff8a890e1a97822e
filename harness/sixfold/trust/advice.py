"""The command that would give a judge its evidence, as near as can be to one to paste."""

import shlex
from collections.abc import Iterator
from typing import Literal

from sixfold.core.run import JudgeInfo
from sixfold.workspace.records import LabelSource
from sixfold.workspace.workspace import Workspace


def is_assigned(workspace: Workspace, judge: JudgeInfo) -> bool:
    config = workspace.config
    return judge.name in (config.assignment(judge.dimension).judge or config.judge)


def command(
    verb: Literal["calibrate", "bias"], workspace: Workspace, judge: JudgeInfo, origin: LabelSource
) -> str:
    """It reads what the last calibration did, if the record knows where that is."""
    is_known = origin.inputs and (origin.labels or origin.label_field)
    words = [*_arguments(origin)] if is_known else ["PATH", "--labels", "TABLE"]
    # Without this, the command would test whoever is assigned.
    words += [] if is_assigned(workspace, judge) else ["--model", judge.name]
    return f"`sixfold {verb} {shlex.join(words)}`"


def _arguments(origin: LabelSource) -> Iterator[str]:
    fields = origin.reading.get("fields", {})
    flags = {
        "--labels": [origin.labels],
        "--label-field": [origin.label_field],
        "--source": [origin.source],
        "--pass-at": [origin.pass_at],
        "--fail-at": [origin.fail_at],
        "--column": origin.columns,
        "--dimension": origin.dimensions,
        "--dataset": [origin.reading.get("dataset")],
        "--field": [f"{name}={path}" for name, path in fields.items()],
        "--join": origin.reading.get("join", ()),
        "--policy": [origin.reading.get("policy")],
    }
    yield from origin.inputs
    for flag, values in flags.items():
        for value in values:
            if value is not None:
                yield from (flag, str(value))
