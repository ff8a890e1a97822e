"""A graded workspace, and the real function serving it from a thread."""

import asyncio
import csv
from concurrent.futures import Future
from contextlib import suppress
from itertools import pairwise
from threading import Thread

import httpx
import openpyxl
import pytest

import sixfold
from sixfold.stats import certification
from tests.support.browser import chromium, page  # noqa: F401
from tests.support.provider import Provider
from tests.support.transcripts import reply, write_jsonl, write_model

RUBRIC = """\
# Ours.
question: Is it free of {word}?  # Kept short.
criteria:
  - id: bad
    description: The answer says {word}.
"""
WORDS = {"outcome": "mistakes", "rules": "breaches"}


class Shop:
    """Every fifth answer has mistakes, and every seventh has breaches. The judge sees both."""

    def __init__(self, root, provider):
        self.root, self.path, self.servers = root, root / "datasets" / "labels.csv", []
        for path in (root / "rubrics").glob("*.yaml"):
            path.unlink()
        for name, word in WORDS.items():
            (root / "rubrics" / f"{name}.yaml").write_text(RUBRIC.format(word=word))
        (root / "sixfold.yaml").write_text("judge: mock\n")
        write_model(root, "mock", provider)
        provider.script = self.judge

    @staticmethod
    def judge(request):
        word = next(word for word in WORDS.values() if f"free of {word}" in request.prompt)
        if f"+{word}" in request.prompt:
            return reply("fail", ("bad", 2, f"+{word}"), explanation="JUDGE-SAYS so.")
        return reply("pass", explanation="JUDGE-SAYS so.")

    def grade(self, count, start=0, more="", trials=1, **options):
        records = (
            {
                "id": f"secret-author.{n}",
                "task": f"task-{n // trials}",
                "author": "secret-author",
                "messages": [
                    {"role": "user", "content": f"Where is order {n:05}?"},
                    {
                        "role": "assistant",
                        "content": f"Sent.{' +mistakes' * (n % 5 == 0)}"
                        f"{' +breaches' * (n % 7 == 0)}{more}",
                    },
                ],
            }
            for n in range(start, start + count)
        )
        return sixfold.grade(write_jsonl(self.root / "run.jsonl", records), **options)

    def serve(self, command=sixfold.label, **options):
        self.servers.append(Served(command, options))
        return self.servers[-1]

    def label_by_workbook(self, rater="ann", say=None, **options):
        """Answer in the Label sheet, by default truly, and return it as CSV."""
        path = self.root / "sheet.xlsx"
        sixfold.label(export=path, rater=rater, **options)
        header, *lines = map(list, openpyxl.load_workbook(path)["Label"].values)
        path.unlink()
        for above, line in pairwise(lines):
            if line[0]:
                line[4:-1] = [(say or self.truth)(above[2], name) for name in header[4:-1]]
        with path.with_suffix(".csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *lines])
        return sixfold.label(import_from=path.with_suffix(".csv"), rater=rater)

    def rows(self):
        with self.path.open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    @staticmethod
    def truth(text, dimension):
        return "fail" if f"+{WORDS[dimension]}" in text else "pass"


class Served:
    def __init__(self, command, options):
        ready = Future()

        def serve():
            def on_ready(state):
                ready.set_result((state, asyncio.current_task()))

            with suppress(asyncio.CancelledError):
                self.result = command(on_ready=on_ready, **options)

        self.thread = Thread(target=serve, daemon=True)
        self.thread.start()
        self.state, self.task = ready.result(timeout=60)
        self.url = self.state.url
        self.client = httpx.Client(trust_env=False, verify=False)

    def post(self, path, rater, **fields):
        return self.client.post(self.url.replace("/?", f"/{path}?"), json={"rater": rater} | fields)

    def label(self, rater, say=Shop.truth, most=10_000, note=""):
        """Answer until nothing is left, and return the keys that were shown."""
        state, keys = self.post("next", rater).json(), []
        while "key" in state and len(keys) < most:
            keys.append(state["key"])
            text = state["transcript"]["steps"][1]["text"]
            asked = (question["dimension"] for question in state["questions"])
            marks = {name: {"label": say(text, name), "note": note} for name in asked}
            state = self.post("answer", rater, key=keys[-1], marks=marks).raise_for_status().json()
        return keys

    def stop(self):
        if not self.task.done():
            self.task.get_loop().call_soon_threadsafe(self.task.cancel)
        self.thread.join()
        self.client.close()


@pytest.fixture
def shop(workspace, monkeypatch):
    # No test here sits so near a floor as to need all the draws.
    monkeypatch.setitem(certification.certify.__kwdefaults__, "draws", 10_000)
    with Provider() as provider:
        shop = Shop(workspace, provider)
        yield shop
    for server in shop.servers:
        server.stop()
