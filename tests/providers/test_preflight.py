"""`preflight` says what a route does, in two calls, and keeps nothing."""

import pytest

import sixfold
from tests.support.provider import Answer, Provider
from tests.support.transcripts import judged_by, reply


def results(provider, model="openai/mock"):
    [route] = sixfold.preflight(**judged_by(provider, model)).routes
    return {name: check.result for name, check in route.checks.items()}


@pytest.mark.parametrize("model", ["openai/gpt-6.2-sol", "anthropic/claude-sonnet-5-5"])
def test_a_sound_route_passes_every_check_in_two_calls(tmp_path, model):
    with Provider(prefix_cache=True) as provider:
        found = results(provider, model)
    assert found == dict.fromkeys(("key", "served", "schema", "usage", "cache", "price"), "ok")
    assert (len(provider.requests), list(tmp_path.iterdir())) == (2, [])
    assert provider.stats.prompt_tokens < 6000


@pytest.mark.parametrize(
    ("answer", "check", "result"),
    [
        (Answer(served="claude-sonnet-5-5"), "served", "fail"),
        (Answer("Looks fine to me."), "schema", "fail"),
        (Answer(finish="length"), "schema", "fail"),
        (Answer(reply("pass")), "schema", "warning"),
        (Answer(usage=False), "usage", "warning"),
        (None, "cache", "warning"),
    ],
)
def test_each_shortcoming_is_named(answer, check, result):
    with Provider(script=lambda _: answer) as provider:
        assert results(provider, "openai/gpt-6.2-sol")[check] == result


def test_a_wrong_key_fails_at_once_and_is_not_shown(cli, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up-0123456789")
    with Provider(api_key="another") as provider:
        flags = ("--model", "openai/mock", "--api-base", provider.url, "--api-key-env", "MY_KEY")
        result = cli("preflight", *flags)
    assert (result.code, len(provider.requests)) == (1, 1)
    assert "Incorrect API key" in result.out
    assert "0123456789" not in result.out + result.err


def test_it_needs_a_hosted_model(cli):
    result = cli("preflight")
    assert (result.code, "--model" in result.err) == (2, True)
