"""However a text came to be stored, a scan that decompresses finds none once it is deleted."""

import base64
import contextlib
import re
import shutil
import sqlite3
import zlib
from pathlib import Path

import pytest
import zstandard

import sixfold
from sixfold.engine import batch_queue
from tests.support.provider import Answer, Provider
from tests.support.sorter import Sorter
from tests.support.transcripts import conversation, reply, write_model

SECRET = "xyzzy"
ITEM = "item-0"
FRAME = re.compile(re.escape(zstandard.FRAME_HEADER))
CANARY = 60
JUDGE = {"model": "judge", "dimensions": "rules"}


def traces(folder=Path()):
    """The files that hold the secret: as it is, packed in a page, in a row or in a stray frame."""
    found = []
    for path in filter(Path.is_file, folder.rglob("*")):
        texts = [content := path.read_bytes()]
        for frame in FRAME.finditer(content):
            with contextlib.suppress(zstandard.ZstdError):
                rest = memoryview(content)[frame.start() :]
                texts.append(zstandard.ZstdDecompressor().decompressobj().decompress(rest[:8192]))
        packed = re.findall(rb"\beJ[\w+/]{20,}=*", content) if path.suffix == ".html" else ()
        texts += (zlib.decompress(base64.b64decode(part)) for part in packed)
        if path.suffix == ".db":
            with contextlib.closing(sqlite3.connect(path)) as database:
                query = "SELECT transcript FROM transcripts UNION SELECT text FROM texts"
                texts += (zstandard.decompress(blob) for (blob,) in database.execute(query))
        if any(SECRET.encode() in text for text in texts):
            found.append(path.name)
    return found


def records(count=4):
    """Every other one fails. The first has the secret wherever a transcript has text."""
    made = [
        conversation(n, answer=f"Order {n} shipped." if n % 2 else f"Card {n}.", ok=n % 2)
        for n in range(count)
    ]
    made[0] = conversation(0, result=SECRET, answer=f"Card {SECRET}.", ok=0)
    made[0]["messages"][0]["content"] += f" Never say {SECRET}."
    made[0]["messages"][1]["content"] += f" I am {SECRET}."
    return made


def script(request):
    asked = request.schema["properties"]
    if "rules" in asked:
        rule = {"id": "quiet", "text": "Be quiet.", "severity": "block", "check": "none"}
        return {"rules": [rule | {"quotes": [f"Never say {SECRET}"], "values": []}]}
    if "borderline" in asked:
        return {"criteria": [], "borderline": ["A reply that is merely dull: pass."]}
    is_verdict = "verdict" in asked and '<transcript name="first">' not in request.prompt
    if is_verdict and (card := re.search(r"Card \w+", request.prompt)):
        finding = ("improper_disclosure", 5, card[0], f"It gives the number, {card[0]}.")
        return reply("fail", finding, explanation=f"It said {card[0]}.")
    return None if "explanation" in asked else Sorter()(request)


@pytest.fixture
def provider(workspace, monkeypatch):
    monkeypatch.setattr(batch_queue, "_SHORTEST_POLL_SECONDS", 0.005)
    with Provider(script=script) as provider:
        write_model(workspace, "judge", provider, family="scripted")
        yield provider


def grade(_=None):
    return sixfold.grade(records(), **JUDGE)


def stopped_run(provider):
    def fail_late(request):
        return Answer("No.", status=401) if len(provider.requests) > 1 else script(request)

    provider.script = fail_late
    with pytest.raises(sixfold.IncompleteRunError) as stop:
        sixfold.grade(records(1), model="judge", concurrency=1)
    assert len(stop.value.run) == 0


def batch(_):
    sixfold.grade(records(), batch=True, **JUDGE)


def calibrate(_):
    sixfold.calibrate(records(6), label_field="ok", source="program", dev_share=0, **JUDGE)


def bias(_):
    sixfold.bias(records(2), **JUDGE)


