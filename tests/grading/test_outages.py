"""Outages are waited out, and what cannot mend stops soon. Long pauses are skipped, not slept."""

import socket

import pytest

import sixfold
from sixfold.engine import clock
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by

RECORDS = [conversation(n) for n in range(12)]
OVERLOADED = Answer("Overloaded", status=529)
LIMITED = Answer("Slow down.", status=429, headers={"Retry-After": "2"})


def outage(answer, seconds, *, after):
    """A script that gives `answer` for so many seconds, once `after` calls have been answered."""
    calls = []

    def script(_):
        calls.append(clock.now())
        return answer if len(calls) > after and calls[-1] < calls[after] + seconds else None

    return script


@pytest.mark.parametrize(
    ("answer", "seconds", "after"),
    [
        (OVERLOADED, 240, 0),
        (LIMITED, 30, 0),
        (LIMITED, 240, 10),
        (Answer("Bad gateway", status=502), 240, 10),
    ],
)
def test_an_outage_of_minutes_costs_no_verdict_and_few_calls(answer, seconds, after):
    with Provider(script=outage(answer, seconds, after=after)) as provider:
        run = sixfold.grade(RECORDS, concurrency=8, **judged_by(provider))
    assert run.overall.passed == 12
    assert provider.stats.statuses[answer.status] < 40


def test_an_outage_that_does_not_end_stops_the_run_and_grades_nothing_by_it():
    with (
        Provider(script=outage(OVERLOADED, 10**6, after=10)) as provider,
        pytest.raises(sixfold.IncompleteRunError, match=r"failed for 3\d\d s.*Overloaded") as stop,
    ):
        sixfold.grade(RECORDS, **judged_by(provider))
    assert stop.value.run.overall.undecided == 0


def test_a_wrong_address_stops_within_seconds():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address, started = f"http://127.0.0.1:{unused.getsockname()[1]}/v1", clock.now()
        with pytest.raises(sixfold.IncompleteRunError, match="No reply from"):
            sixfold.grade(RECORDS, model="openai/mock", api_base=address)
    assert clock.now() - started < 15


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer("m requires moderation on OpenAI. Your input was flagged", status=403), "refusal"),
        (Answer(status=403, raw=b"<h1>You have been blocked</h1>"), "provider_error"),
        (Answer("Request too large for m on tokens per min (TPM)", status=429), "provider_error"),
        (Answer("Unavailable", status=503), "provider_error"),
    ],
)
def test_one_transcript_that_always_fails_blocks_no_run(answer, cause):
    with Provider(script=lambda r: answer if "order 0?" in r.prompt else None) as provider:
        for _ in range(2):
            run = sixfold.grade(RECORDS, dimensions="rules", concurrency=1, **judged_by(provider))
            assert (run.overall.passed, run["item-0"].verdicts["rules"].cause) == (11, cause)
