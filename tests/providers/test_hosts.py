"""What each host is sent, and where, held against its own SDK's types and litellm's translation."""

import json
import ssl
import typing
from collections import abc

import certifi
import pytest
import typing_extensions

import sixfold
from sixfold.judging.reply import SCHEMA
from sixfold.providers import connection, hosted
from sixfold.providers.call import ProviderError, Request
from sixfold.providers.chat import ChatFormat
from sixfold.providers.messages import MessagesFormat
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import route_of
from tests.support.provider import Answer, Provider
from tests.support.transcripts import reply

pytestmark = pytest.mark.filterwarnings("ignore:Items? .* on TypedDict")  # From inside litellm.

GPT, CLAUDE = "openai/gpt-6.2-sol", "anthropic/claude-sonnet-5-5"
POLICY = "Refund only what was paid. " * 300
REQUEST = Request(SCHEMA, "Judge.", "Policy. Steps.", "Rubric.", common=7)


@pytest.fixture
def provider():
    with Provider(prefix_cache=True) as running:
        yield running


def address(provider, model):
    return provider.url.removesuffix("/v1") if model.startswith("azure/") else provider.url


def conversations(count, policy=lambda number: POLICY):
    return [
        [
            {"role": "system", "content": policy(number)},
            {"role": "user", "content": f"Refund order {number}. " * 300},
            {"role": "assistant", "content": "I have refunded it."},
        ]
        for number in range(count)
    ]


