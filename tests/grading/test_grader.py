"""`Grader`: what `grade` would say, to many callers at once, with nothing stored."""

import asyncio
import gc
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

import sixfold
from sixfold.api import grader as grader_module
from sixfold.workspace import memory_cache
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by, reply, write_model


def fails_when_lost(request):
    return reply("fail", ("other", 5, "It is lost.")) if "It is lost." in request.prompt else None


def test_it_says_what_grade_says_under_the_same_policy_and_redaction(workspace):
    (workspace / "policy.md").write_text("Never guess a date.")
    (workspace / "sixfold.yaml").write_text("policy: policy.md\nredact: {kinds: [email]}\n")
    records = [conversation(0, result="to ann@example.org"), conversation(1, answer="It is lost.")]
    with Provider(script=fails_when_lost) as provider:
        with sixfold.Grader(**judged_by(provider)) as grader:
            items = [grader.grade(record) for record in records]
        prompts = sorted(request.prompt for request in provider.requests)
        assert not (workspace / "runs" / "store.db").exists()
        provider.reset()
        run = sixfold.grade(records, **judged_by(provider))
    assert prompts == sorted(request.prompt for request in provider.requests)
    assert all("Never guess a date." in one and "ann@" not in one for one in prompts)
    assert [item.status for item in items] == ["pass", "fail"]
    assert [item.verdicts for item in items] == [item.verdicts for item in run]
    assert grader.dimensions == run.dimensions
    assert grader.spend.calls == run.summary.calls


def test_threads_and_event_loops_share_one_limit_and_wait_for_no_lock(workspace):
    with (
        FileLock(workspace / "runs" / "store.lock"),
        Provider(script=fails_when_lost, latency_ms=20, max_concurrent=5) as provider,
        sixfold.Grader(dimensions="outcome", concurrency=5, **judged_by(provider)) as grader,
    ):

        def grade(number):
            record = conversation(number, answer="It is lost." if number % 3 else "Sent.")
            return asyncio.run(grader.agrade(record)) if number % 2 else grader.grade(record)

        items = list(ThreadPoolExecutor(12).map(grade, range(24)))
    expected = [(f"item-{n}", "fail" if n % 3 else "pass") for n in range(24)]
    assert [(item.id, item.status) for item in items] == expected
    assert dict(provider.stats.statuses) == {200: 24}