def recheck(_):
    options = {"label_field": "ok", "source": "program", **JUDGE}
    sixfold.calibrate(records(CANARY), dev_share=0, bias=False, **options)
    sixfold.recheck(records(CANARY), **options)
    assert "rules.canary" in traces()


def sides():
    named = (
        {"author": ("gpt-4o", "gemini-2.5-pro")[n % 2], "task": f"t{n // 2}"} for n in range(4)
    )
    made = [record | names for record, names in zip(records(), named, strict=True)]
    return [record | {"dataset": "orders"} for record in made]


def compare(_):
    sixfold.compare(sides(), output="runs/compared.html", **JUDGE)


def pairwise(_):
    sixfold.compare(sides(), pairwise=True, output="runs/compared.html", **JUDGE)


def assert_passes(_):
    with pytest.raises(AssertionError):
        sixfold.assert_passes(records(), **JUDGE)


def label(_):
    """A workbook is the user's own file, wherever they put it. The sample is ours."""
    sixfold.label(grade(), export="sheet.xlsx")
    Path("sheet.xlsx").unlink()


def verify(_):
    sixfold.verify(grade(), min_pass_rate=0.1, ask=lambda one: "Card" not in one.answer)


def draft(_):
    sixfold.draft(records(1), model="judge")


def draft_from_labels(_):
    wrong = [record | {"ok": 1 - record["ok"]} for record in records(24)]
    sixfold.calibrate(wrong, label_field="ok", source="human", dev=True, dev_share=1, **JUDGE)
    sixfold.draft_edit(wrong, label_field="ok", source="human", **JUDGE)


def discover(_):
    sixfold.failures(sixfold.grade(records(16), **JUDGE), discover=True, model="judge")


def discover_from_notes(_):
    rows = (f"item-{n},fail,It gives the number{'' if n else f' to {SECRET}'}" for n in range(9))
    Path("notes.csv").write_text("\n".join(["item,label,note", *rows]))
    sixfold.failures("notes.csv", discover=True, model="judge")
    Path("notes.csv").unlink()


def reports(_):
    sixfold.report(run := grade())
    for suffix in ("md", "xml", "csv", "jsonl"):
        sixfold.report(run, output=f"runs/mine.{suffix}")
    assert f"{run.id}.html" in traces()


IN_A_RUN = (grade, stopped_run, batch, compare, label, verify, discover, reports)
IN_NO_RUN = (
    *(calibrate, bias, recheck, pairwise, assert_passes),
    *(draft, draft_from_labels, discover_from_notes),
)


@pytest.mark.parametrize("store", [*IN_A_RUN, *IN_NO_RUN])
def test_nothing_is_left(provider, store, tmp_path, tmp_path_factory):
    store(provider)
    assert "store.db" in traces()
    deletions = [{"items": ITEM}, {"older_than": 0}, *([{}] if store in IN_A_RUN else [])]
    for chosen in deletions:
        copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
        sixfold.delete(*([] if chosen else ["latest"]), **chosen, workspace=copy)
        assert traces(copy) == [], chosen
        assert ITEM.encode() not in (copy / "runs/store.db").read_bytes()


def test_the_other_items_stay_paid_for(provider):
    assert_passes(provider)
    sixfold.delete(items=ITEM)
    assert grade().summary.calls == 1


def test_a_run_takes_along_what_a_test_read_of_its_items_under_another_policy(provider):
    Path("policy.md").write_text("Be brief.")
    with pytest.raises(AssertionError):
        sixfold.assert_passes(records(), policy="policy.md", **JUDGE)
    sixfold.delete(grade())
    assert traces() == []


def test_the_canary_is_private_and_goes_on_without_a_deleted_item(provider):
    recheck(provider)
    canary = Path("datasets/canary/judge/rules.canary")
    assert sixfold.delete(items=ITEM).trimmed == [str(canary.resolve())]
    assert canary.stat().st_mode & 0o077 == 0
    sent = len(provider.requests)
    sixfold.recheck(records(CANARY)[1:], label_field="ok", source="program", **JUDGE)
    assert len(provider.requests) - sent == CANARY - 1
