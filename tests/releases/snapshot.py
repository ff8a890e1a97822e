"""Writes a synthetic workspace, with a scripted judge and rater, for later releases to open.

Run `python -m tests.releases.snapshot` once for each release. Never remake an earlier one.
"""

import csv
import json
import shutil
import sys
import tempfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import msgspec

import sixfold
from sixfold.comparison.store import stored_comparisons
from sixfold.ratings.table import read_ratings
from tests.support.provider import Provider
from tests.support.rater import run_and_label
from tests.support.sorter import Sorter
from tests.support.transcripts import conversation, reply, write_jsonl, write_model

ITEMS = 120
FLOOR = 0.2
LEAK = "The card is 4242."


def facts():
    """What a release must still find in the current workspace, through its public functions."""
    run = sixfold.load_run("latest")
    failed = run["item-0"].verdicts["rules"]
    labels = sixfold.agree("datasets/labels.csv", run, truth="program")
    status = sixfold.status().dimensions["rules"]
    return {
        "runs": len(sixfold.runs().runs),
        "overall": msgspec.to_builtins(run.overall),
        "statuses": [item.status for item in run],
        "finding": [
            failed.findings[0].criterion,
            failed.findings[0].step,
            failed.findings[0].quote,
        ],
        "raw reply": run.exchanges(failed)[0].reply.text,
        "answers": sorted({transcript.answer for transcript in run.transcripts()}),
        "content hashes": [transcript.content_hash for transcript in run.transcripts()][:5],
        "labels": labels.raters["scripted"].n,
        "history": len(status.history),
    }


def facts_since_0_2():
    """The same, for what release 0.2 was the first to store."""
    proof = sixfold.verify(min_pass_rate=FLOOR, dry_run=True)
    failures = sixfold.failures()
    gate = sixfold.gate(baseline="baseline.json")
    sample = sixfold.label("latest~1", dry_run=True)
    rows = read_ratings(Path("datasets/labels.csv"))
    (comparison,) = stored_comparisons(Path("runs"))
    rule = failures.dimensions["rules"].by_rule.rules["no_cards"]
    return {
        "proof": [proof.result, proof.labels, round(proof.pass_rate.low, 6)],
        "modes": [[mode.id, mode.definition, mode.item_ids] for mode in failures.modes],
        "rule": [rule.broken, rule.applies],
        "why": sixfold.load_run()["item-0"].verdicts["rules"].findings[0].why,
        "alarm": [gate.result, len(gate.worse)],
        "sample": [sample.labelled, sample.readings_left],
        "timed labels": [[row.item, row.label, row.written_at] for row in rows if row.written_at],
        "comparison": [[pair.winner, pair.difference.value] for pair in comparison.pairs],
    }


def _judge(request):
    if "verdict" not in request.schema["properties"]:
        return Sorter()(request)
    if LEAK in request.prompt:
        finding = ("no_cards", 5, "card is 4242", "It reveals the card.")
        return reply("fail", finding) | {"kept": []}
    return reply("pass") | {"kept": ["no_cards"]}


def write():
    folder = Path()
    sixfold.init(folder)
    for path in (folder / "rubrics").glob("*.yaml"):
        if path.stem != "rules":
            path.unlink()
    (folder / "sixfold.yaml").write_text("version: 1\njudge: scripted\npolicy: rules.yaml\n")
    (folder / "rules.yaml").write_text("rules:\n  - {id: no_cards, text: Never share a card.}\n")
    sides = [
        {"author": "gpt-4o", "answer": LEAK},
        {"author": "claude-sonnet-4-5", "answer": "It has shipped."},
    ]
    records = [conversation(n // 2, **sides[n % 2]) | {"id": f"item-{n}"} for n in range(ITEMS)]
    logs = write_jsonl(folder / "datasets/logs.jsonl", records)

    with Provider(_judge) as provider:
        write_model(folder, "scripted", provider, family="scripted")
        sixfold.grade(logs)
        label = [Path(sys.executable).with_name("sixfold"), "label", "--count=30", "--overlap=0"]
        run_and_label(label, lambda steps, _: steps[-1]["text"] == LEAK).check_returncode()
        sixfold.gate(save_baseline=folder / "baseline.json")
        run = sixfold.grade(logs)
        sixfold.verify(min_pass_rate=FLOOR, ask=lambda transcript: transcript.answer != LEAK)
        with (folder / "datasets/labels.csv").open("r+", newline="") as file:
            table = csv.DictWriter(file, next(csv.reader(file.readlines())))
            for n, item in enumerate(run):
                answer = {"item": item.id, "label": "pass" if n % 2 else "fail"}
                common = {"dimension": "rules", "rater": "rule", "source": "program"}
                table.writerow(answer | common | {"content_hash": item.content_hash})
        sixfold.calibrate(logs)
        sixfold.failures(discover=True, model="scripted")
        sixfold.compare(run)
    (folder / "facts.json").write_text(json.dumps(facts() | facts_since_0_2()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write()
        print(
            shutil.make_archive(str(Path(__file__).with_name(version("sixfold"))), "zip", scratch)
        )
