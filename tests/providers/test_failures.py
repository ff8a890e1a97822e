"""Reading providers' errors and replies. The error texts follow each server's own wording."""

import contextlib
import json
import time
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sixfold.providers.call import ProviderError
from sixfold.providers.chat import Completion
from sixfold.providers.direct import read_reply
from sixfold.providers.failure import failure


def error(message, **fields):
    return json.dumps({"error": {"message": message, **fields}})


@pytest.mark.parametrize(
    ("status", "text", "kind"),
    [
        (400, error("Your input exceeds the limit.", code="context_length_exceeded"), "too_long"),
        (400, error("This model's maximum context length is 4096 tokens."), "too_long"),
        (400, error("The prompt is longer than the maximum model length of 4096."), "too_long"),
        (400, error("request (9001 tokens) exceeds the available context size"), "too_long"),
        (400, error("prompt is too long: 201000 tokens > 200000 maximum"), "too_long"),
        (413, "<h1>Request Entity Too Large</h1>", "too_long"),
        (429, error("Request too large for gpt-6-sol on tokens per min (TPM)"), "rejected"),
        (400, error("the prompt is longer than the context length currently held"), "too_long"),
        (402, error("Wait.", metadata={"reason": "in_flight_budget_exhausted"}), "rate_limit"),
        (429, error("Limit.", details={"error_code": "enforced_spend_limit_reached"}), "fatal"),
        (403, error("Budget limit exceeded"), "fatal"),
        (403, error("Flagged.", metadata={"flagged_input": "insufficient_quota"}), "refusal"),
        (403, "<h1>Sorry, you have been blocked</h1>", "rejected"),
        (400, error("This request was flagged.", code="cyber_policy"), "refusal"),
        (400, error("This request was flagged.", code="bio_policy"), "refusal"),
        (400, error("Output blocked by content filtering policy"), "refusal"),
        (429, error("You exceeded your current quota.", code="insufficient_quota"), "fatal"),
        (400, error("Your credit balance is too low to access the Anthropic API."), "fatal"),
        (402, error("Insufficient credits"), "fatal"),
        (429, error("Quota exceeded", quotaId="GenerateRequestsPerDayPerProject"), "fatal"),
        # Gemini words a limit for the minute as OpenAI words a spent account.
        (429, error("You exceeded your current quota.", status="RESOURCE_EXHAUSTED"), "rate_limit"),
        (400, error("API key not valid. Please pass a valid API key."), "fatal"),
        (400, error("The response was filtered.", code="content_filter"), "refusal"),
        # Some servers repeat the request, and a transcript may say anything.
        (400, error("Invalid input: 'The card has insufficient balance'"), "rejected"),
        (503, error("Loading model"), "transient"),
        (422, error("Unexpected field"), "rejected"),
    ],
)
def test_an_error_is_told_by_its_status_and_words(status, text, kind):
    assert failure(status, text, key=None).kind == kind


@pytest.mark.parametrize(
    ("headers", "text", "seconds"),
    [
        ({"Retry-After": "2", "retry-after-ms": "1500"}, "", 1.5),
        ({}, '{"details": [{"retryDelay": "34s"}]}', 34),
        ({"Retry-After": "-3"}, "", 0),
        ({"Retry-After": "nan"}, "", None),
        ({"Retry-After": "soon GMT"}, "", None),
        ({}, "", None),
    ],
)
def test_the_wait_is_read_wherever_it_is_given(headers, text, seconds):
    assert failure(429, text, headers, key=None).retry_after == seconds


def test_a_wait_may_be_a_date():
    headers = {"Retry-After": formatdate(time.time() + 600, usegmt=True)}
    assert failure(429, "", headers, key=None).retry_after == pytest.approx(600, abs=30)


def test_an_error_holds_no_key_even_one_that_a_library_chose(monkeypatch):
    monkeypatch.setenv("CLOUD_SECRET", "chosen-by-library")
    text = "chosen-by-library, sk-proj-abc***wxyz, Bearer abcdefgh12 at /v1?key=Zq9&alt=json"
    assert str(failure(400, text, key=None)) == (
        "HTTP 400: [key], [key], Bearer [key] at /v1?key=[key]&alt=json."
    )


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["error", "message", "content", "text"]), inner)
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(300, 599), st.text() | json_values.map(json.dumps), st.text())
def test_any_error_becomes_one_short_printable_line(status, text, wait):
    message = str(failure(status, text * 100, {"Retry-After": wait}, key="the-real-key"))
    assert message.isprintable()
    assert len(message) < 700


@settings(derandomize=True, deadline=None, max_examples=60)
@given(json_values, json_values, json_values)
def test_any_reply_is_read_or_refused_and_never_counts_below_zero(content, prompt, output):
    usage = {"prompt_tokens": prompt, "completion_tokens": output}
    body = json.dumps({"choices": [{"message": {"content": content}}], "usage": usage})
    with contextlib.suppress(ProviderError):
        reply = read_reply(body.encode(), Completion, None)
        assert isinstance(reply.text, str)
        assert (
            reply.usage is None
            or min(reply.usage.input_tokens, reply.usage.output_tokens or 0) >= 0
        )


def test_a_refusal_in_its_own_field_is_a_refusal():
    body = b'{"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]}'
    assert read_reply(body, Completion, None).finish == "refusal"


def test_an_error_sent_with_status_200_keeps_its_meaning():
    body = error("This endpoint's maximum context length is 8192 tokens.", code=400)
    with pytest.raises(ProviderError) as raised:
        read_reply(body.encode(), Completion, None)
    assert raised.value.kind == "too_long"