def test_calls_go_out_together_and_twins_are_paid_for_once():
    async def grade_all(provider):
        options = {"dimensions": "outcome", "concurrency": 32, **judged_by(provider)}
        async with sixfold.Grader(**options) as grader:
            return await asyncio.gather(*(grader.agrade(conversation(n // 2)) for n in range(64)))

    with Provider(latency_ms=300) as provider:
        assert {item.status for item in asyncio.run(grade_all(provider))} == {"pass"}
    assert len(provider.requests) == 32
    assert provider.stats.peak_in_flight > 16


def test_the_budget_holds_over_its_whole_life(workspace):
    with Provider() as provider:
        write_model(workspace, "mock", provider, price={"input": 10, "output": 0})
        grader = sixfold.Grader(model="mock", dimensions="outcome", max_cost=0.2)
        with grader, pytest.raises(sixfold.IncompleteError, match="max-cost"):
            for number in range(100):
                grader.grade(conversation(number))
    assert 0 < grader.spend.cost_usd <= 0.2


def test_another_model_behind_the_pin_stops_it_for_good():
    with Provider() as provider, sixfold.Grader(**judged_by(provider)) as grader:
        grader.grade(conversation(0))
        provider.reset()
        provider.script = lambda _: Answer(served="another")
        for number in (1, 2):
            with pytest.raises(sixfold.IncompleteError, match="another"):
                grader.grade(conversation(number))
    assert len(provider.requests) == 1


def test_a_fault_is_undecided_and_an_outage_that_ends_is_outlived():
    with (
        Provider(script=lambda _: "No JSON.") as provider,
        sixfold.Grader(dimensions="outcome", **judged_by(provider)) as grader,
    ):
        assert grader.grade(conversation(0)).verdicts["outcome"].cause == "malformed"
        for status in (401, 429):
            provider.script = lambda _, status=status: Answer("Not now.", status=status)
            with pytest.raises(sixfold.IncompleteError, match="Not now"):
                grader.grade(conversation(status))
            provider.script = None
            assert grader.grade(conversation(status)).status == "pass"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("sixfold.yaml", "For files"),
        ({"colour": "red"}, "no output column"),
        ([], "No transcripts"),
        ([conversation(0), conversation(1)], "2 transcripts"),
        ([conversation(0), {"colour": "red"}], "could not be read"),
    ],
)
def test_what_is_not_one_transcript_is_refused(workspace, given, message):
    with sixfold.Grader(model="checks") as grader:
        with pytest.raises(sixfold.InputError, match=message):
            grader.grade(given)
        assert grader.grade(conversation(0)["messages"]).tool_calls == 1


def test_bad_settings_are_refused_at_once():
    with pytest.raises(sixfold.InputError, match=r"missing\.md"):
        sixfold.Grader(model="checks", policy="missing.md")
    with pytest.raises(sixfold.InputError, match="needs the price"):
        sixfold.Grader(model="openai/mock", api_base="http://127.0.0.1:1/v1", max_cost=1)
    with pytest.raises(TypeError, match="'batch'"):
        sixfold.Grader(batch=True)


def test_a_caller_that_gives_up_frees_its_slot_and_closing_leaves_no_thread():
    async def give_up(grader):
        await asyncio.wait_for(grader.agrade(conversation(0)), 0.2)

    with Provider(script=lambda r: Answer(hang="order 0?" in r.prompt)) as provider:
        with sixfold.Grader(dimensions="outcome", concurrency=1, **judged_by(provider)) as grader:
            with pytest.raises(TimeoutError):
                asyncio.run(give_up(grader))
            assert grader.grade(conversation(1)).status == "pass"
        sixfold.Grader(model="checks").grade(conversation(0))
    gc.collect()
    assert "sixfold" not in {thread.name for thread in threading.enumerate()}
    with pytest.raises(sixfold.InputError, match="closed"):
        grader.grade(conversation(1))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_works_in_a_worker_that_was_forked_after_it_was_made():
    with sixfold.Grader(model="checks") as grader:
        if not (child := os.fork()):
            try:
                os._exit(asyncio.run(asyncio.wait_for(grader.agrade(conversation(0)), 20)).turns)
            finally:
                os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


def test_an_item_that_lacks_a_field_is_graded_with_one_warning(caplog):
    record = {"input": "Where is it?", "output": "It has shipped.", "max_words": 5}
    records = [record, record, record | {"meta": {"team": "a"}}]
    options = {"model": "checks", "dimensions": "format", "fields": {"tags.team": "meta.team"}}
    with sixfold.Grader(**options) as grader:
        items = [grader.grade(one) for one in records]
    assert [item.status for item in items] == ["pass"] * 3
    assert [item.tags for item in items] == [{}, {}, {"team": "a"}]
    [warning] = caplog.messages
    assert "`meta.team`" in warning


def test_it_forgets_old_items(monkeypatch):
    monkeypatch.setattr(memory_cache, "_MOST_RESULTS", 10)
    monkeypatch.setattr(grader_module, "_RECENT_ITEMS", 10)
    rows, close = [], memory_cache.MemoryCache.close

    def count_and_close(cache):
        rows.extend(line for line in cache.database.iterdump() if line.startswith("INSERT"))
        close(cache)

    monkeypatch.setattr(memory_cache.MemoryCache, "close", count_and_close)
    with (
        Provider() as provider,
        sixfold.Grader(dimensions="outcome", **judged_by(provider)) as grader,
    ):

        def held_after(numbers):
            for number in numbers:
                grader.grade(conversation(number, result=f"{number} " * 2000))
            provider.reset()
            gc.collect()
            return tracemalloc.get_traced_memory()[0]

        held_after(range(20))
        tracemalloc.start()
        try:
            before, after = held_after(range(20, 90)), held_after(range(90, 130))
        finally:
            tracemalloc.stop()
        assert after - before < 40 * 1000  # Each transcript is over 6,000 bytes.
        calls = grader.spend.calls
        held_after([129, 0])
        assert grader.spend.calls == calls + 1
    assert len(rows) == 10  # In every table, since tracemalloc does not see SQLite's memory.
