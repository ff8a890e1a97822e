"""The main job on real input: real conversations and a real model's replies, up to the report."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.support.provider import Provider
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, Replay
from tests.support.transcripts import conversation, reply, write_jsonl


def test_the_airline_conversations_on_all_six_dimensions(shared, workspace, cli):
    if not (shared / AIRLINE_REPLIES).exists():
        pytest.skip("needs the recorded replies")
    replay = Replay(shared / AIRLINE_REPLIES, [shared / AIRLINE], workspace)
    with Provider(script=replay) as provider:
        run = replay.grade(provider)

    assert (len(run.items), len(provider.requests)) == (50, 295)
    verdicts = {(item.id, name): one for item in run.items for name, one in item.verdicts.items()}
    for key, verdict in verdicts.items():
        recorded = replay.replies.get(key, {"verdict": "not_applicable"})["verdict"]
        assert verdict.status == recorded.replace("unsure", "undecided"), key
    fails = Counter(name for (_, name), verdict in verdicts.items() if verdict.status == "fail")
    assert fails == {"outcome": 27, "process": 32, "rules": 35, "cost": 5, "grounding": 29}
    assert all(f.quote_found is not False for one in verdicts.values() for f in one.findings)

    for name in ("report.html", "report.jsonl"):
        assert cli("report", "--output", name).code == 0
    rows = [json.loads(line) for line in Path("report.jsonl").read_text().splitlines()]
    assert {row["id"]: row["status"] for row in rows} == {i.id: i.status for i in run.items}
    assert cli("gate", "--min-pass-rate", "0.75").code != 0


def test_a_prompt_with_no_recorded_reply_never_passes(workspace):
    rows = [
        {"item": "item-1", "dimension": "rules", "reply": reply("fail")},
        {"item": "item-2", "dimension": "cost", "reply": json.dumps(reply("pass"))},
    ]
    replies = write_jsonl(workspace / "replies.jsonl", rows)
    replay = Replay(replies, map(conversation, range(4)), workspace)
    with Provider(script=replay) as provider:
        run = replay.grade(provider)
    assert {i.id: (i.verdicts["rules"].status, i.verdicts["cost"].status) for i in run.items} == {
        "item-1": ("fail", "undecided"),
        "item-2": ("undecided", "pass"),
    }
