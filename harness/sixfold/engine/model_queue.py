"""All the calls to one model: within its limits and the budget, and held to its pin."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn, TypeVar

from msgspec.structs import replace

from sixfold.core.errors import IncompleteError, InputError
from sixfold.engine.budget import Budget, ProviderDownError, most_a_call_can_cost
from sixfold.engine.health import Health
from sixfold.engine.limits import Pace, Slots
from sixfold.engine.retries import Attempts
from sixfold.engine.usage import believable_usage, characters
from sixfold.engine.workers import Workers
from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import Client, ProviderError, Reply, Request
from sixfold.providers.catalog import price_of
from sixfold.providers.model import ModelSpec
from sixfold.providers.pin import served_mismatch
from sixfold.workspace.models import Models

DEFAULT_CONCURRENCY = 16
_BACK_OF_QUEUE = 10**9
_OVERRUN_MARGIN = 1.5
_LONG_POLICY_CHARACTERS = 4000

T = TypeVar("T")
_log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Charge:
    """What one attempt counted against the cap."""

    usd: float = 0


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
        self.health = Health(name)
        self._models = models
        self._budget = budget
        self._workers = workers
        self._client: Client | None = None
        self._slots = Slots(self.concurrency)
        self._requests = limits.requests_per_minute and Pace(limits.requests_per_minute)
        self._tokens = limits.tokens_per_minute and Pace(limits.tokens_per_minute)
        self._is_pinned = self._has_doubted_usage = False
        self._first_call: asyncio.Event | None = None
        self._overrun = 1.0
        """Raises the ceilings of a provider that has billed a call for more than its ceiling."""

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
        attempts, in_vain = Attempts(), 0

        async def attempt() -> T:
            nonlocal in_vain
            # To the back of the queue, or one bad item could be all that ever probes an outage.
            await self._slots.acquire(priority + (attempts.excused + in_vain) * _BACK_OF_QUEUE)
            charge = _Charge()
            try:
                return read(await self._send(request, charge))
            except UnusableReplyError as error:
                self._budget.wasted(charge.usd, str(error))
                attempts.count(error)
                in_vain += not self.health.has_been_usable  # Other items show whose fault it is.
                if error.cause == "cut_off":
                    self.count_cut_off(priority)
                elif self.health.is_useless and attempts.exhausted:
                    self._budget.wind_down(self._stop_error(self._useless()))
                raise
            except ProviderError as error:
                self._budget.wasted(charge.usd, str(error))
                self._count_failure(error, attempts, priority)
                raise
            finally:
                self._slots.release()
                if self._first_call:
                    self._first_call.set()

        return await attempts.run(attempt)

    def accepts(self, served: str | None) -> bool:
        """Whether a stored reply came from the pinned model."""
        return served is None or served == self.spec.served

    def believed(self, reply: Reply, request: Request | None = None) -> Reply:
        """The reply, without its usage if that cannot be true. Its cost is then unknown."""
        if not (usage := reply.usage) or believable_usage(reply, request):
            return reply
        if not self._has_doubted_usage:
            self._has_doubted_usage = True
            _log.warning(
                "Judge %s reports usage that cannot be true (%s tokens in, %s out), so the cost of "
                "its calls is unknown.",
                *(self.name, usage.input_tokens, usage.output_tokens),
            )
        return replace(reply, usage=None)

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

    def count_cut_off(self, item: int) -> None:
        """Stop the run if too many replies are. A higher limit is the user's to pay for."""
        if how_many := self.health.cut_off(item):
            limit = self.spec.max_output_tokens
            reason = (
                f"{how_many} were cut off at the output limit of {limit} tokens, which thinking "
                f"counts toward, and each is billed in full. In {self._models.path(self.name)}, "
                f"write `max_output_tokens: {4 * limit}`, or ask for less thinking with "
                "`parameters: {reasoning_effort: low}`."
            )
            self._budget.wind_down(self._stop_error(reason))

    def check_answered(self) -> None:
        """A run in which this model only ever failed is not complete, however small."""
        if self.health.last_failure and not self.health.has_answered:
            self._stop(f"It answered no call: {self.health.last_failure}")
        if self.health.last_unusable and not self.health.has_been_usable:
            self._stop(self._useless())

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _send(self, request: Request, charge: _Charge) -> Reply:
        budget, spec = self._budget, self.spec
        self._client = self._client or self._workers.open_client(spec)
        tokens = characters(request) / 4
        if self._requests:
            await self._requests.take(1)
        if self._tokens:
            await self._tokens.take(tokens)
        ceiling = 0.0
        if budget.cap is not None or request.common > _LONG_POLICY_CHARACTERS:
            await self._after_first_call()
        if budget.cap is not None and self.price:
            ceiling = most_a_call_can_cost(request, spec.max_output_tokens, self.price)
        ceiling *= self._overrun
        await budget.reserve(ceiling)
        budget.spend.calls += 1
        charge.usd = ceiling
        try:
            reply = self.believed(await self._client.complete(request), request)
        except ProviderError as error:
            if error.may_be_billed:
                budget.record_unanswered()
            else:
                charge.usd = 0
            raise
        else:
            if (cost := budget.record(reply.usage, self.price)) is not None:
                charge.usd = cost
        finally:
            budget.settle(ceiling, charge.usd)
        if charge.usd > ceiling > 0:
            self._overrun *= _OVERRUN_MARGIN * charge.usd / ceiling
        if self._tokens and reply.usage and reply.usage.input_tokens:
            self._tokens.correct(
                reply.usage.input_tokens + (reply.usage.output_tokens or 0) - tokens
            )
        self.check_pin(reply.served)
        self._slots.succeeded()
        self.health.answered()
        return reply

    async def _after_first_call(self) -> None:
        """The first call goes alone, to show whether its ceiling holds or to cache a policy."""
        if self._first_call:
            await self._first_call.wait()
        else:
            self._first_call = asyncio.Event()

    def _useless(self) -> str:
        return (
            f"None of its replies could be used. {self.health.last_unusable.rstrip('.')}. "
            f"`sixfold preflight` tests the settings in {self._models.path(self.name)}."
        )

    def _count_failure(self, error: ProviderError, attempts: Attempts, item: int) -> None:
        health = self.health
        health.failed(error, item)
        if health.waits_out(error):
            self._slots.throttled(error.retry_after)
            attempts.excuse()
            return
        attempts.count(error)
        attempts.exhausted = attempts.exhausted or health.is_down(error)
        if attempts.exhausted and (reason := health.reason_to_stop(error, item)):
            raise self._budget.close(self._stop_error(reason, ProviderDownError))

    def _stop(self, reason: str) -> NoReturn:
        raise self._budget.close(self._stop_error(reason))

    def _stop_error(
        self, reason: str, kind: type[IncompleteError] = IncompleteError
    ) -> IncompleteError:
        return kind(f"Judge {self.name} stopped the run. {reason}")
