"""What goes over the wire, and what comes back, on every route."""

import json
import subprocess
import sys

import pytest

import sixfold
from sixfold.core.errors import InputError
from sixfold.judging.reply import SCHEMA
from sixfold.providers.call import ProviderError
from sixfold.providers.connection import MAX_REPLY_BYTES
from sixfold.providers.route import PLACEHOLDER_KEY
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl

DIRECT = {"id": "openai/gpt-6.2-sol"}
OPENAI = {"id": "openai/gpt-6.2-sol", "route": "litellm"}
ANTHROPIC = {"id": "anthropic/claude-sonnet-5-5"}
GEMINI = {"id": "gemini/gemini-3.8-flash"}
KEY_VARIABLES = (
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "HOSTED_VLLM_API_KEY",
    "DEEPINFRA_API_KEY",
    "OPENROUTER_API_KEY",
)
LONG_TRANSCRIPT = "The agent looked up the order. " * 400

pytestmark = pytest.mark.filterwarnings("ignore:Items? .* on TypedDict")  # From inside litellm.
every_route = pytest.mark.parametrize(
    "route", [DIRECT, OPENAI, ANTHROPIC, GEMINI], ids=["direct", "openai", "anthropic", "gemini"]
)


@pytest.fixture
def provider():
    with Provider(prefix_cache=True) as running:
        yield running


@pytest.fixture
def failure_of(ask, provider):
    def fail(answer, route, **settings):
        provider.script = lambda _: answer
        with pytest.raises(ProviderError) as raised:
            ask(api_base=provider.url, **route, **settings)
        return raised.value

    return fail


@every_route
def test_the_schema_comes_first_then_the_transcript_then_the_rubric(route, ask, provider):
    answered = ask(api_base=provider.url, **route)
    [request] = provider.requests
    assert request.schema == SCHEMA
    assert request.prompt.endswith("system: Judge.\nuser: The transcript.\n\nThe rubric.")
    assert json.loads(answered.text)["verdict"] == "pass"
    assert answered.served == route["id"].partition("/")[2]
    sent = json.dumps(request.body)
    assert ": 4096" in sent
    assert not any(f'"{name}"' in sent for name in ("temperature", "seed", "logprobs", "tools"))


@every_route
def test_the_second_judge_of_a_transcript_reads_it_from_the_cache(route, ask, provider):
    second = ask("Outcome?", "Rules?", shared=LONG_TRANSCRIPT, api_base=provider.url, **route)
    assert second.usage.input_tokens == len(provider.requests[1].prompt) // 4
    assert second.usage.cache_read_tokens == provider.stats.cached_tokens
    assert second.usage.cache_read_tokens > 0.95 * second.usage.input_tokens


@pytest.mark.parametrize("route", [DIRECT, OPENAI, ANTHROPIC])
def test_cache_writes_are_counted_within_the_prompt(route, ask, provider):
    usage = ask(shared=LONG_TRANSCRIPT, api_base=provider.url, **route).usage
    assert usage.input_tokens == provider.stats.prompt_tokens
    assert 0.95 * usage.input_tokens < usage.cache_write_tokens < usage.input_tokens


@every_route
def test_how_a_reply_ended_who_gave_it_and_unknown_usage_come_through(route, ask, provider):
    def answered(answer):
        provider.script = lambda _: answer
        return ask(api_base=provider.url, **route)

    assert answered(Answer("{", finish="length")).finish == "length"
    assert answered(Answer("", finish="refusal")).finish == "refusal"
    assert answered(Answer(served="another")).served == "another"
    assert answered(Answer(usage=False)).usage is None


def test_a_route_that_echoes_the_request_reports_no_served_model(ask, provider):
    assert ask(id="litellm_proxy/judge", api_base=provider.url).served is None


@pytest.mark.parametrize(
    "route",
    [
        DIRECT,
        OPENAI,
        ANTHROPIC,
        GEMINI,
        {"id": "hosted_vllm/judge", "route": "litellm"},
        {"id": "deepinfra/meta-llama/judge"},
        {"id": "openrouter/anthropic/claude-sonnet-5.5"},
    ],
    ids=lambda route: f"{route['id']}-{route.get('route')}",
)
def test_a_failing_call_is_sent_once_with_no_key_from_the_environment(
    route, failure_of, provider, monkeypatch
):
    for name in KEY_VARIABLES:
        monkeypatch.setenv(name, "from-the-environment")
    error = failure_of(Answer(status=500), route)
    [request] = provider.requests
    assert (error.kind, error.may_be_billed) == ("transient", False)
    assert "from-the-environment" not in f"{request.path} {request.headers} {request.body}"
    assert PLACEHOLDER_KEY in str(request.headers)


@every_route
def test_a_named_key_is_sent_and_never_repeated(route, ask, monkeypatch):
    with Provider(api_key="correct horse") as provider:
        monkeypatch.setenv("JUDGE_KEY", "correct horse\n")
        assert ask(api_base=provider.url, api_key_env="JUDGE_KEY", **route).text
        monkeypatch.setenv("JUDGE_KEY", "battery staple")
        with pytest.raises(ProviderError) as raised:
            ask(api_base=provider.url, api_key_env="JUDGE_KEY", **route)
    assert raised.value.kind == "fatal"
    assert "provided: [key]" in str(raised.value)
    assert raised.value.__cause__ is None


