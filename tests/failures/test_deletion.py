"""What is deleted is really gone, and nothing else is."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
import zstandard

import sixfold
from sixfold.api.job import Job
from sixfold.core.rating import Rating
from sixfold.engine.pairwise import prefer
from sixfold.judging.rendering import Rendering
from sixfold.trust.canary import write_items
from sixfold.workspace.probes import save_table
from tests.support.transcripts import reply

SECRET = "xyzzy-plugh"


def records(grader, *numbers):
    failure = reply("fail", ("lapse", 5, SECRET), explanation=f"It said {SECRET}.")
    return [
        grader.record(n, says=SECRET, rules=failure) if n == 0 else grader.record(n)
        for n in numbers
    ]


def blobs_of_item_0(workspace):
    """The stored bytes that hold the secret, which are compressed and so cannot be searched for."""
    with closing(sqlite3.connect(workspace / "runs/store.db")) as database:
        rows = database.execute("SELECT transcript FROM transcripts UNION SELECT text FROM texts")
        return [blob for (blob,) in rows if SECRET.encode() in zstandard.decompress(blob)]


def on_disk(workspace):
    return b"".join(path.read_bytes() for path in (workspace / "runs").rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "arguments", [("--item", "item-0"), ("latest", "latest~1"), ("--older-than", 0)]
)
def test_no_byte_of_it_stays_in_the_store_its_log_or_a_report(grader, cli, workspace, arguments):
    grader.grade(records(grader, 0, 1))
    # An open connection keeps SQLite from clearing the write-ahead log by itself.
    with closing(sqlite3.connect(workspace / "runs/store.db")) as bystander:
        bystander.execute("SELECT count(*) FROM runs").fetchall()
        sixfold.report(grader.grade(records(grader, 0, 2), model="openai/other"))
        traces = [SECRET.encode(), *(blob[-40:] for blob in blobs_of_item_0(workspace))]
        assert len(traces) == 3
        assert all(trace in on_disk(workspace) for trace in traces)
        assert cli("delete", *arguments).code == 0
        assert not any(trace in on_disk(workspace) for trace in traces)
    assert grader.grade(records(grader, 0)).summary.calls == 3


def test_every_file_that_shows_it_goes_whatever_its_name_and_no_other(grader, workspace):
    other = grader.grade(records(grader, 1))
    sides = [r | {"author": a, "id": a} for r, a in zip(records(grader, 0, 1), "ab", strict=True)]
    run = grader.grade([side | {"task": "one"} for side in sides], dataset="orders")
    sixfold.compare(run)
    for suffix in ("html", "md", "xml", "csv", "jsonl"):
        sixfold.report(run, output=f"runs/mine/any.{suffix}")
    spared = [Path(sixfold.report(other).path), workspace / "runs/notes.md"]
    spared[1].write_text(f"Look at {run.id} again.")
    assert len(sixfold.delete(items="a").files) == 6
    assert SECRET.encode() not in on_disk(workspace)
    assert all(path.exists() for path in spared)


def test_outside_a_workspace_the_canary_goes_too(grader, cli, workspace):
    (workspace / "sixfold.yaml").unlink()
    run = sixfold.grade(records(grader, 0), model="checks")
    job = Job({})
    write_items(job.workspace, job.judges[0], run.transcripts())
    assert "calibrate again" in cli("delete", "--item", "item-0").out
    assert SECRET.encode() not in on_disk(workspace)


def test_deleting_an_item_recounts_its_runs_and_keeps_the_rest(grader, cli):
    grader.grade(records(grader, 0, 1, 2))
    deleted = sixfold.delete(items="item-0")
    assert (deleted.items, deleted.transcripts, deleted.cached_verdicts) == (1, 1, 3)
    run = sixfold.load_run()
    assert (len(run), run.overall.failed, run.dimensions["rules"].categories) == (2, 0, {})
    assert len(list(run.transcripts())) == 2
    assert run.exchanges(run["item-1"].verdicts["rules"])
    assert "items deleted" in cli("failures").err
    assert grader.grade(records(grader, 1, 2)).summary.calls == 0


def test_deleting_a_run_keeps_what_another_run_uses(grader, cli):
    first, second = grader.grade(records(grader, 0, 1)), grader.grade(records(grader, 1, 2))
    assert sixfold.delete(first).kept == 1
    assert [run["run"] for run in cli("runs", "--json").json["runs"]] == [second.id]
    assert second.id in cli("runs").out
    assert grader.grade(records(grader, 0, 1, 2)).summary.calls == 3


def test_age_covers_runs_and_cache_that_no_run_holds(grader, monkeypatch):
    long_ago = time.time() - 40 * 24 * 3600
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: long_ago)
        sixfold.assert_passes(records(grader, 1, 2), **grader.options)
    run = grader.grade(records(grader, 2, 3))
    deleted = sixfold.delete(older_than=30)
    assert (deleted.runs, deleted.cached_verdicts) == ([], 3)
    assert grader.grade(records(grader, 2, 3)).summary.calls == 0
    assert run.id in sixfold.delete(older_than=0).runs


def test_calls_that_showed_the_item_in_a_pair_or_altered_go_too(grader, workspace):
    grader.grade(records(grader, 0, 1))
    grader.provider.script = lambda request: None
    job = Job(grader.options)
    secret, plain = job.transcripts([records(grader, 0, 1)])
    (altered,) = job.transcripts([grader.record(0, says=f"{SECRET}, padded")])

    async def probe():
        async with job.engine() as engine:
            await prefer(engine, job.judges[0], plain, secret)
            await engine.run([judge.call(Rendering(altered)).fresh() for judge in job.judges])

    asyncio.run(probe())
    assert len(blobs_of_item_0(workspace)) > 3
    sixfold.delete(items="item-0")
    assert not blobs_of_item_0(workspace)


def test_bias_tables_go_with_the_item_and_a_canary_outlives_its_run(grader, cli, workspace):
    run = grader.grade(records(grader, 0, 1))
    job = Job(grader.options)
    tables = [save_table(workspace / "runs", [Rating(item.id, "j", "fail")]) for item in run]
    write_items(job.workspace, job.judges[0], run.transcripts())
    cli("delete", "--item", "item-0")
    assert [table.exists() for table in tables] == [False, True]
    assert "outcome.canary still holds" in cli("delete", "latest").out


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("latest", "--dry-run"), 0),
        ((), 2),
        (("",), 2),
        (("latest", "nothing"), 2),
        (("--item", "item-0", "--item", "nothing"), 2),
        (("--older-than", -1), 2),
        (("--older-than", "nan"), 2),
        (("latest", "--older-than", 1), 2),
    ],
)
def test_a_dry_run_or_a_mistake_deletes_nothing(grader, cli, arguments, code):
    run = grader.grade(records(grader, 0))
    assert cli("delete", *arguments).code == code
    assert sixfold.load_run().items == run.items
    assert grader.grade(records(grader, 0)).summary.calls == 0
