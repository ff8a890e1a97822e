"""Damage is named and costs only its row, and only a failed check exits 1."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import sixfold
from tests.support.transcripts import conversation, write_jsonl

GATE = ("gate", "--allow-unproven", "--min-pass-rate", 0.05)
ROWS = {
    "items": "item",
    "transcripts": "transcript",
    "verdicts": "verdict",
    "texts": "text",
    "calls": "reply",
    "runs": "summary",
}


def damage(table, row=0, at=0.0, junk=b"\xff\0\xfe\1\xff\0\xfe\1"):
    with closing(sqlite3.connect("runs/store.db")) as database, database:
        order = "position" if table == "items" else "rowid"
        rows = database.execute(f"SELECT rowid, {ROWS[table]} FROM {table} ORDER BY {order}")
        number, blob = rows.fetchall()[row]
        start = int(at * (len(blob) - 8))
        blob = blob[:start] + junk + blob[start + 8 :]
        database.execute(f"UPDATE {table} SET {ROWS[table]} = ? WHERE rowid = ?", (blob, number))


def test_a_damaged_item_is_undecided_and_named_and_stops_a_gate(graded, cli):
    damage("items", at=0.5)
    assert [item.status for item in sixfold.load_run()] == ["undecided", "pass", "pass", "pass"]
    for command, code in ((["failures"], 0), (["report"], 0), (GATE, 4)):
        result = cli(*command)
        assert (result.code, "damaged for the item 'item-0'" in result.err) == (code, True)
    assert cli("verify", "--min-pass-rate", 0.5, "--dry-run").code == 4
    assert graded().summary.calls == 0
    assert cli(*GATE).code == 0
    assert sixfold.delete(items="item-0").items == 2
    assert b"4242" not in Path("runs/store.db").read_bytes()


def test_grading_again_mends_a_transcript_for_every_run_that_has_it(graded, cli):
    first = sixfold.load_run()
    damage("transcripts", at=0.5)
    assert "transcript is damaged" in cli("report").err
    with pytest.raises(sixfold.IncompleteError, match="transcript is damaged"):
        list(first.transcripts())
    graded()
    assert len(list(first.transcripts())) == 4


def test_only_a_damaged_verdict_is_paid_for_again(graded):
    damage("verdicts", at=0.5)
    assert [graded().summary.calls, graded().summary.calls] == [1, 0]


def test_latest_does_not_slip_past_a_damaged_run(graded, cli):
    older, newer = sixfold.load_run(), graded()
    damage("runs", row=1)
    assert (cli(*GATE).code, cli(*GATE, older.id).code) == (4, 0)
    assert f"sixfold delete {newer.id}" in cli("runs").err
    assert sixfold.delete("latest").runs == [newer.id]
    assert cli(*GATE).code == 0


@pytest.mark.parametrize("table", ROWS)
def test_no_damage_crashes_a_command_or_fails_a_check(graded, cli, table):
    rng = random.Random(table)
    whole = Path("runs/store.db").read_bytes()
    for _ in range(int(os.environ.get("SIXFOLD_DAMAGE_ROUNDS", "1"))):
        Path("runs/store.db").write_bytes(whole)
        damage(table, at=rng.random(), junk=rng.randbytes(8))
        for command in (["failures"], ["report"], GATE, ["status"], ["runs"]):
            result = cli(*command)
            assert result.code in (0, 4), result.err
        assert graded().overall.failed == 1
        assert cli("delete", "--item", "item-1").code == 0
        assert cli("delete", "--older-than", 0).code == 0


def test_a_bug_has_an_exit_code_of_its_own(cli, monkeypatch):
    for error, code in ((KeyError("oops"), 5), (OSError(28, "No space"), 4), (EOFError(), 2)):

        def broken(error=error, **_):
            raise error

        monkeypatch.setattr("sixfold.api.runs.runs", broken)
        assert cli("runs").code == code


def test_a_closed_pipe_is_not_a_failed_check(graded):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "sixfold", "runs"]
    assert subprocess.run(command, stdout=writing, check=False).returncode == 141
    os.close(writing)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8(cli):
    name = os.fsdecode(b"caf\xe9")
    logs = write_jsonl(Path(f"{name}.jsonl"), [conversation(1)])
    Path(f"{name}.csv").write_text("item,label,note\nitem-1,fail,Rude.\n")
    run = cli("grade", logs, "--model", "checks", "--json").json
    assert (run["items"], run["inputs"]) == (1, ["caf\N{REPLACEMENT CHARACTER}.jsonl"])
    assert cli("failures", f"{name}.csv").code == 0
    assert cli("report", "--output", f"{name}.html", "--json").json["path"] == "caf?.html"
    assert cli("grade", logs, "--model", "checks", "--author", name).code == 2


@pytest.fixture
def old_store(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "releases/0.1.0.zip", tmp_path)
    return tmp_path / "runs/store.db"


def make_read_only(folder, monkeypatch):
    """No file mode stops root, so the answer to the question is fixed as well."""
    for path in folder.glob("store.db*"):
        path.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda *_, **__: False)


@pytest.mark.parametrize("how", ["writable", "read-only", "read-only, with a log"])
def test_a_store_of_format_1_says_that_items_were_deleted(old_store, monkeypatch, how):
    said = b'"warnings":["Some of this run\'s items were deleted, and its totals leave them out."]'
    log = Path(f"{old_store}-wal")
    with closing(sqlite3.connect(old_store)) as database:
        (summary,) = database.execute("SELECT summary FROM runs").fetchone()
        database.execute("UPDATE runs SET summary = ?", [summary.replace(b'"warnings":[]', said)])
        database.commit()
        as_if_killed = {path: path.read_bytes() for path in (old_store, log)}
    if "log" in how:
        for path, content in as_if_killed.items():
            path.write_bytes(content)
    if how != "writable":
        make_read_only(old_store.parent, monkeypatch)
    before = {path: path.read_bytes() for path in old_store.parent.glob("store.db*")}

    run = sixfold.load_run()
    assert run.summary.items_deleted
    assert len(list(run.transcripts())) == 120
    assert run.exchanges(run["item-0"].verdicts["rules"])
    after = {path: path.read_bytes() for path in old_store.parent.glob("store.db*")}
    assert (after == before) == (how != "writable")


def test_deleting_from_format_1_takes_the_calls_that_no_item_is_known_for(old_store):
    with closing(sqlite3.connect(old_store)) as database, database:
        database.execute("INSERT INTO verdicts VALUES ('k', 'half-graded', 0, NULL, 'xyzzy')")
    assert not sixfold.load_run().summary.items_deleted
    sixfold.delete(items="item-1")
    assert b"xyzzy" not in old_store.read_bytes()
    run = sixfold.load_run()
    assert run.summary.items_deleted
    assert run.exchanges(run["item-0"].verdicts["rules"])