@pytest.mark.parametrize(
    ("settings", "variable"),
    [
        (OPENAI, "OPENAI_API_KEY"),
        ({"id": "claude-sonnet-5-5"}, "ANTHROPIC_API_KEY"),
        (GEMINI, "GEMINI_API_KEY"),
        ({**ANTHROPIC, "api_key_env": "JUDGE_KEY"}, "JUDGE_KEY"),
    ],
)
def test_a_missing_key_is_fatal_and_names_its_variable(settings, variable, ask, monkeypatch):
    for name in (*KEY_VARIABLES, variable):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(ProviderError, match=variable) as raised:
        ask(**settings)
    assert raised.value.kind == "fatal"


@every_route
def test_a_redirect_is_not_followed(route, failure_of):
    with Provider() as elsewhere:
        moved = Answer(status=307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        assert failure_of(moved, route).kind == "fatal"
    assert elsewhere.stats.requests == 0


@pytest.mark.parametrize("maker", ["openai", "cerebras", "together_ai", "sambanova"])
def test_litellm_names_the_served_model_bare_and_follows_no_redirect(
    maker, ask, failure_of, provider
):
    route = {"id": f"{maker}/large-2", "route": "litellm"}
    assert ask(api_base=provider.url, **route).served == "large-2"
    moved = Answer(status=307, headers={"Location": f"{provider.url}/chat/completions"})
    assert failure_of(moved, route).kind == "fatal"
    assert provider.stats.requests == 2


@every_route
def test_failures_mean_the_same_on_every_route(route, failure_of):
    limited = failure_of(Answer(status=429, headers={"Retry-After": "7"}), route)
    assert (limited.kind, limited.retry_after) == ("rate_limit", 7)
    assert failure_of(Answer(status=529), route).kind == "transient"
    assert failure_of(Answer(status=404), route).kind == "fatal"
    assert failure_of(Answer("Odd.", 400), route).kind == "rejected"
    assert failure_of(Answer(raw=b"<html>"), route).kind == "transient"
    assert failure_of(Answer(raw=b" " * (MAX_REPLY_BYTES + 1)), route).kind == "rejected"
    hung = failure_of(Answer(hang=True), route, limits={"timeout_seconds": 0.05})
    assert (hung.kind, hung.may_be_billed) == ("timeout", True)


@every_route
def test_each_providers_context_limit_is_recognised(route, ask):
    with Provider(context_tokens=500) as provider, pytest.raises(ProviderError) as raised:
        ask(shared=LONG_TRANSCRIPT, api_base=provider.url, **route)
    assert raised.value.kind == "too_long"


@every_route
def test_a_refused_connection_cannot_have_been_billed(route, ask):
    with Provider() as provider:
        pass
    with pytest.raises(ProviderError) as raised:
        ask(api_base=provider.url, **route)
    assert (raised.value.kind, raised.value.may_be_billed) == ("transient", False)


@every_route
def test_a_parameter_that_the_model_rejects_stops_the_run_and_is_not_dropped(route, ask):
    with Provider(reject_temperature=True) as provider:
        assert ask(api_base=provider.url, **route).text
        with pytest.raises(ProviderError, match="temperature") as raised:
            ask(api_base=provider.url, parameters={"temperature": 0}, **route)
    assert raised.value.kind == "fatal"
    assert "drop_params" not in str(raised.value)


def test_a_server_of_ones_own_takes_any_name_and_its_own_fields(ask, provider):
    extra = {"extra_body": {"top_k": 1}, "extra_headers": {"X-Team": "evals"}}
    ask(id="Qwen/Qwen3-8B", api_base=f"{provider.url}/chat/completions", parameters=extra)
    [request] = provider.requests
    assert (request.model, request.headers["X-Team"]) == ("Qwen/Qwen3-8B", "evals")
    assert request.body.keys() == {"model", "messages", "response_format", "max_tokens", "top_k"}


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"id": "my-model"}, "names no provider"),
        ({"id": "hosted_vllm/judge"}, "--api-base"),
        ({"id": "vertex_ai/gemini-3.8-flash", "api_base": "http://localhost:1"}, "not sent"),
    ],
)
def test_a_model_with_no_safe_route_is_refused(settings, advice, ask):
    with pytest.raises(InputError, match=advice):
        ask(**settings)


@pytest.mark.parametrize("model", [ANTHROPIC["id"], GEMINI["id"]])
def test_grading_on_a_hosted_model_asks_every_judge_once(model, provider):
    provider.script = lambda request: reply("fail" if "order 1" in request.prompt else "pass")
    items = [conversation(0), conversation(1)]
    first, second = (sixfold.grade(items, **judged_by(provider, model)) for _ in range(2))
    assert [item.status for item in first] == [item.status for item in second] == ["pass", "fail"]
    assert (first.summary.calls, second.summary.calls, provider.stats.requests) == (12, 0, 12)
    assert first.summary.cost_usd > 0


def test_hosted_ids_on_the_direct_route_never_import_litellm(provider, tmp_path):
    path = write_jsonl(tmp_path / "items.jsonl", [conversation(0)])
    variables = {"HOME": str(tmp_path)}
    for maker in ("OPENAI", "GEMINI", "ANTHROPIC"):
        variables |= {f"{maker}_API_BASE": provider.url, f"{maker}_API_KEY": f"key-for-{maker}"}
    code = f"""
import sixfold, sys
for model in {DIRECT["id"], GEMINI["id"], ANTHROPIC["id"]}:
    assert sixfold.grade({str(path)!r}, model=model).summary.cost_usd > 0
assert not {{"litellm", "httpx", "openai"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60, env=variables)
    assert provider.requests[0].headers["Authorization"] == "Bearer key-for-OPENAI"
    assert provider.requests[6].headers["x-goog-api-key"] == "key-for-GEMINI"
    assert provider.requests[-1].headers["x-api-key"] == "key-for-ANTHROPIC"
