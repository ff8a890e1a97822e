"""All the calls to one model: within its limits and the budget, and held to its pin."""

import logging
from collections.abc import Callable
from typing import NoReturn, TypeVar

from sixfold.core.errors import IncompleteError, InputError
from sixfold.engine.budget import Budget, most_a_call_can_cost
from sixfold.engine.limits import Pace, Slots
from sixfold.engine.retries import Attempts, Health
from sixfold.engine.workers import Workers
from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.catalog import price_of
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import served_mismatch
from sixfold.workspace.models import Models

DEFAULT_CONCURRENCY = 16

T = TypeVar("T")
_log = logging.getLogger(__name__)


class ModelQueue:
    """The way to one pinned model."""

    def __init__(
        self,
        name: str,
        spec: ModelSpec,
        models: Models,
        budget: Budget,
        workers: Workers,
        concurrency: int | None,
    ) -> None:
        self.name = name
        self.spec = spec
        self.price = price_of(spec)
        if budget.cap is not None and self.price is None:
            raise InputError(
                f"--max-cost needs the price of {spec.id}, which is unknown. In {models.path(name)}"
                f" write `id: {spec.id}`, any `api_base`, and `price: {{input: USD, output: USD}}`"
                " per million tokens."
            )
        limits = spec.limits
        self.concurrency = concurrency or limits.concurrency or DEFAULT_CONCURRENCY
        self.health = Health()
        self._models = models
        self._budget = budget
        self._workers = workers
        self._client: Client | None = None
        self._slots = Slots(self.concurrency)
        self._requests = limits.requests_per_minute and Pace(limits.requests_per_minute)
        self._tokens = limits.tokens_per_minute and Pace(limits.tokens_per_minute)
        self._is_pinned = False

    async def ask(self, request: Request, read: Callable[[Reply], T], priority: int) -> T:
        """Send the request until `read` accepts a reply, within bounds.

        Args:
            request: What to ask.
            read: Gives the result, or raises `UnusableReplyError`. It sees every billed reply.
            priority: The item's place in the queue.

        Raises:
            UnusableReplyError, ProviderError: This call failed; others may still succeed.
            IncompleteError: No call can succeed, so the run must stop.
        """
        attempts = Attempts()

        async def attempt() -> T:
            await self._slots.acquire(priority)
            try:
                return read(await self._send(request))
            except UnusableReplyError as error:
                attempts.count(error)
                raise
            except ProviderError as error:
                attempts.count(error)
                if reason := self.health.reason_to_stop(
                    error, priority, exhausted=attempts.exhausted, pauses=self._slots.pauses
                ):
                    self._stop(reason)
                raise
            finally:
                self._slots.release()

        return await attempts.run(attempt)

    def accepts(self, served: str | None) -> bool:
        """Whether a stored reply came from the pinned model."""
        return served is None or served == self.spec.served

    def check_pin(self, served: str | None) -> None:
        """Hold a reply's served id against the pin, writing the pin down if it is the first."""
        if self._is_pinned and self.accepts(served):
            return
        if served is not None and (problem := served_mismatch(self.spec, served)):
            self._stop(f"{problem} Nothing that it answered was kept.")
        if self.spec.served is None:
            is_new = not self._models.path(self.name).exists()
            self._models.pin(self.name, self.spec, served)
            self.spec = self.spec.model_copy(update={"served": served})
            if is_new:
                _log.info("Pinned judge %s in %s.", self.name, self._models.path(self.name))
        self._is_pinned = True

    def check_answered(self) -> None:
        """A run in which this model only ever failed is not complete, however small."""
        if self.health.last_failure and not self.health.has_answered:
            self._stop(f"It answered no call: {self.health.last_failure}")

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _send(self, request: Request) -> Reply:
        budget, spec = self._budget, self.spec
        self._client = self._client or self._workers.open_client(spec)
        tokens = (len(request.system) + len(request.shared) + len(request.question)) / 4
        if self._requests:
            await self._requests.take(1)
        if self._tokens:
            await self._tokens.take(tokens)
        ceiling = 0.0
        if budget.cap is not None and self.price:
            ceiling = most_a_call_can_cost(request, spec.max_output_tokens, self.price)
        await budget.reserve(ceiling)
        budget.spend.calls += 1
        cost: float | None = None
        try:
            reply = await self._client.complete(request)
            cost = budget.record(reply.usage, self.price)
        except ProviderError as error:
            cost = None if error.may_be_billed else 0
            if error.kind == "rate_limit":
                self._slots.throttled(error.retry_after)
            raise
        finally:
            budget.settle(ceiling, cost)
        if self._tokens and reply.usage and reply.usage.input_tokens:
            self._tokens.correct(
                reply.usage.input_tokens + (reply.usage.output_tokens or 0) - tokens
            )
        self.check_pin(reply.served)
        self._slots.succeeded()
        self.health.answered()
        return reply

    def _stop(self, reason: str) -> NoReturn:
        raise self._budget.close(IncompleteError(f"Judge {self.name} stopped the run. {reason}"))
