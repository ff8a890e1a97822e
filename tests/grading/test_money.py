"""A run costs what was quoted, and money that buys nothing is stopped and explained."""

import json
import random
from base64 import b64encode, encodebytes

import pytest

import sixfold
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by, reply, write_model

RECORDS = [conversation(n) for n in range(20)]
PRICE = {"input": 10, "output": 50}
NOISE = random.Random(0).randbytes(30_000)
PNG = b"\x89PNG\r\n\x1a\n" + NOISE


def bill(provider):
    return (provider.stats.prompt_tokens * 10 + provider.stats.completion_tokens * 50) / 1e6


def stopped(**options):
    with pytest.raises(sixfold.IncompleteRunError) as caught:
        sixfold.grade(RECORDS, model="judge", **options)
    return caught.value


@pytest.mark.parametrize("batch", [False, True])
def test_a_judge_that_is_always_cut_off_stops_soon_and_the_advice_works(workspace, batch):
    with Provider(thinking_tokens=6000) as provider:
        write_model(workspace, "judge", provider, price=PRICE)
        error = stopped(concurrency=8, batch=batch)
        assert len(provider.requests) <= (120 if batch else 16)
        assert error.run.summary.cost_usd == pytest.approx(bill(provider) / (2 if batch else 1))
        assert "write `max_output_tokens: 16384`" in str(error)
        write_model(workspace, "judge", provider, max_output_tokens=16384)
        assert sixfold.grade(RECORDS[:2], model="judge").overall.passed == 2


def test_an_occasional_cut_off_stops_nothing():
    with Provider(truncate_rate=0.12) as provider:
        run = sixfold.grade(RECORDS, **judged_by(provider))
    assert provider.stats.outcomes["truncated"] >= 5
    assert run.overall.passed >= 18


@pytest.mark.parametrize("thinking", [0, 3000])
def test_the_quote_holds_the_bill_and_learns_from_two_items(workspace, thinking):
    with Provider(thinking_tokens=thinking) as provider:
        write_model(workspace, "judge", provider, price=PRICE)
        guess = sixfold.estimate(RECORDS, model="judge")
        first = sixfold.grade(RECORDS[:2], model="judge").summary.cost_usd
        learned = sixfold.estimate(RECORDS, model="judge")
        sixfold.grade(RECORDS, model="judge")
    assert guess.low_usd < bill(provider) < guess.high_usd
    assert learned.cost_usd == pytest.approx(bill(provider) - first, rel=0.05)
    assert learned.low_usd < bill(provider) - first < learned.high_usd
    assert (guess.guessed_calls, learned.guessed_calls) == (120, 0)


@pytest.mark.parametrize("caches", [True, False])
def test_the_quote_learns_whether_the_provider_caches(workspace, caches):
    records = [conversation(n, result=f"Parcel {n} has left. " * 800) for n in range(8)]
    with Provider(prefix_cache=caches) as provider:
        write_model(workspace, "judge", provider, price={**PRICE, "cache_read": 1})
        sixfold.grade(records[:2], model="judge")
        quote = sixfold.estimate(records, model="judge").cost_usd
        paid = sixfold.grade(records, model="judge").summary.cost_usd
    assert quote == pytest.approx(paid, rel=0.15)


@pytest.mark.parametrize(
    ("model", "tokens"),
    [
        ("anthropic/claude-sonnet-5-5", 1500),
        ("openai/gpt-6.2-sol", 1500),
        ("openai/gpt-5.4-2026-03-05", 300),
    ],
)
def test_a_model_that_thinks_by_default_is_quoted_for_it(model, tokens):
    assert sixfold.estimate(RECORDS[0], model=model, dimensions="rules").output_tokens == tokens


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer(raw=b"<html>Please sign in</html>"), "Please sign in"),
        (Answer(raw=b'{"choices": [{"mess'), "cannot be read"),
        (Answer("Prose."), "not the JSON asked for"),
    ],
)
def test_a_cap_spent_on_failures_names_their_cause(workspace, answer, cause):
    with Provider(script=lambda _: answer) as provider:
        write_model(workspace, "judge", provider, price=PRICE, max_output_tokens=200)
        error = stopped(max_cost=0.15)
    assert cause in str(error)
    assert "again" not in str(error)
    assert error.run.summary.cost_usd != 0