def fits(value, kind):
    """Whether JSON is of an SDK's type, with no key that the SDK does not know."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing_extensions.is_typeddict(kind):
        hints = typing.get_type_hints(kind, include_extras=True)
        required = {n for n, hint in hints.items() if typing.get_origin(hint) is typing.Required}
        return (
            isinstance(value, dict)
            and required <= value.keys() <= hints.keys()
            and all(fits(inner, hints[name]) for name, inner in value.items())
        )
    if origin in (typing.Required, typing.Annotated):
        return fits(value, arguments[0])
    if origin is typing.Literal:
        return value in arguments
    if origin in (typing.Union, type(int | str)):
        return any(fits(value, option) for option in arguments)
    if origin in (list, abc.Iterable, abc.Sequence):
        return isinstance(value, list) and all(fits(inner, arguments[0]) for inner in value)
    return isinstance(value, origin or kind)


@pytest.mark.parametrize("model", [GPT, "openai/gpt-5.4-2026-03-05", "azure/gpt-6-sol"])
def test_a_chat_request_fits_the_types_of_openais_sdk(model):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    body = ChatFormat(ModelSpec(id=model, parameters={"reasoning_effort": "low"})).body(REQUEST)
    assert fits(body, CompletionCreateParamsNonStreaming)
    assert not fits(
        body | {"prompt_cache_options": {"mode": "?"}}, CompletionCreateParamsNonStreaming
    )


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        (CLAUDE, {"type": "adaptive"}),
        ("anthropic/claude-unlisted-9", {"type": "adaptive"}),
        ("anthropic/claude-haiku-4-5-20251001", {"type": "enabled", "budget_tokens": 1024}),
    ],
)
def test_a_messages_request_fits_the_types_of_anthropics_sdk(model, thinking):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    body = MessagesFormat(ModelSpec(id=model, parameters={"reasoning_effort": "low"})).body(REQUEST)
    assert fits(body, MessageCreateParamsNonStreaming)
    assert not fits(body | {"output_format": {}}, MessageCreateParamsNonStreaming)
    assert (body["thinking"], body["output_config"]["format"]["schema"]) == (thinking, SCHEMA)


def test_the_loopback_providers_replies_fit_the_sdks_types(provider):
    import anthropic
    import openai

    how = {"api_key": "none", "max_retries": 0, "_strict_response_validation": True}
    with openai.OpenAI(base_url=provider.url, **how) as client:
        completion = client.chat.completions.create(**ChatFormat(ModelSpec(id=GPT)).body(REQUEST))
    with anthropic.Anthropic(base_url=provider.url.removesuffix("/v1"), **how) as client:
        message = client.messages.create(**MessagesFormat(ModelSpec(id=CLAUDE)).body(REQUEST))
    assert completion.choices[0].message.content == message.content[0].text


def test_claude_is_sent_no_bounds_in_a_schema():
    names = {"type": "array", "maxItems": 3, "items": {"type": "string", "minLength": 1}}
    request = Request({"type": "object", "properties": {"maximum": names}}, "Name.", "It.", "Go.")
    sent = MessagesFormat(ModelSpec(id=CLAUDE)).body(request)["output_config"]["format"]["schema"]
    assert sent["properties"] == {"maximum": {"type": "array", "items": {"type": "string"}}}


def test_a_reply_that_claude_says_to_discard_is_discarded(ask, provider):
    provider.script = lambda _: Answer(reply("pass"), finish="schema_enforcement_failed")
    answered = ask(id=CLAUDE, api_base=provider.url)
    assert (answered.text, answered.usage.output_tokens > 0) == ("", True)


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        (GPT, {"reasoning_effort": "low"}),
        ("cerebras/gpt-oss-120b", {}),
        ("deepinfra/meta-llama/judge", {"temperature": 0}),
        ("deepseek/deepseek-v4-pro", {}),
        ("mistral/mistral-small-2603", {"seed": 1}),
        ("openrouter/anthropic/claude-sonnet-5.5", {"extra_body": {"provider": {"sort": "price"}}}),
        ("together_ai/meta-llama/judge", {}),
        ("xai/grok-4.7", {}),
    ],
)
def test_the_direct_route_sends_what_litellm_would(model, parameters, ask, provider):
    assert route_of(ModelSpec(id=model)) == "chat"
    for route in (None, "litellm"):
        ask(id=model, api_base=provider.url, parameters=parameters, route=route)
    direct, translated = (request.body for request in provider.requests)
    translated.pop("usage", None)  # OpenRouter now reports usage unasked.
    assert direct == {name: value for name, value in translated.items() if value is not False}


@pytest.mark.parametrize(
    ("settings", "mark"),
    [
        ({"id": GPT}, "prompt_cache_breakpoint"),
        ({"id": "openai/gpt-9-unlisted"}, "prompt_cache_breakpoint"),
        ({"id": "azure/judge", "served": "gpt-6-sol-2026-09-22"}, "prompt_cache_breakpoint"),
        ({"id": "openrouter/openai/gpt-6.2-sol"}, "prompt_cache_breakpoint"),
        ({"id": "openrouter/anthropic/claude-sonnet-5.5"}, "cache_control"),
        ({"id": "bedrock/arn:aws:bedrock:profile/a1", "family": "claude"}, "cache_control"),
        ({"id": "openai/gpt-5.4-2026-03-05"}, None),
        ({"id": "gemini/gemini-3.8-flash"}, None),
        ({"id": "hosted_vllm/claude-distilled"}, None),
        ({"id": GPT, "cache_marks": False}, None),
    ],
    ids=str,
)
def test_each_model_gets_its_own_kind_of_mark_after_the_policy_and_the_transcript(settings, mark):
    content = ChatFormat(ModelSpec(**settings)).body(REQUEST)["messages"][1]["content"]
    if mark is None:
        assert content == "Policy. Steps.\n\nRubric."
    else:
        found = [(block["text"], mark in block) for block in content]
        assert found == [("Policy.", True), (" Steps.", True), ("\n\nRubric.", False)]


@pytest.mark.parametrize("model", [CLAUDE, GPT, "azure/gpt-6-sol", "openrouter/openai/gpt-6.2-sol"])
def test_a_policy_is_written_to_the_cache_once_a_key_and_a_transcript_once(model, provider):
    items = conversations(12)
    sixfold.grade(items, model=model, api_base=address(provider, model), concurrency=1)
    keys = {request.body.get("prompt_cache_key") for request in provider.requests}
    ends = {
        request.prompt[: request.marks[-1]]: request.marks[-2:] for request in provider.requests
    }
    [policy] = {policy // 4 for policy, _ in ends.values()}
    own = sum(whole // 4 - policy for _, whole in ends.values())
    assert len(keys) < len(items) == len(ends)
    assert policy > len(POLICY) // 4
    assert provider.stats.written_tokens == len(keys) * policy + own


@pytest.mark.parametrize(
    ("model", "has_key"),
    [(GPT, False), ("openai/gpt-5.4-2026-03-05", True), ("azure/gpt-6-sol", True), (CLAUDE, False)],
)
def test_a_cache_key_goes_only_to_a_host_that_routes_by_it(model, has_key):
    assert ("prompt_cache_key" in ChatFormat(ModelSpec(id=model)).body(REQUEST)) == has_key


def test_items_that_start_together_do_not_each_write_their_policy():
    with Provider(prefix_cache=True, latency_ms=20) as provider:
        sixfold.grade(conversations(4), model=CLAUDE, api_base=provider.url)
    policy, whole = (mark // 4 for mark in provider.requests[0].marks[-2:])
    assert provider.stats.written_tokens == policy + 4 * (whole - policy)


@pytest.mark.parametrize("model", [CLAUDE, GPT])
def test_one_dimension_pays_for_no_write_that_nothing_reads(model, provider):
    how = {"model": model, "api_base": provider.url, "dimensions": "outcome", "concurrency": 1}
    sixfold.grade(conversations(4, lambda number: f"Shop {number}. {POLICY}"), **how)
    assert provider.stats.written_tokens == 0


def test_one_dimension_still_reads_a_shared_policy_from_the_cache(provider):
    how = {"model": CLAUDE, "api_base": provider.url, "dimensions": "outcome", "concurrency": 1}
    sixfold.grade(conversations(5), **how)
    policy = provider.requests[-1].marks[-1] // 4
    assert (provider.stats.written_tokens, provider.stats.cached_tokens) == (policy, 3 * policy)


@pytest.mark.parametrize(
    ("ending", "version", "path"),
    [
        ("", None, "/openai/v1/chat/completions"),
        ("/openai/v1", "2024-10-21", "/openai/v1/chat/completions"),
        ("", "2024-10-21", "/openai/deployments/judge/chat/completions?api-version=2024-10-21"),
    ],
)
def test_azure_is_called_at_the_path_of_its_version(ending, version, path, ask, monkeypatch):
    with Provider(api_key="azure key") as provider:
        monkeypatch.setenv("AZURE_API_BASE", provider.url.removesuffix("/v1") + ending)
        monkeypatch.setenv("AZURE_API_KEY", "azure key")
        monkeypatch.setenv("AZURE_API_VERSION", version or "")
        ask(id="azure/judge", parameters={"reasoning_effort": "low"})
    [request] = provider.requests
    assert (request.path, request.body["reasoning_effort"]) == (path, "low")


def test_an_unlisted_model_at_openai_gets_the_newer_name_for_its_limit(monkeypatch):
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)
    assert "max_completion_tokens" in ChatFormat(ModelSpec(id="openai/unheard-of")).body(REQUEST)


@pytest.mark.parametrize("value", ["", "127.0.0.1:1", "http://me:hunter2@127.0.0.1:1"])
def test_a_missing_or_odd_address_names_its_variable_only_when_called(value, ask, monkeypatch):
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    monkeypatch.setenv("AZURE_API_BASE", value)
    monkeypatch.setenv("AZURE_API_KEY", "azure key")
    assert route_of(ModelSpec(id="azure/judge")) == "chat"
    with pytest.raises(sixfold.InputError, match="AZURE_API_BASE") as raised:
        ask(id="azure/judge")
    assert "hunter2" not in str(raised.value)


def test_a_deployment_gets_marks_once_a_reply_has_named_its_model(ask, provider):
    provider.script = lambda _: Answer(served="gpt-6-sol-2026-09-22")
    ask("First?", "Second?", id="azure/judge", api_base=address(provider, "azure/"))
    assert [request.marks is not None for request in provider.requests] == [False, True]


def test_anthropics_token_is_sent_as_a_bearer(ask, provider, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_API_BASE", provider.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "a token")
    ask(id=CLAUDE)
    headers = provider.requests[0].headers
    assert (headers["Authorization"], "x-api-key" in headers) == ("Bearer a token", False)


@pytest.mark.parametrize(
    "settings",
    [{"id": "deepseek/deepseek-v4-pro"}, {"id": "openai/deepseek-v4-pro", "takes_schema": False}],
)
def test_a_host_that_takes_no_schema_finds_it_in_the_prompt(settings, ask, provider):
    ask(api_base=provider.url, **settings)
    [request] = provider.requests
    assert request.body["response_format"] == {"type": "json_object"}
    assert json.dumps(SCHEMA, separators=(",", ":")) in request.prompt


def test_ollama_refuses_a_prompt_of_digits_that_it_would_have_cut(ask, provider):
    how = {"id": "ollama/qwen3:8b", "api_base": provider.url, "context_tokens": 1000}
    provider.script = lambda _: Answer("{", finish="length")
    assert ask(shared="words " * 400, **how).finish == "length"
    with pytest.raises(ProviderError) as raised:
        ask(shared="12345 " * 400, **how)
    assert raised.value.kind == "too_long"


def test_vertex_names_the_missing_library_or_asks_the_global_region(monkeypatch):
    spec = ModelSpec(id="vertex_ai/gemini-3.8-flash")
    monkeypatch.setattr(hosted, "find_spec", lambda name: None)
    with pytest.raises(ProviderError, match=r"sixfold\[vertex\]") as raised:
        hosted._options(spec, "vertex_ai", None)
    assert raised.value.kind == "fatal"
    monkeypatch.setattr(hosted, "find_spec", lambda name: True)
    for name in ("VERTEXAI_LOCATION", "VERTEX_LOCATION"):
        monkeypatch.delenv(name, raising=False)
    assert hosted._options(spec, "vertex_ai", None)["vertex_location"] == "global"
    monkeypatch.setenv("VERTEXAI_LOCATION", "europe-west4")
    assert "vertex_location" not in hosted._options(spec, "vertex_ai", None)


def test_authorities_are_certifis_too_unless_the_user_names_others(monkeypatch, tmp_path):
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    bundled = ssl.create_default_context(cafile=certifi.where()).get_ca_certs(binary_form=True)
    assert set(bundled) <= set(connection._authorities().get_ca_certs(binary_form=True))
    (tmp_path / "one.pem").write_text(ssl.DER_cert_to_PEM_cert(bundled[0]))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "one.pem"))
    assert connection._authorities().get_ca_certs(binary_form=True) == bundled[:1]


@pytest.mark.parametrize(
    "settings",
    [
        {"id": "bedrock/us.anthropic.claude-unlisted-9"},
        {
            "id": "bedrock/converse/arn:aws:bedrock:us-east-1:1:application-inference-profile/a1",
            "parameters": {"base_model": "us.anthropic.claude-sonnet-5-5"},
        },
    ],
)
def test_claude_on_bedrock_gets_a_schema_and_a_cache_point(settings, ask, provider, monkeypatch):
    sent = []

    async def refuse(self, method, url, headers, data):
        assert url.path == f"/v1/model/{settings['id'].split('/', 2)[-1]}/converse"
        sent.append(json.loads(data))
        raise ProviderError("rejected", "Seen.")

    monkeypatch.setattr(connection.Connection, "fetch", refuse)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):  # So that boto3 looks no further.
        monkeypatch.setenv(name, "none")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with pytest.raises(ProviderError, match="Seen"):
        ask(api_base=provider.url, **settings)
    assert "cachePoint" in sent[0]["messages"][0]["content"][1]
    assert ("outputConfig" in sent[0], "toolConfig" in sent[0]) == (True, False)
