"""A question that is not a verdict takes the same path to a model as grading does."""

import asyncio
import sqlite3
from dataclasses import dataclass

import msgspec
import pytest

import sixfold
from sixfold.api.job import Job
from sixfold.core.verdict import Verdict
from sixfold.engine.forecast import Forecast
from sixfold.judging.call import Fault, StructuredCall
from sixfold.judging.judge import Judge, Panel
from sixfold.judging.pairwise import ChoiceCall
from sixfold.judging.reply import UnusableReplyError, strict_object
from sixfold.providers.call import Request
from sixfold.workspace.cache import Cache
from sixfold.workspace.migrations import migrate
from tests.support.provider import Provider
from tests.support.transcripts import conversation, write_model

SCHEMA = strict_object(name={"type": "string"})


class Mode(msgspec.Struct):
    name: str


@pytest.fixture
def provider(workspace):
    with Provider(script=lambda _: {"name": "gives up"}) as provider:
        write_model(workspace, "namer", provider, price={"input": 1, "output": 1})
        yield provider


def naming(about=(), **more):
    """The question, as a command would build it afresh each time that it runs."""
    text = " ".join(transcript.id for transcript in about) or "No items."
    request = Request(SCHEMA, "Name the failure.", text, "What is it?")
    return StructuredCall(
        Job({}).workspace.hosted_model("namer"), request, Mode, about=about, **more
    )


def run(*calls, **options):
    async def start():
        async with Job(options).engine(models=[calls[0].model]) as engine:
            return await engine.run(calls), engine.spend

    return asyncio.run(start())


def dry_run(*calls):
    with Job({}).cache() as cache:
        forecast = Forecast()
        forecast.add_calls(calls, cache)
        return forecast


def test_it_is_priced_then_paid_for_once(provider):
    forecast = dry_run(naming(), naming(draw=1))
    assert (forecast.calls, forecast.cost_usd > 0, provider.requests) == (2, True, [])

    answers, spend = run(naming(), naming(), naming(draw=1))
    assert answers == [Mode("gives up")] * 3
    assert (spend.calls, spend.cost_usd > 0) == (2, True)

    assert (dry_run(naming()).calls, dry_run(naming()).cached_verdicts) == (0, 1)
    assert run(naming())[0] == [Mode("gives up")]
    assert len(provider.requests) == 2
    run(naming().fresh())
    assert len(provider.requests) == 3


def test_the_budget_stops_it_before_it_is_sent(provider):
    with pytest.raises(sixfold.IncompleteError, match="--max-cost"):
        run(naming(), max_cost=0.0001)
    assert provider.requests == []


def test_a_refused_answer_is_asked_again_stored_and_never_cached(provider):
    def refuse(mode):
        raise UnusableReplyError("malformed", f"No finding says {mode.name}.")

    call = naming(check=refuse)
    assert run(call)[0] == [Fault("malformed", "No finding says gives up.")]
    with Job({}).cache() as cache:
        assert [exchange.usable for exchange in cache.exchanges(call.key)] == [False] * 4
    assert dry_run(naming()).calls == 1


def test_it_is_deleted_with_any_item_that_it_was_about(provider):
    items = list(sixfold.grade(map(conversation, range(3)), model="checks").transcripts())
    run(naming(items[:2]), naming(items[1:]), naming())

    assert sixfold.delete(items="item-0").calls == 1
    assert [dry_run(naming(about)).calls for about in (items[:2], items[1:], ())] == [1, 0, 0]
    assert sixfold.delete(older_than=0).calls == 2
    assert dry_run(naming()).calls == 1


def test_an_engine_runs_on_a_cache_in_memory_with_no_lock_or_store(provider, workspace):
    migrate(database := sqlite3.connect(":memory:"), workspace)

    async def start():
        async with Job({}).engine_on(Cache(database), [naming().model]) as engine:
            return await asyncio.gather(*(engine.run([naming()]) for _ in range(3)))

    assert asyncio.run(start()) == [[Mode("gives up")]] * 3
    assert len(provider.requests) == 1
    assert not list(workspace.glob("runs/store.*"))
    database.close()


@pytest.mark.parametrize(
    ("stored", "choice"),
    [
        (b'{"status":"pass","explanation":"E","score":1.0,"judge":"j","key":"k"}', "first"),
        (b'{"status":"pass","explanation":"E","score":0.5,"judge":"j","key":"k"}', "tie"),
        (b'{"status":"pass","explanation":"E","score":0.0,"judge":"j","key":"k"}', "second"),
        (b'{"status":"undecided","explanation":"E","cause":"unsure","key":"k"}', "undecided"),
    ],
)
def test_a_choice_that_release_0_1_cached_is_still_read(provider, stored, choice):
    job = Job({"model": "namer"})
    showing = ChoiceCall(job.judges[0], *job.transcripts([map(conversation, (1, 2))])).load(stored)
    assert (showing.choice, showing.explanation, showing.key) == (choice, "E", "k")


def test_a_new_kind_of_judge_is_one_class_and_can_sit_on_a_panel(workspace):
    @dataclass(frozen=True, kw_only=True, eq=False)
    class Constant(Judge):
        status: str

        async def opinion(self, rendering, channel):
            return Verdict(self.status)

        def _own_parts(self):
            return {"model": self.status}

    job = Job({})
    home = job.workspace
    common = {"dimension": "process", "rubric": home.rubrics["process"]}
    judges = tuple(
        Constant(name=name, status=status, folder=home.rubrics_folder, **common)
        for name, status in (("a", "pass"), ("b", "fail"), ("c", "fail"))
    )
    [transcript] = job.transcripts([conversation(1)])

    async def start():
        async with job.engine(judges) as engine:
            return await engine.judge(transcript, [judges[0], Panel("process", judges)])

    alone, panel = asyncio.run(start())
    assert (alone.status, panel.status, panel.judge) == ("pass", "fail", "a + b + c")
