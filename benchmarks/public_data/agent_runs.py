"""Public agent transcripts whose failures are known, as records that sixfold reads.

They are tau-bench's airline runs (Sierra, MIT), AgentRx (Barke et al., MIT) and Who&When (Zhang et
al., MIT). The first has a program's rewards. In the other two, people marked the step at fault.
"""

import json
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from benchmarks.public_data.labelled_transcripts import TAU_AIRLINE, load_json


class AgentRun(Struct, frozen=True, kw_only=True):
    """A transcript, with its labels kept apart from it."""

    id: str
    task: str
    parts: dict[str, Any]
    passed: bool
    root_step: int | None = None
    """The step that people blamed for the failure, numbered as sixfold numbers steps."""
    first_step: int | None = None
    """The earliest step at which they marked any mistake."""

    def record(self) -> dict[str, Any]:
        return {"id": self.id, "task": self.task, **self.parts}


def airline(data: Path) -> Iterator[AgentRun]:
    """Four trials of each of 50 tasks."""
    for row in load_json(data / TAU_AIRLINE):
        yield AgentRun(
            id=f"{row['task_id']}/{row['trial']}",
            task=str(row["task_id"]),
            parts=_tau_parts(row),
            passed=row["reward"] == 1,
        )


def agentrx(data: Path) -> Iterator[AgentRun]:
    """29 retail failures that people explained, and 37 successes by the program's reward."""
    folder = data / "agentrx"
    labels = json.loads((folder / "ground_truth/tau_ground_truth.json").read_text())
    by_task = {label["trajectory_id"]: label for label in labels}
    full = load_json(folder / "tau_retail/tau_dataset_full.json.gz")
    successes = [row for row in full if row["reward"]]
    for row in load_json(folder / "tau_retail/tau_dataset_failed.json.gz") + successes:
        name, steps, root = f"agentrx-{row['task_id']}", {}, None
        if not row["reward"]:
            label = by_task[row["task_id"]]
            steps = {int(f["failure_id"]): int(f["step_number"]) for f in label["failures"]}
            root = steps[int(label["root_cause"]["failure_id"])]
        yield AgentRun(
            id=name,
            task=name,
            parts=_tau_parts(row),
            passed=row["reward"] == 1,
            root_step=root,
            first_step=min(steps.values(), default=None),
        )


def who_and_when(data: Path) -> Iterator[AgentRun]:
    """56 failed runs of teams of agents. Two teams' runs on one question are one task."""
    with tarfile.open(data / "who_and_when/who_and_when.tar.gz") as archive:
        for member in sorted(archive, key=lambda member: member.name):
            if not member.name.endswith(".json"):
                continue
            row = json.load(archive.extractfile(member))
            messages = [_team_message(message) for message in row["history"]]
            if messages[0]["role"] != "user":
                messages.insert(0, {"role": "user", "content": row["question"]})
            step = int(row["mistake_step"]) + 1 + len(messages) - len(row["history"])
            path = Path(member.name)
            yield AgentRun(
                id=f"who-{path.parent.name.lower()}-{path.stem}",
                task=f"who-{row['question_ID'][:10]}",
                parts={"messages": messages, "references": [str(row["ground_truth"])]},
                passed=False,
                root_step=step,
                first_step=step,
            )


def _tau_parts(row: dict[str, Any]) -> dict[str, Any]:
    calls = [{"name": a["name"], "arguments": a["kwargs"]} for a in row["info"]["task"]["actions"]]
    return {"messages": row["traj"], "expected_calls": calls}


def _team_message(message: dict[str, Any]) -> dict[str, Any]:
    """These logs give `role` to whoever spoke, or use it for whose turn it was."""
    speaker = message.get("name") or message["role"]
    role = {"human": "user", "Computer_terminal": "tool"}.get(speaker, "assistant")
    named = {} if role == "user" else {"name": speaker}
    return {"role": role, "content": message["content"], **named}