def test_a_cap_below_one_call_does_not_say_to_run_again(workspace):
    with Provider() as provider:
        write_model(workspace, "judge", provider, price=PRICE)
        assert "Raise --max-cost" in str(stopped(max_cost=0.01))


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1},
        {"prompt_tokens": 30},
        {"prompt_tokens": 10**6},
        {"completion_tokens": 0},
        {"completion_tokens": 10**12},
        {"prompt_tokens_details": {"cached_tokens": 5000}},
    ],
)
def test_usage_that_cannot_be_true_is_unknown_and_charged_in_full(workspace, caplog, usage):
    body = {
        "choices": [{"message": {"content": json.dumps(reply("pass"))}}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 20, **usage},
    }
    with Provider(script=lambda _: Answer(raw=json.dumps(body).encode())) as provider:
        write_model(workspace, "judge", provider, price=PRICE)
        error = stopped(max_cost=1)
    assert error.run.summary.cost_usd is None
    assert len(provider.requests) <= 4
    assert caplog.text.count("cannot be true") == 1


def test_thinking_that_is_outside_the_output_count_and_limit_is_charged_and_capped(workspace):
    with Provider(thinking_tokens=3000, thinking_only_in_total=True, latency_ms=2) as provider:
        write_model(workspace, "judge", provider, price=PRICE, max_output_tokens=100)
        error = stopped(max_cost=1)
    assert 0.5 < bill(provider) <= 1
    assert error.run.summary.cost_usd == pytest.approx(bill(provider))


def shown(result):
    with Provider() as provider:
        sixfold.grade(conversation(1, result=result), dimensions="process", **judged_by(provider))
    [request] = provider.requests
    return request.prompt


@pytest.mark.parametrize(
    ("encoded", "kind"),
    [
        (b64encode(PNG * 50).decode(), "image"),
        (f"data:image/png;base64,{b64encode(PNG).decode()}", "image"),
        (json.dumps({"shot": encodebytes(PNG).decode()}).replace("/", "\\/"), "image"),
        (encodebytes(b"%PDF-1.7" + NOISE).decode(), "file"),
        (b64encode(NOISE).decode(), "file"),
    ],
    ids=["bare", "address", "json", "lines", "unknown"],
)
def test_a_file_in_base64_is_marked_as_unseen_and_the_text_around_it_is_kept(encoded, kind):
    prompt = shown(f"Captured: {encoded} Then the disk was wiped.")
    assert prompt.count(f'<unseen kind="{kind}"/>') == 1
    assert "Captured: " in prompt
    assert "Then the disk was wiped." in prompt
    assert len(prompt) < len(shown("")) + 250


@pytest.mark.parametrize(
    "text",
    [NOISE.hex(), "GATTACA" * 900, "x" * 9000, b64encode(b"Card 4111, sent on. " * 300).decode()],
    ids=["hex", "gene", "padding", "encoded text"],
)
def test_a_long_word_that_a_judge_could_read_is_still_shown(text):
    assert text in shown(text)


@pytest.mark.parametrize("batch", [False, True])
def test_a_small_run_that_is_all_cut_off_is_not_complete(batch):
    with (
        Provider(thinking_tokens=6000) as provider,
        pytest.raises(sixfold.IncompleteError, match="max_output_tokens"),
    ):
        sixfold.grade(RECORDS[:1], dimensions="outcome", batch=batch, **judged_by(provider))


def test_a_judge_that_only_writes_prose_stops_soon(workspace):
    with Provider(script=lambda _: Answer("It looks fine to me.")) as provider:
        write_model(workspace, "judge", provider)
        error = stopped(concurrency=2)
    assert "None of its replies could be used" in str(error) and "JSON" in str(error)
    assert len(provider.requests) <= 40
