"""One model's batches: gathering requests, sending them, and collecting what comes back."""

import asyncio
import logging
import math
import secrets
import time
from contextlib import aclosing, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from sixfold.core.errors import IncompleteError
from sixfold.core.hashing import digest
from sixfold.engine.batch_ledger import Batch, CallState, Ledger
from sixfold.engine.budget import Budget, most_a_call_can_cost
from sixfold.engine.model_queue import ModelQueue
from sixfold.providers.batch import BatchApi, BatchOutcome, not_run
from sixfold.providers.call import ProviderError, Reply, Request
from sixfold.providers.catalog import batch_price
from sixfold.providers.client import open_batch_api
from sixfold.providers.scrub import Scrubber

_SHORTEST_POLL_SECONDS = 0.1
_LONGEST_POLL_SECONDS = 60
# How long polls may go on failing: an outage is worth waiting out, and a wrong address is not.
_OUTAGE_SECONDS = 900
_FIRST_CONTACT_SECONDS = 5
# How long a batch whose submission got no answer may take to appear in the provider's list.
_LISTING_SECONDS = 10
_LISTING_BYTES_PER_SECOND = 1_000_000
_CLOCK_SKEW_SECONDS = 3600
_LOST_SUBMISSIONS = 3
_NO_ROOM = ("rate_limit", "too_long")

_log = logging.getLogger(__name__)


