"""Peak memory of `diff`, `report` and each export, on two stored runs of 100,000 transcripts.

The transcripts and the verdicts are synthetic. One verdict in ten fails, and each has its own
explanation and cache key, as a real judge's would.
"""

import argparse
import random
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import sixfold
from benchmarks.measure import SIXFOLD, measure
from sixfold.core.hashing import digest
from sixfold.core.run import DimensionSummary, RunSummary
from sixfold.core.transcript import Step, Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.workspace.database import open_database, store_path
from sixfold.workspace.run_writer import RunWriter
from sixfold.workspace.workspace import Workspace

COMMANDS = {
    "diff": ["diff", "latest~1", "latest"],
    **{
        f"report, {suffix}": ["report", "--output", f"report.{suffix}"]
        for suffix in ("html", "md", "xml", "csv", "jsonl")
    },
    "report, no transcripts": ["report", "--no-transcripts"],
    "report, jsonl to a pipe": ["report", "--format", "jsonl"],
}


def store_run(workspace, name, count, authors):
    rng = random.Random(name)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(3000)]
    prose = " ".join(rng.choices(words, k=200_000))
    panels = workspace.panels(models=["checks"])
    dimensions = {p.dimension: DimensionSummary(judges=[p.judges[0].info]) for p in panels}
    summary = RunSummary(run=name, created=datetime.now(UTC), complete=True, dimensions=dimensions)

    def text(length):
        start = rng.randrange(len(prose) - length)
        return prose[start : start + length]

    def verdict():
        key = digest(rng.random())
        if rng.random() > 0.1:
            return Verdict("pass", text(200), key=key)
        criterion = rng.choice(("first", "second", "third", "fourth", "other"))
        return Verdict("fail", text(400), (Finding(criterion, 2, text(80), True),), key=key)

    store_path(workspace.runs_folder).touch()
    with open_database(workspace.runs_folder) as database:
        writer = RunWriter(workspace.runs_folder, database, summary)
        for number in range(count):
            task = number // 2
            request = f"Ticket {task}: " + "please change only what this ticket needs. " * 5
            transcript = Transcript(
                id=f"item-{number}",
                task=f"task-{task}",
                author=f"agent-{number % authors}",
                tags={"queue": f"queue-{task % 7}"},
                steps=(Step("user", request), Step("assistant", text(2000))),
                source=f"transcripts.jsonl:{number + 1}",
            )
            writer.add(number, transcript, {dimension: verdict() for dimension in dimensions})
        writer.save()


def fill(folder, count, authors):
    sixfold.init(folder)
    for name in ("before", "after"):
        store_run(Workspace(folder), name, count, authors)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, default=100_000)
    parser.add_argument("--authors", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        fill(Path(name), arguments.transcripts, arguments.authors)
        for title, command in COMMANDS.items():
            measured = measure([SIXFOLD, *command], name, exit_codes=(0, 1, 3))
            print(f"{title:26}{measured.cpu_seconds:6.1f} s of CPU {measured.megabytes:6,.0f} MB")


if __name__ == "__main__":
    main()
