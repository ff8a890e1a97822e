"""Gemini's own format, held against litellm's translation."""

import json
import re

import pytest

from sixfold.core.transcript import Usage
from sixfold.providers.call import ProviderError
from sixfold.providers.model import ModelSpec
from sixfold.providers.route import route_of
from tests.support.provider import Answer, Provider

pytestmark = pytest.mark.filterwarnings("ignore:Items? .* on TypedDict")  # From inside litellm.

GEMINI = "gemini/gemini-3.8-flash"


def in_one_spelling(body):
    """Google takes a field's name in snake case or in camel case."""
    text = re.sub(r"_([a-z])", lambda match: match[1].upper(), json.dumps(body))
    # litellm asks for a summary of the thoughts, which nothing reads.
    return json.loads(text.replace(', "includeThoughts": true', ""))


@pytest.mark.parametrize("parameters", [{}, {"reasoning_effort": "low"}])
def test_the_request_is_the_one_that_litellm_sends(parameters, ask):
    with Provider() as provider:
        how = {"id": GEMINI, "api_base": provider.url, "parameters": parameters}
        assert route_of(ModelSpec(**how)) == "gemini"
        assert ask(**how) == ask(**how, route="litellm")
    direct, translated = provider.requests
    assert direct.path == translated.path
    assert in_one_spelling(direct.body) == in_one_spelling(translated.body)


@pytest.mark.parametrize(
    "settings",
    [
        {"id": "gemini/gemma-3-27b-it"},
        {"id": "gemini/gemini-2.5-flash"},
        {"id": GEMINI, "parameters": {"reasoning_effort": "none"}},
        {"id": GEMINI, "parameters": {"reasoning_effort": "low", "seed": 1}},
        {"id": GEMINI, "takes_schema": False},
    ],
)
def test_other_models_and_settings_are_left_to_litellm(settings):
    assert route_of(ModelSpec(**settings)) == "litellm"


@pytest.fixture
def read(ask):
    def through_http(**fields):
        raw = json.dumps(in_one_spelling(fields))
        with Provider() as provider:
            provider.script = lambda _: Answer(raw=raw.encode())
            return ask(id=GEMINI, api_base=provider.url)

    return through_http


def test_thoughts_are_billed_and_are_no_part_of_the_answer(read):
    parts = [{"text": "Hm.", "thought": True}, {"text": "{"}, {"text": "}"}]
    counts = {"prompt": 100, "cached_content": 60, "candidates": 5, "thoughts": 40}
    reply = read(
        candidates=[{"content": {"parts": parts}, "finish_reason": "STOP"}],
        usage_metadata={f"{name}_token_count": count for name, count in counts.items()},
    )
    assert (reply.text, reply.finish, reply.usage) == ("{}", "stop", Usage(100, 45, 60, 0))


def test_replies_with_no_text_are_told_apart(read):
    blocked = read(prompt_feedback={"block_reason": "PROHIBITED_CONTENT"})
    assert (blocked.finish, blocked.text) == ("refusal", "PROHIBITED_CONTENT")
    assert read(candidates=[{"finish_reason": "RECITATION"}]).finish == "refusal"
    thought_too_long = {"content": {"role": "model"}, "finish_reason": "MAX_TOKENS"}
    assert read(candidates=[thought_too_long]).finish == "length"
    with pytest.raises(ProviderError) as raised:
        read()
    assert raised.value.kind == "transient"