class BatchQueue:
    """Works in rounds: `add` requests, `send` the last of them, then `collect`.

    A call's cost ceiling is charged to the budget when it is added, and corrected on collection.
    """

    def __init__(self, live: ModelQueue, ledger: Ledger, budget: Budget, folder: Path) -> None:
        spec = live.spec
        self._live = live
        self._ledger = ledger
        self._budget = budget
        self._folder = folder
        self._model = digest(*spec.identity)
        self._price = live.price and batch_price(live.price)
        self._scrubber = Scrubber.of(spec)
        self._adding = asyncio.Lock()
        self._draft: tuple[Batch, IO[bytes]] | None = None
        self._room = math.inf
        """The bytes that the provider's queue has been found to take at once."""
        self._added_bytes = self._refused_bytes = 0
        self._refusal: ProviderError | None = None
        self._lost_submissions = 0
        self._has_waited = False
        self._patience = _FIRST_CONTACT_SECONDS
        self.over_cap: IncompleteError | None = None
        """Set when the cap on cost has kept a call out of this round."""
        self.stop_reason: str | None = None
        for batch in self._open_batches():
            budget.charge(ledger.ceiling(batch.name))

    @property
    def is_busy(self) -> bool:
        """Whether this round has sent anything, or tried to."""
        return bool(self._added_bytes or self._open_batches())

    async def add(self, key: str, shown_hash: str, request: Request, failures: int) -> None:
        """Put a call in this round's batches, if the budget and the provider have room for it."""
        ceiling = 0.0
        if self._price:
            ceiling = most_a_call_can_cost(request, self._live.spec.max_output_tokens, self._price)
        async with self._adding:
            is_full = self._refusal or self._added_bytes >= self._room
            if self.stop_reason or is_full or self._ledger.find(key) is None:
                return
            if not self._budget.fits(ceiling):
                self.over_cap = self._budget.refusal(ceiling)
                return
            self._budget.charge(ceiling)
            try:
                name = await self._write(key, request)
            except ProviderError as error:
                self._stop(str(error))
                return
            self._ledger.add(key, shown_hash, name, ceiling, failures)

    async def send(self) -> None:
        """Submit the requests gathered so far."""
        if self._draft is None:
            return
        (batch, file), self._draft = self._draft, None
        with file:
            if self.stop_reason or self._refusal:
                self._refused_bytes += batch.size
                self._release(batch)
                return
            file.seek(0)
            batch.created = time.time()
            self._ledger.save(self._model, batch)
            try:
                batch.id = await self._api.submit(batch.name, file)
            except ProviderError as error:
                self._submission_failed(batch, error)
                return
        self._ledger.save(self._model, batch)
        self._lost_submissions, self._patience = 0, _OUTAGE_SECONDS
        _log.info(
            "Sent batch %s: %s calls to %s.", batch.id, f"{batch.requests:,}", self._live.name
        )

    async def collect(self) -> None:
        """Wait for every batch to end, and put its results in the ledger."""
        started = answered = time.monotonic()
        if not (self.stop_reason or self._has_waited) and self._open_batches():
            self._has_waited = True
            _log.info(
                "Waiting for %s's batches, for up to 24 hours. It is safe to interrupt: the same "
                "command takes them up again.",
                self._live.name,
            )
        while not self.stop_reason and (batches := self._open_batches()):
            try:
                for batch in batches:
                    await self._poll(batch, time.monotonic() - started)
                    answered, self._patience = time.monotonic(), _OUTAGE_SECONDS
            except ProviderError as error:
                if error.kind == "fatal" or time.monotonic() - answered > self._patience:
                    self._stop(f"Its batch could not be fetched: {error}")
            if not self.stop_reason and self._open_batches():
                pause = max((time.monotonic() - started) / 10, _SHORTEST_POLL_SECONDS)
                await asyncio.sleep(min(pause, _LONGEST_POLL_SECONDS))
        await self._end_round()

    async def aclose(self) -> None:
        if self._draft:
            with suppress(OSError):  # Closing flushes, and the disk may be full.
                self._draft[1].close()
        if "_api" in vars(self):
            await self._api.aclose()

    @cached_property
    def _api(self) -> BatchApi:
        return open_batch_api(self._live.spec)

    def _open_batches(self) -> list[Batch]:
        return self._ledger.batches(self._model)

    async def _write(self, key: str, request: Request) -> str:
        """Append a request to the draft, sending that first if it is full. Gives its name."""
        api = self._api
        while True:
            if self._draft is None:
                batch = Batch(secrets.token_hex(8), 0, 0, time.time())
                self._draft = batch, TemporaryFile(dir=self._folder)  # noqa: SIM115
            batch, file = self._draft
            # The name ties each result to this very submission.
            line = await api.line(f"{batch.name}-{key}", request) + b"\n"
            fits = batch.requests < api.max_requests and batch.size + len(line) <= api.max_bytes
            if fits or not batch.requests:
                break
            await self.send()
        file.write(line)
        batch.requests += 1
        batch.size += len(line)
        self._added_bytes += len(line)
        return batch.name

    def _submission_failed(self, batch: Batch, error: ProviderError) -> None:
        if error.kind in ("transient", "timeout"):
            # The provider may have the batch all the same: `_poll` will look for it.
            self._lost_submissions += 1
            if self._lost_submissions < _LOST_SUBMISSIONS:
                return
        else:
            self._release(batch)
        if error.kind in _NO_ROOM:
            self._refuse(batch, error)
        else:
            self._stop(f"Its batch could not be submitted: {error}")

    async def _poll(self, batch: Batch, seconds_waited: float) -> None:
        if batch.id is None:
            await self._trace(batch, seconds_waited)
        if batch.id is None or not (progress := await self._api.progress(batch.id)).ended:
            return
        async with aclosing(self._api.results(batch.id)) as results:
            async for custom_id, outcome in results:
                self._take(batch, custom_id.removeprefix(f"{batch.name}-"), outcome)
        if progress.error is None:
            for key in self._ledger.waiting_keys(batch.name):
                self._take(batch, key, not_run(cancelled=False))
        elif progress.error.kind in _NO_ROOM:
            self._refuse(batch, progress.error)
        else:
            self._stop(str(progress.error))
        self._release(batch)
        with suppress(ProviderError):  # The provider deletes it in a month anyway.
            await self._api.discard(batch.id)

    async def _trace(self, batch: Batch, seconds_waited: float) -> None:
        """Find out whether a submission that got no answer arrived."""
        is_unsettled = seconds_waited < _LISTING_SECONDS + batch.size / _LISTING_BYTES_PER_SECOND
        since = batch.created - _CLOCK_SKEW_SECONDS
        for batch_id in await self._api.candidates(batch.name, batch.requests, since):
            if not (await self._api.progress(batch_id)).ended:
                is_unsettled = True
                continue
            async with aclosing(self._api.results(batch_id)) as results:
                first = await anext(results, None)
            if first and first[0].startswith(batch.name):
                batch.id = batch_id
                self._ledger.save(self._model, batch)
                return
        if not is_unsettled:
            self._release(batch)

    def _take(self, batch: Batch, key: str, outcome: BatchOutcome) -> None:
        """Count and keep one result, unless an interrupted download has done so already."""
        if (waiting := self._ledger.waiting(key, batch.name)) is None:
            return
        ceiling, failures = waiting
        call = CallState(failures=failures)
        self._budget.spend.calls += 1
        if isinstance(outcome, Reply):
            outcome = self._live.believed(self._scrubber.reply(outcome))
            cost = self._budget.record(outcome.usage, self._price)
            try:
                self._live.check_pin(outcome.served)
                call.reply = outcome
            except IncompleteError as error:
                self.stop_reason = self.stop_reason or str(error)
        else:
            cost = None if outcome.may_be_billed else 0
            if outcome.kind == "fatal":
                self._stop(str(outcome))
            else:
                call.error = outcome.kind, outcome.message
        if cost is not None:
            self._budget.charge(cost - ceiling)
        self._ledger.update(key, call)

    def _release(self, batch: Batch) -> None:
        self._budget.charge(-self._ledger.ceiling(batch.name))
        self._ledger.close(batch.name)

    def _refuse(self, batch: Batch, error: ProviderError) -> None:
        self._refusal = error
        self._refused_bytes += batch.size
        if batch.requests == 1 and batch.size == self._added_bytes:
            self._stop(f"Its provider has no room for even one call: {error}")

    async def _end_round(self) -> None:
        if self._refusal and not self.stop_reason:
            accepted = self._added_bytes - self._refused_bytes
            self._room = accepted if accepted > 0 else min(self._refused_bytes, self._room) / 2
            _log.info("%s Sending less at a time.", self._refusal)
            await asyncio.sleep(min(self._refusal.retry_after or 0, _LONGEST_POLL_SECONDS))
        self._added_bytes = self._refused_bytes = 0
        self._refusal = self.over_cap = None

    def _stop(self, reason: str) -> None:
        self.stop_reason = self.stop_reason or f"Judge {self._live.name} stopped the run. {reason}"
