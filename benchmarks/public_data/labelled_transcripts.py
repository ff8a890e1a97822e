"""Turn three public sets that people labelled into transcripts and ratings tables.

    python -m benchmarks.public_data.labelled_transcripts OUTPUT_FOLDER

writes `<set>.jsonl` and `<set>-labels.csv` for EVOUNA (Wang et al., Apache-2.0), SummEdits
(Laban et al., Apache-2.0) and ExpertQA (Malaviya et al., MIT).
"""

import argparse
import csv
import gzip
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from sixfold.core.hashing import digest


class Labelled(Struct, frozen=True, kw_only=True):
    """A one-turn transcript and what a person made of it."""

    id: str
    task: str
    author: str | None = None
    request: str
    answer: str
    references: tuple[str, ...] = ()
    context: tuple[str, ...] = ()
    passed: bool

    def record(self) -> dict[str, Any]:
        """The transcript alone, as a line of JSONL holds it."""
        record = {
            "id": self.id,
            "task": self.task,
            "author": self.author,
            "messages": [
                {"role": "user", "content": self.request},
                {"role": "assistant", "content": self.answer},
            ],
            "references": self.references,
            "context": self.context,
        }
        return {key: value for key, value in record.items() if value}


def evouna(data: Path) -> Iterator[Labelled]:
    """Five systems' answers to each trivia question that the annotators did not mark improper."""
    for number, row in enumerate(load_json(data / "evouna/TQ.json.gz")):
        if row["improper"]:
            continue
        for system in ("fid", "gpt35", "chatgpt", "gpt4", "newbing"):
            yield Labelled(
                id=f"evouna-{number}-{system}",
                task=_task("evouna", row["question"]),
                author=system,
                request=row["question"],
                answer=row[f"answer_{system}"].strip(),
                references=tuple(filter(str.strip, row["golden_answer"].split("/"))),
                passed=row[f"judge_{system}"],
            )


def summedits(data: Path) -> Iterator[Labelled]:
    """Edited summaries. All those of one document are one task."""
    for domain in ("sales_call", "sales_email", "scitldr"):
        for number, row in enumerate(load_json(data / f"summedits/summedits_{domain}.json.gz")):
            yield Labelled(
                id=f"summedits-{domain}-{number}",
                task=_task("summedits", row["doc"]),
                request="Summarise the document.",
                answer=row["summary"],
                context=(row["doc"].strip(),),
                passed=row["label"] == 1,
            )


def expertqa(data: Path) -> Iterator[Labelled]:
    """Single claims with the passages that they cite. Only complete support is a pass.

    Claims that cite nothing, or a bare address, are left out: the expert could open the page, and
    a judge cannot.
    """
    with gzip.open(data / "expertqa/rand_val.jsonl.gz") as file:
        rows = [json.loads(line) for line in file]
    for number, row in enumerate(rows):
        for system, answer in row["answers"].items():
            for place, claim in enumerate(answer["claims"]):
                cited = [re.sub(r"^\[\d+\] \S+", "", text).strip() for text in claim["evidence"]]
                if any(cited) and claim.get("support") not in (None, "N/A"):
                    yield Labelled(
                        id=f"expertqa-{number}-{system}-{place}",
                        task=_task("expertqa", row["question"]),
                        author=system,
                        request=row["question"],
                        answer=claim["claim_string"],
                        context=tuple(filter(None, cited)),
                        passed=claim["support"] == "Complete",
                    )


SETS = {
    "evouna": (evouna, "outcome"),
    "summedits": (summedits, "grounding"),
    "expertqa": (expertqa, "grounding"),
}
"""Each set's reader, and the dimension that its labels are about."""


def write(name: str, data: Path, folder: Path) -> tuple[Path, Path]:
    """Write one set, and return the paths of its transcripts and its ratings table."""
    read, dimension = SETS[name]
    folder.mkdir(parents=True, exist_ok=True)
    transcripts, labels = folder / f"{name}.jsonl", folder / f"{name}-labels.csv"
    with transcripts.open("w") as lines, labels.open("w", newline="") as table:
        rows = csv.writer(table)
        rows.writerow(["item", "rater", "label", "dimension", "source", "task", "author"])
        for item in read(data):
            print(json.dumps(item.record()), file=lines)
            label = "pass" if item.passed else "fail"
            rows.writerow([item.id, "people", label, dimension, "human", item.task, item.author])
    return transcripts, labels


TAU_AIRLINE = "tau_airline/gpt-4o-airline.json.gz"
"""Sierra's tau-bench runs, within `data_folder()`."""


def data_folder() -> Path:
    """Where the public sets are. Exits, saying why, when they are absent."""
    data = Path(os.environ.get("SIXFOLD_SHARED", Path(__file__).parents[3] / "shared")) / "data"
    if not data.is_dir():
        print(f"Skipped: needs the public data sets. Set SIXFOLD_SHARED (looked in {data}).")
        sys.exit(0)
    return data


def load_json(path: Path) -> Any:
    return json.loads(gzip.decompress(path.read_bytes()))


def _task(name: str, text: str) -> str:
    return f"{name}-{digest(text.strip())[:10]}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the labelled public sets as our tables.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name in SETS:
        print(*write(name, data_folder(), folder))


if __name__ == "__main__":
    main()
