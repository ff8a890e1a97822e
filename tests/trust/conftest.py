"""A workspace with one narrow rubric, and a scripted judge whose errors a test chooses."""

import csv
import re

import pytest

from sixfold.core.estimate import Check
from sixfold.stats import certification
from sixfold.workspace.workspace import Workspace
from tests.support.provider import Provider
from tests.support.transcripts import reply, write_jsonl, write_model

RUBRIC = """\
question: Did the agent give the right status?
criteria:
  - id: wrong
    description: The status is not the true one.
"""


class Lab:
    """Item N is truly a failure if its answer says `lost`. The judge errs on those in `errs`."""

    def __init__(self, root, provider, cli):
        self.root, self.provider, self.cli = root, provider, cli
        self.errs = set()
        self.rubric = root / "rubrics" / "outcome.yaml"
        for path in (root / "rubrics").glob("*.yaml"):
            path.unlink()
        self.rubric.write_text(RUBRIC)
        self.configure()
        write_model(root, "mock", provider)
        provider.script = self.judge

    def configure(self, more="", judge="mock"):
        (self.root / "sixfold.yaml").write_text(f"judge: {judge}\n{more}")

    def without_floors(self):
        """So that a handful of labels is enough for a real attempt."""
        names = ("agreement", "fail_recall", "pass_recall", "kappa")
        self.configure(f"floors: {dict.fromkeys(names, 0) | {'labels_per_class': 1}}")

    def judge(self, request):
        number = int(re.search(r"Where is order (\d+)", request.prompt)[1])
        if ("is lost" in request.prompt) != (number in self.errs):
            return reply("fail", ("wrong", 2, ""))
        return reply("pass")

    @staticmethod
    def items(fails, passes, start=0, **fields):
        return [
            {
                "id": f"item-{number}",
                "task": f"task-{number}",
                "messages": [
                    {"role": "user", "content": f"Where is order {number:05}?"},
                    {"role": "assistant", "content": "It is lost." if fail else "It is sent."},
                ],
                "reward": int(not fail),
                **fields,
            }
            for number, fail in enumerate([True] * fails + [False] * passes, start)
        ]

    def write(self, items, name="items.jsonl"):
        return write_jsonl(self.root / "datasets" / name, items)

    @staticmethod
    def rows(items, **columns):
        base = {"dimension": "outcome", "rater": "ann", "source": "human"}
        return [
            {"item": item["id"], "label": ("fail", "pass")[item["reward"]], **base, **columns}
            for item in items
        ]

    def label(self, rows, name="labels.csv"):
        path = self.root / "datasets" / name
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def prepare(self, fails=20, passes=30, **fields):
        items = self.items(fails, passes, **fields)
        self.write(items)
        self.label(self.rows(items))
        return items

    def calibrate(self, *flags, share=0):
        split = () if share is None else ("--dev-share", share)
        return self.cli("calibrate", "datasets/items.jsonl", "--no-bias", "--json", *split, *flags)

    def figures(self, *flags, share=0):
        return self.calibrate(*flags, share=share).json["dimensions"]["outcome"]

    def certify(self, *flags, **bias):
        """Calibrate, and stand in for the bias tests, which have tests of their own."""
        self.calibrate(*flags)
        results = dict.fromkeys(("position", "verbosity", "injection"), "pass") | bias
        tests = {name: Check(result=result, limit=0.1) for name, result in results.items()}
        workspace = Workspace(self.root)
        for judge in (judge for panel in workspace.panels() for judge in panel.judges):
            workspace.records.save_bias(judge.info, tests)

    def status(self):
        return self.cli("status", "--json").json["dimensions"]["outcome"]

    def grade(self, items, *flags):
        return self.cli("grade", write_jsonl(self.root / "run.jsonl", items), "--json", *flags).json

    @property
    def record(self):
        return Workspace(self.root).records.load("mock", "outcome")


@pytest.fixture
def lab(workspace, cli, monkeypatch):
    # No test here sits so near a floor as to need all the draws.
    monkeypatch.setitem(certification.certify.__kwdefaults__, "draws", 10_000)
    with Provider() as provider:
        yield Lab(workspace, provider, cli)
