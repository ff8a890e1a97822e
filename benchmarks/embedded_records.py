"""Make the shipped records of the embedded judges, by running `sixfold calibrate` on public data.

    python -m benchmarks.embedded_records [--model embedded-large] [DIMENSION ...]

Run it after any change to those judges or their rubrics. It takes one item, chosen by hash, from
each task that their thresholds were not tuned on. It works in a scratch workspace, so that only the
records reach the repository.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

import sixfold
from benchmarks.public_data.labelled_transcripts import SETS, Labelled, data_folder
from sixfold.core.hashing import digest
from sixfold.providers.embedded import MODELS
from sixfold.trust.split import is_development
from sixfold.workspace.workspace import Workspace
from tests.support.transcripts import write_jsonl

REPOSITORY = Path(__file__).parent.parent
DIMENSIONS = list(dict.fromkeys(dimension for _, dimension in SETS.values()))


def held_out(dimension: str) -> list[Labelled]:
    data = data_folder()
    items = [item for read, about in SETS.values() if about == dimension for item in read(data)]
    items.sort(key=lambda item: digest(item.id))
    return list({item.task: item for item in items if not is_development(item.task)}.values())


def make_record(model: str, dimension: str, folder: Path) -> None:
    items, workspace = held_out(dimension), folder / "workspace"
    people = {"rater": "people", "source": "human"}
    rows = ({"item": item.id, "label": item.passed, **people} for item in items)
    transcripts = write_jsonl(folder / "items.jsonl", (item.record() for item in items))
    labels = write_jsonl(folder / "labels.jsonl", rows)
    sixfold.init(workspace)
    flags = ["--labels", labels, "--dimension", dimension, "--model", model]
    flags += ["--workspace", workspace]
    records = Workspace(workspace).records
    # `calibrate` tests for bias only a judge that clears the floors.
    for command in ("calibrate", "bias"):
        ending = subprocess.run([sys.executable, "-m", "sixfold", command, transcripts, *flags])
        if ending.returncode not in (0, 1, 3):  # Certified, refused or unproven: each is true.
            sys.exit(ending.returncode)
        if (record := records.load(model, dimension)) and record.bias:
            break
    if record is None:
        sys.exit("No record was made.")
    # The scratch files' names are not kept, so the record names the public sets instead.
    names = " and ".join(name for name, (_, about) in SETS.items() if about == dimension)
    origin = replace(record.origin, reading={"dataset": names})
    Workspace(REPOSITORY).records.save(replace(record, origin=origin))


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the embedded judges' shipped records.")
    parser.add_argument("dimensions", nargs="*", help=f"{' or '.join(DIMENSIONS)}; both by default")
    parser.add_argument("--model", choices=MODELS, default="embedded")
    options = parser.parse_args()
    for dimension in options.dimensions or DIMENSIONS:
        if dimension not in DIMENSIONS:
            parser.error(f"there is no public data for {dimension}")
        with tempfile.TemporaryDirectory() as folder:
            make_record(options.model, dimension, Path(folder))


if __name__ == "__main__":
    main()
