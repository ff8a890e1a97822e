"""Failure modes from a model's recorded replies: on the airline run, and against people's.

    python -m benchmarks.modes FOLDER --replies FILE [--verdicts FILE]

FOLDER gets a workspace for each set. The replies file has a JSON line for each `prompt`, by the
name that it is given here, with its `reply`. Prompts that have no reply yet are written to
FOLDER/prompts.txt, for a model that has seen no label to answer. Later prompts depend on the
answers to earlier ones, so it takes up to four rounds. The second sorting lists the modes
backwards: give its prompts to a model that has not seen the first.

AgentRx's reasons are given without their categories, which only score the result.
"""

import argparse
import csv
import json
import re
import shutil
from pathlib import Path

from sklearn.metrics import adjusted_rand_score

import sixfold
from benchmarks.grouping import agentrx
from benchmarks.public_data.labelled_transcripts import data_folder
from sixfold.analysis.grouping import group_alike
from sixfold.core.hashing import digest
from sixfold.reporting.terminal.failures import print_failures
from tests.support.provider import Answer, Provider
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, Replay
from tests.support.transcripts import judged_by


class Recorded:
    """A script for `Provider`, which notes the prompts that it cannot answer."""

    def __init__(self, path: Path) -> None:
        lines = path.read_text("utf-8").splitlines() if path.exists() else []
        self.replies = {row["prompt"]: row["reply"] for row in map(json.loads, lines)}
        self.missing: dict[str, str] = {}
        self.provider = Provider(script=self)

    def __call__(self, request):
        name = digest(request.prompt)[:10]
        if name in self.replies:
            return self.replies[name]
        self.missing[name] = request.prompt
        if "modes" in request.schema["properties"]:
            return Answer("No reply is recorded.", status=400)
        # A stand-in lets the other prompts of this round be written. Its result is thrown away.
        mode = re.search(r"<modes>\n(\w+)", request.prompt)[1]
        numbers = re.findall(r"(?m)^(\d+)\. ", request.prompt)
        return {"findings": [{"n": int(n), "mode": mode} for n in numbers]}

    def sort(self, source, workspace: Path) -> sixfold.Failures | None:
        """`None` until every prompt has its reply."""
        before = len(self.missing)
        model = judged_by(self.provider, "openai/sorter")
        try:
            result = sixfold.failures(source, discover=True, workspace=workspace, **model)
        except sixfold.IncompleteError:
            result = None
        return result if len(self.missing) == before else None


def on_airline(workspace: Path, recorded: Recorded, verdicts: Path) -> None:
    replay = Replay(verdicts, [data_folder().parent / AIRLINE], workspace)
    with Provider(script=replay) as provider:
        run = replay.grade(provider)
    if result := recorded.sort(run, workspace):
        print_failures(result)


def against_people(workspace: Path, recorded: Recorded) -> None:
    reasons, categories = agentrx(data_folder(), "step_reason")
    with (table := workspace / "reasons.csv").open("w", encoding="utf-8", newline="") as file:
        rows = ((one.item, one.task, "people", "fail", one.text) for one in reasons)
        csv.writer(file).writerows([("item", "task", "rater", "label", "note"), *rows])
    if (result := recorded.sort(table, workspace)) is None:
        return
    print_failures(result)
    groupings = {
        "modes": {item: mode.id for mode in result.modes for item in mode.item_ids},
        "words": {item: group.name for group in group_alike(reasons) for item in group.items},
    }
    for method, names in groupings.items():
        labels = [names.get(one.item, one.item) for one in reasons]
        score = adjusted_rand_score(categories, labels)
        print(f"AgentRx, {len(reasons)} reasons, by {method}: adjusted Rand index {score:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="its `airline` and `agentrx` are made anew")
    parser.add_argument("--replies", type=Path, required=True)
    parser.add_argument("--verdicts", type=Path, help="the judges' replies on the airline run")
    given = parser.parse_args()
    airline, retail = given.folder / "airline", given.folder / "agentrx"
    for workspace in (airline, retail):
        shutil.rmtree(workspace, ignore_errors=True)
        sixfold.init(workspace)

    recorded = Recorded(given.replies)
    with recorded.provider:
        on_airline(airline, recorded, given.verdicts or data_folder().parent / AIRLINE_REPLIES)
        against_people(retail, recorded)
    blocks = (f"######## PROMPT {name}\n{text}\n\n" for name, text in recorded.missing.items())
    (given.folder / "prompts.txt").write_text("".join(blocks), "utf-8")
    print(f"{len(recorded.missing)} prompts have no reply yet.")


if __name__ == "__main__":
    main()
