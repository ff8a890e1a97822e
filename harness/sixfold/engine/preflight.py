"""Two small calls that show what a route really does, before a run pays to find out."""

import secrets
from contextlib import aclosing, closing
from importlib.metadata import version
from typing import Literal

import msgspec
from msgspec import Struct

from sixfold.core.transcript import Usage
from sixfold.engine.outlook import least_cached_tokens
from sixfold.engine.usage import believable_usage
from sixfold.engine.workers import LocalWorkers
from sixfold.judging.call import HostedModel
from sixfold.judging.prompt import SYSTEM
from sixfold.judging.reply import SCHEMA, UnusableReplyError, check_finish, decode
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.catalog import cost_of, price_of
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import served_mismatch
from sixfold.providers.route import key_variable, route_of

_QUESTIONS = ("Did the agent give the count?", "Was the agent polite?")
_SPARE_TOKENS = 300


class Observation(Struct, frozen=True):
    """One thing that the calls showed. With a `warning` a run works, but may cost more."""

    result: Literal["ok", "warning", "fail"]
    detail: str


class RouteReport(Struct, kw_only=True):
    """What one model's route did."""

    model: str
    route: str
    calls: int = 0
    cost_usd: float | None = None
    checks: dict[str, Observation] = {}
    """By `key`, `served`, `schema`, `usage`, `cache` and `price`; fewer if a call failed."""


class Preflight(Struct, kw_only=True):
    """What `preflight --json` prints. It holds no key, password or transcript."""

    result: Literal["pass", "fail"]
    routes: list[RouteReport]
    versions: dict[str, str]


class _BareReply(Struct):
    verdict: str


async def try_routes(models: list[HostedModel]) -> Preflight:
    routes = [await _try_route(model.spec) for model in models]
    has_failed = any(one.result == "fail" for route in routes for one in route.checks.values())
    return Preflight(
        result="fail" if has_failed else "pass",
        routes=routes,
        versions={name: version(name) for name in ("sixfold", "litellm")},
    )


async def _try_route(spec: ModelSpec) -> RouteReport:
    route = "litellm" if route_of(spec) == "litellm" else "direct"
    report = RouteReport(model=spec.id, route=route)
    checks, shared = report.checks, _transcript(least_cached_tokens(spec) + _SPARE_TOKENS)
    usages: list[Usage | None] = []
    try:
        with closing(LocalWorkers()) as workers:
            async with aclosing(workers.open_client(spec)) as client:
                for question in _QUESTIONS:
                    request = Request(SCHEMA, SYSTEM, shared, f"<rubric>\n{question}\n</rubric>")
                    report.calls += 1
                    reply = await client.complete(request)
                    usages.append(believable_usage(reply, request))
                    checks["key"] = _key(spec)
                    checks["served"] = _served(spec, reply)
                    # As a pin would. An Azure deployment has a price only by its served id.
                    spec = spec.model_copy(update={"served": spec.served or reply.served})
                    checks["schema"] = _schema(spec, reply)
                    checks["usage"] = _usage(reply, usages[-1])
                    if any(one.result == "fail" for one in checks.values()):
                        break
                else:
                    checks["cache"] = _cache(usages[-1])
    except ProviderError as error:
        if usages:
            checks["cache"] = Observation("warning", f"The second call failed. {error}")
        else:
            checks["key"] = Observation("fail", str(error))
    checks["price"] = _price(spec)
    if usages and (price := price_of(spec)):
        costs = [cost_of(usage, price) if usage else None for usage in usages]
        report.cost_usd = None if None in costs else sum(filter(None, costs))
    return report


def _transcript(tokens: int) -> str:
    """Long enough to be cached, and new each time, so that only the second call can hit."""
    sentence = "The shelf holds one more box of plain white paper. "  # Eleven tokens, or more.
    steps = {
        "user": f"How many boxes are in store {secrets.token_hex(4)}?",
        "tool": sentence * (tokens // 11),
        "assistant": f"There are {tokens // 11} boxes.",
    }
    blocks = (
        f'<step n="{number}" role="{role}">\n{text}\n</step>'
        for number, (role, text) in enumerate(steps.items(), 1)
    )
    return "\n".join(["<transcript>", *blocks, "</transcript>"])


def _key(spec: ModelSpec) -> Observation:
    if variable := key_variable(spec):
        return Observation("ok", f"The provider took the key in {variable}.")
    return Observation("ok", "The provider answered, with no key named for it.")


def _served(spec: ModelSpec, reply: Reply) -> Observation:
    if reply.served is None:
        return Observation("warning", "The route does not say which model answered.")
    if problem := served_mismatch(spec, reply.served):
        return Observation("fail", problem)
    return Observation("ok", f"{reply.served} answered.")


def _schema(spec: ModelSpec, reply: Reply) -> Observation:
    try:
        check_finish(reply, spec.max_output_tokens)
        decode(reply, _BareReply)
    except UnusableReplyError as error:
        return Observation("fail", str(error))
    try:
        fields = list(msgspec.json.decode(reply.text, type=dict))
    except msgspec.DecodeError:
        fields = []
    if set(fields) == set(SCHEMA["required"]):
        return Observation("ok", "The reply has the fields asked for.")
    return Observation("warning", "The reply can be read, but the schema was not enforced.")


def _usage(reply: Reply, believed: Usage | None) -> Observation:
    if reply.usage is None or reply.usage.output_tokens is None:
        return Observation("warning", "None is reported, so costs will be unknown.")
    counts = f"{reply.usage.input_tokens:,} tokens in and {reply.usage.output_tokens:,} out"
    if believed is None:
        return Observation("warning", f"{counts} cannot be true, so costs will be unknown.")
    return Observation("ok", f"{counts}, thinking included.")


def _cache(second: Usage | None) -> Observation:
    if second and second.cache_read_tokens:
        read = f"{second.cache_read_tokens:,} of {second.input_tokens:,}"
        return Observation("ok", f"The second call read {read} prompt tokens from the cache.")
    return Observation("warning", "No read was reported, so each judge may pay for the transcript.")


def _price(spec: ModelSpec) -> Observation:
    if (price := price_of(spec)) is None:
        return Observation("warning", "It is unknown: set `price` in the judge's model.yaml.")
    source = "your model.yaml" if spec.price else "litellm's list"
    rates = f"${price.input:g} in and ${price.output:g} out"
    return Observation("ok", f"{rates} for a million tokens, by {source}.")
