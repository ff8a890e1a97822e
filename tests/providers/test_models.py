"""What is known of a model from its id and settings: price, pin and family."""

import re

import pytest

from sixfold.core.errors import InputError
from sixfold.core.settings import parse_settings
from sixfold.core.transcript import Usage
from sixfold.providers.catalog import (
    batch_price,
    context_tokens,
    cost_of,
    listing_of,
    price_of,
    price_of_model,
    retirement_date,
)
from sixfold.providers.family import families_of
from sixfold.providers.model import ModelSpec, Price
from sixfold.providers.pin import check_pin, is_verifiable, served_mismatch

ADDRESS = "http://localhost:8000/v1"


def test_each_kind_of_token_has_its_own_price():
    price = Price(input=2, output=10, cache_read=0.1, cache_write=2.5)
    usage = Usage(1_000_000, 100_000, cache_read_tokens=600_000, cache_write_tokens=200_000)
    assert cost_of(usage, price) == pytest.approx(0.4 + 0.06 + 0.5 + 1)
    assert cost_of(usage, batch_price(price)) == pytest.approx(0.98)
    assert cost_of(usage, Price(input=2, output=10)) == pytest.approx(3)
    assert cost_of(Usage(1000, None), price) is None


@pytest.mark.parametrize(
    "model", ["anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "gemini/gemini-3.8-flash"]
)
@pytest.mark.parametrize("prompt", [10_000, 400_000])
def test_prices_agree_with_litellms_own_arithmetic(model, prompt, monkeypatch):
    monkeypatch.setenv("LITELLM_MODE", "PRODUCTION")
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("LITELLM_OFFLINE_MODE", "true")
    import litellm

    expected = litellm.cost_per_token(model, prompt, 500, cache_read_input_tokens=4000)
    price = price_of(ModelSpec(id=model))
    assert cost_of(Usage(prompt, 500, 4000), price) == pytest.approx(sum(expected))


@pytest.mark.parametrize(
    "model",
    ["hosted_vllm/gpt-6-sol", "openai/mock", "anthropic/claude-unheard-of", "ollama/llama3:8b"],
)
def test_an_unknown_price_is_not_zero(model):
    assert price_of(ModelSpec(id=model)) is None
    assert price_of(ModelSpec(id=model, price={"input": 0, "output": 0})).input == 0


def test_a_transcript_may_name_its_model_with_or_without_a_provider():
    for bare, whole in [
        ("gemini-3.8-flash", "gemini/gemini-3.8-flash"),
        ("grok-4.7", "xai/grok-4.7"),
        ("ft:gpt-4.1-2025-04-14:acme::x1", "openai/ft:gpt-4.1-2025-04-14"),
    ]:
        assert price_of_model(bare).input == price_of_model(whole).input > 0
    # Its usage is the sum of many calls, none of which need have been long.
    assert not price_of_model("gpt-6.2-sol").above


def test_an_azure_deployment_costs_what_the_model_behind_it_costs():
    assert price_of(ModelSpec(id="azure/judge")) is None
    deployed = ModelSpec(id="azure/judge", served="gpt-4o-2024-11-20")
    assert price_of(deployed) == price_of(ModelSpec(id="azure/gpt-4o-2024-11-20")) is not None
    unlisted_date = ModelSpec(id="azure/judge", served="gpt-6.2-sol-2026-11-17")
    assert price_of(unlisted_date) == price_of(ModelSpec(id="azure/gpt-6.2-sol")) is not None


def test_context_and_retirement_come_from_the_list_unless_given():
    listed = listing_of("gpt-5-2025-08-07")
    spec = ModelSpec(id="openai/gpt-5-2025-08-07")
    assert context_tokens(spec) == listed["max_input_tokens"]
    assert retirement_date(spec).isoformat() == listed["deprecation_date"]
    assert context_tokens(ModelSpec(id=spec.id, context_tokens=99)) == 99
    assert context_tokens(ModelSpec(id="hosted_vllm/judge")) is None
    assert context_tokens(ModelSpec(id="ollama_chat/judge")) is not None


@pytest.mark.parametrize(
    ("alias", "snapshot"),
    [
        ("openai/gpt-4o", "openai/gpt-4o-2024-08-06"),
        ("gpt-5.4", "gpt-5.4-2026-03-05"),
        ("openai/gpt-5.6", "openai/gpt-5.6-sol"),
        ("anthropic/claude-haiku-4-5", "anthropic/claude-haiku-4-5-20251001"),
        ("vertex_ai/claude-haiku-4-5", "vertex_ai/claude-haiku-4-5@20251001"),
        ("anthropic/claude-sonnet-latest", "anthropic/claude-sonnet-5-5"),
        ("gemini/gemini-3.7-flash", "gemini/gemini-3.8-flash"),
        ("gemini/gemini-3.1-flash-lite-preview", "gemini/gemini-3.1-flash-lite"),
        ("mistral/mistral-small-latest", "mistral/mistral-small-2603"),
        ("xai/grok-4.20", "xai/grok-4.20-0309"),
        ("openrouter/~anthropic/claude-opus-latest", None),
        ("anthropic/claude-sonnet-4-0", None),
        ("ollama/llama3:latest", None),
        ("ollama/llama3.1", "ollama/llama3.1:TAG"),
        ("openrouter/auto", None),
        ("openrouter/openrouter/auto", None),
        ("deepseek/deepseek-chat", "deepseek/deepseek-v4-pro"),
    ],
)
def test_a_floating_alias_is_refused_with_the_snapshot_to_use(alias, snapshot):
    with pytest.raises(InputError, match=re.escape(snapshot or "a fixed version")):
        check_pin(ModelSpec(id=alias))
    if snapshot:
        check_pin(ModelSpec(id=snapshot))


@pytest.mark.parametrize(
    "model",
    [
        "anthropic/claude-opus-4-6",
        "anthropic/claude-opus-5",
        "openai/gpt-6.2-sol",
        "gemini/gemini-4-hydrogen",
        "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
        "azure/gpt-4o",
        "hosted_vllm/a-model-of-our-own",
    ],
)
def test_a_snapshot_or_an_unknown_id_is_accepted(model):
    assert check_pin(ModelSpec(id=model)) is None


def test_a_gateways_alias_is_pinned_by_the_snapshot_that_it_must_serve():
    check_pin(ModelSpec(id="openai/gpt-4o", api_base=ADDRESS, served="gpt-4o-2024-08-06"))
    with pytest.raises(InputError, match="set `served`"):
        check_pin(ModelSpec(id="openai/gpt-4o", api_base=ADDRESS, served="gpt-4o"))


@pytest.mark.parametrize(
    ("asked", "served", "is_another"),
    [
        ("openai/gpt-6-sol", "gpt-6-luna", True),
        ("openai/gpt-4o-2024-08-06", "gpt-4o-2024-11-20", True),
        ("openai/gpt-4o-2024-08-06", "gpt-4o-2099-01-01", True),
        ("openai/gpt-4o-2024-08-06", "gpt-4o-mini-2024-07-18", True),
        ("gemini/gemini-3.6-flash", "gemini-3.8-flash", True),
        ("openrouter/anthropic/claude-sonnet-5.5", "anthropic/claude-haiku-5.5", True),
        ("openai/llama-3.1-8b", "Qwen3-8B-Q4_K_M.gguf", True),
        ("openai/llama-3.1-8b", "/models/Meta-Llama-3.1-8B-Instruct.gguf", False),
        ("anthropic/claude-opus-4-6", "claude-opus-4-6-20260205", False),
        ("openrouter/anthropic/claude-sonnet-5.5", "anthropic/claude-sonnet-5-5", False),
        ("azure/judge", "gpt-6-sol", False),
    ],
)
def test_a_first_reply_is_refused_only_if_it_names_another_model(asked, served, is_another):
    assert bool(served_mismatch(ModelSpec(id=asked), served)) == is_another


def test_once_pinned_only_the_very_same_id_will_do():
    spec = ModelSpec(id="openai/judge", served="judge-1")
    assert served_mismatch(spec, "judge-1") is None
    assert "judge-2" in served_mismatch(spec, "judge-2")


@pytest.mark.parametrize(
    ("settings", "verifiable"),
    [
        ({"id": "openai/gpt-6-sol"}, True),
        ({"id": "vertex_ai/gemini-3.8-flash"}, True),
        ({"id": "openai/gpt-5.4-pro-2026-03-05", "api_base": ADDRESS}, True),
        ({"id": "openai/gpt-5.4-pro-2026-03-05"}, False),
        ({"id": "openai/gpt-6-sol", "parameters": {"reasoning_effort": "max"}}, False),
        ({"id": "vertex_ai/claude-sonnet-5-5"}, False),
        ({"id": "us.anthropic.claude-sonnet-5-5"}, False),
        ({"id": "ollama_chat/llama3:8b"}, False),
    ],
)
def test_routes_that_echo_the_request_are_unverifiable(settings, verifiable):
    assert is_verifiable(ModelSpec(**settings)) == verifiable


FAMILIES = {
    "openai": "gpt4 gpt35 GPT-4o ChatGPT-0301 o3-mini newbing gpt-oss-20b us.openai.gpt-6-sol"
    " OpenAI azure/gpt-4o cerebras/gpt-oss-120b ft:gpt-4.1-2025-04-14:claude-team::x1",
    "anthropic": "claude3-opus openai/claude-sonnet-5-5 vertex_ai/claude-haiku-4-5@20251001"
    " arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-5 sonnet-4.5",
    "google": "bard PaLM2 google/flan-t5-base gemini-3.1-pro-preview ollama/gemma3:27b",
    "meta": "llama2-70b opt-7b vicuna-13b meta.llama3-1-70b-instruct-v1:0"
    " meta-llama/Llama-4-Maverick",
    "xai": "grok xai/grok-4.20",
    "moonshot": "kimi-k2.6",
    "zhipu": "mistral/zai-glm-5-3 glm-5.1",
    "mistral": "mistral-8x7B Mixtral-8x22B mistral/codestral-2508 mistral/devstral-small",
    "alibaba": "qwen3.6-max-preview llama.cpp/Qwen3-8B.gguf",
    "minimax": "minimax-m2.7",
    "cerebras": "cerebras-gpt-6.7B",
    "bigscience": "bloom-7b",
    "eleutherai": "gpt-j-6b",
    "alibaba deepseek": "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B",
    "meta nvidia": "nvidia/llama-3.1-nemotron-70b-instruct",
    "": "azure/judge openai/mock gemini/tuned-7 litellm_proxy/judge ollama/ours MetaGPT OpenHands"
    " fid philosopher prompt-b breeze-mini arn:aws:bedrock:us-east-1:1:provisioned-model/o1x9",
}


@pytest.mark.parametrize(("families", "names"), FAMILIES.items(), ids=list(FAMILIES))
def test_a_family_is_read_through_clouds_gateways_and_fine_tunes(families, names):
    found = {name: " ".join(sorted(families_of(name))) for name in names.split()}
    assert found == dict.fromkeys(names.split(), families)


def test_a_users_families_add_to_the_rules_in_the_rules_words():
    extra = {"Support-Bot-*": ["Claude"], "tuned-llama": ["acme"], "agent[1]": ["gemini"]}
    assert families_of("openai/support-bot-v2", extra) == {"anthropic"}
    assert families_of("tuned-llama", extra) == {"acme", "meta"}
    assert families_of("agent[1]", extra) == {"google"}
    assert ModelSpec(id="azure/judge", family="GPT").family == ("openai",)


@pytest.mark.parametrize(
    "settings",
    [
        {"api_base": "https://me:hunter2@localhost/v1"},
        {"api_base": "https://localhost/v1?key=hunter2"},
        {"api_base": "me:hunter2@localhost/v1"},
        {"api_base": "http://me:hunter2/v1"},
        {"api_key_env": "sk-hunter2"},
        {"api_key_env": "AIzaSy_hunter2"},
        {"parameters": {"api_key": "hunter2"}},
        {"parameters": {"aws_secret_access_key": "hunter2"}},
        {"parameters": {"extra_headers": {"Authorization": "hunter2"}}},
        {"parameters": {"extra_headers": {"X-Api-Key": "hunter2"}}},
        {"parameters": {"extra_headers": "hunter2"}},
        {"parameters": {"num_retries": 3}},
        {"parameters": {"fallbacks": ["gpt-6-luna"]}},
        {"parameters": {"extra_body": {"models": ["gpt-6-luna"]}}},
        {"parameters": {"drop_params": True}},
        {"parameters": {"max_tokens": 100_000}},
        {"parameters": {"base_url": ADDRESS}},
    ],
    ids=str,
)
def test_settings_that_would_store_a_key_or_change_the_judge_are_refused(settings):
    with pytest.raises(InputError, match=f"model.yaml: {next(iter(settings))}") as raised:
        parse_settings(ModelSpec, {"id": "openai/judge", **settings}, "model.yaml")
    assert "hunter2" not in str(raised.value)


def test_a_models_own_settings_are_accepted():
    parameters = {
        "thinking": {"type": "enabled", "budget_tokens": 2000},
        "extra_body": {"provider": {"allow_fallbacks": False}},
        "api_version": "2026-01-01",
    }
    assert ModelSpec(id="openrouter/a/b", parameters=parameters).parameters == parameters
