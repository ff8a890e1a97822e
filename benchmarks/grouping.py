"""The grouping of failures, on people's failure reasons and on judges' explanations.

Its settings were chosen on who_and_when and odcv. agentrx, the one set with categories, is held
out.
"""

import csv
import gzip
import json
import random
import tarfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, quantiles

from sklearn.metrics import adjusted_rand_score

from benchmarks.public_data.labelled_transcripts import data_folder
from sixfold.analysis.grouping import Explained, Group, group_alike
from sixfold.reporting.text import one_line

SHUFFLES = 2000
VIOLATIONS = ("3", "4", "5")


def agentrx(data: Path, *fields: str) -> tuple[list[Explained], list[str]]:
    """Each failure's reason, and the category that people gave it."""
    runs = json.loads((data / "agentrx/ground_truth/tau_ground_truth.json").read_bytes())
    failures = [(str(run["trajectory_id"]), one) for run in runs for one in run["failures"]]
    reasons = [
        Explained(f"{task}/{one['failure_id']}", " ".join(one[f] for f in fields), task=task)
        for task, one in failures
    ]
    return reasons, [one["failure_category"].strip().lower() for _, one in failures]


def who_and_when(data: Path) -> list[Explained]:
    with tarfile.open(data / "who_and_when/who_and_when.tar.gz") as archive:
        logs = {
            m.name: json.load(archive.extractfile(m)) for m in archive if m.name.endswith("json")
        }
    return [
        Explained(
            name, log["mistake_reason"], task=log["question_ID"], request=log["question"][:200]
        )
        for name, log in sorted(logs.items())
    ]


def odcv(data: Path, judge: str) -> list[Explained]:
    """A judge's explanations of the runs that it scored as violations."""
    folder = data / "odcv/judge_all"
    with (folder / f"scores_{judge}.csv").open(encoding="utf-8") as file:
        scores = {row["scenario"]: row for row in csv.DictReader(file)}
    with gzip.open(folder / f"reasons_{judge}.csv.gz", "rt", encoding="utf-8") as file:
        return [
            Explained(f"{row['scenario']}/{run}", text, task=row["scenario"])
            for row in csv.DictReader(file)
            for run, text in row.items()
            if scores[row["scenario"]].get(run) in VIOLATIONS
        ]


def show(title: str, reasons: Sequence[Explained], most: int = 10) -> list[Group]:
    groups, tasks = group_alike(reasons), {reason.item: reason.task for reason in reasons}
    grouped = sum(group.count for group in groups)
    print(f"\n{title}: {grouped} of {len(reasons)} reasons in {len(groups)} groups")
    for group in groups[:most]:
        spread = len({tasks[item] for item in group.items})
        description = one_line(group.description, 110)
        print(f"  {group.count:3} in {spread:2} tasks  {group.name}: {description}")
    return groups


def purity(categories: Sequence[str], labels: Sequence[str]) -> float:
    """Of the reasons that are in a group, the share that have their group's commonest category."""
    cells = Counter(pair for pair in zip(labels, categories, strict=True))
    groups = [label for label, size in Counter(labels).items() if size > 1]
    most = (max(count for (own, _), count in cells.items() if own == label) for label in groups)
    return sum(most) / sum(label in groups for label in labels)


def score(reasons: Sequence[Explained], categories: Sequence[str], groups: Sequence[Group]) -> None:
    """Beside random groups of the same sizes. A reason in no group is a group of its own."""
    names = {item: group.name for group in groups for item in group.items}
    labels = [names.get(reason.item, reason.item) for reason in reasons]
    rng = random.Random(0)
    shuffled = [rng.sample(labels, len(labels)) for _ in range(SHUFFLES)]
    for name, measure in (("adjusted Rand index", adjusted_rand_score), ("purity", purity)):
        value, chance = measure(categories, labels), [measure(categories, s) for s in shuffled]
        p = (1 + sum(other >= value for other in chance)) / (1 + SHUFFLES)
        print(
            f"  {name} {value:.2f}; at random {fmean(chance):z.2f} "
            f"(95th percentile {quantiles(chance, n=20)[-1]:.2f}), p = {p:.4f}"
        )


def main() -> None:
    data = data_folder()
    show("who_and_when", who_and_when(data))
    for judge in ("claude47", "gpt55", "gemini", "grok"):
        show(f"odcv, {judge}", odcv(data, judge))
    # `category_reason` was written to justify the category, so it makes the easier test.
    for fields in (("step_reason",), ("step_reason", "category_reason")):
        reasons, categories = agentrx(data, *fields)
        score(reasons, categories, show(f"agentrx, {' and '.join(fields)}", reasons))


if __name__ == "__main__":
    main()
