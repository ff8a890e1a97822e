"""What the judges' calls cost, and the cap on it."""

import asyncio

from msgspec.structs import replace

from sixfold.core.errors import IncompleteError
from sixfold.core.run import Spend
from sixfold.core.transcript import Usage
from sixfold.providers.call import Request
from sixfold.providers.catalog import cost_of
from sixfold.providers.model import Price

_FRAMING_TOKENS = 1000  # The reply schema and the chat template are billed as input too.


class ProviderDownError(IncompleteError):
    """The one kind of stop that may mend by itself."""


def most_a_call_can_cost(request: Request, max_output_tokens: int, price: Price) -> float:
    """A true ceiling, in US dollars: no tokenizer makes more than one token of a byte."""
    parts = (request.system, request.shared, request.question)
    tokens = sum(len(part.encode()) for part in parts) + _FRAMING_TOKENS
    plain, written = Usage(tokens, max_output_tokens), Usage(tokens, max_output_tokens, 0, tokens)
    return max(cost_of(plain, price) or 0, cost_of(written, price) or 0)


class Budget:
    """Counts what is spent. Under a cap, a call starts only if its ceiling still fits."""

    def __init__(self, spend: Spend, cap: float | None) -> None:
        self.spend = spend
        self.cap = cap
        self._charged = self._wasted = 0.0
        self._last_waste = ""
        self._known_cost, self._is_unknown = spend.cost_usd or 0.0, spend.cost_usd is None
        self._is_winding_down = False
        self._reserved: list[float] = []
        self._settled = asyncio.Event()
        self._closed_by: Exception | None = None

    async def reserve(self, ceiling: float) -> None:
        """Wait until the calls in flight leave room for this one.

        Raises:
            IncompleteError: There is no room even with none in flight.
        """
        while self._is_winding_down or not self.fits(ceiling):
            if not self._reserved:
                self.check_open()
                raise self.refusal(ceiling)
            self._settled.clear()
            await self._settled.wait()
        self.check_open()
        self._reserved.append(ceiling)

    def check_open(self) -> None:
        if self._closed_by:
            raise self._closed_by

    def close(self, error: Exception) -> Exception:
        """Start no more calls: those in the queue may wake before the error cancels them."""
        self._closed_by = self._closed_by or error
        return self._closed_by

    def reopen(self) -> None:
        """Let calls start again, if only a provider's failure stopped them."""
        if isinstance(self._closed_by, ProviderDownError) and not self._is_winding_down:
            self._closed_by = None

    def wind_down(self, error: Exception) -> None:
        """Close, but first let the calls in flight end, so that their bill is counted."""
        self.close(error)
        self._is_winding_down = True

    def fits(self, ceiling: float) -> bool:
        return self.cap is None or self._charged + sum(self._reserved) + ceiling <= self.cap

    def refusal(self, ceiling: float) -> IncompleteError:
        stopped = f"Stopped at --max-cost ${self.cap:g}"
        if self._wasted > self._charged / 2:
            return IncompleteError(
                f"The judge's calls are failing. {self._last_waste} {stopped}, since up to "
                f"${self._wasted:.4f} may have been billed for those calls."
            )
        if self.cap is not None and ceiling > self.cap:
            return IncompleteError(
                f"{stopped}: the next call alone could cost ${ceiling:.4f}. Raise --max-cost, or "
                "lower `max_output_tokens` in the judge's model.yaml."
            )
        unknown = " A reply with no believable usage counts at its worst case." * self._is_unknown
        return IncompleteError(
            f"{stopped}: up to ${self._charged:.4f} is spent and the next call could cost "
            f"${ceiling:.4f}.{unknown} Run the command again to go on, with a new allowance."
        )

    def wasted(self, amount: float, cause: str) -> None:
        """Note that an amount already charged bought nothing, and why."""
        if amount:
            self._wasted += amount
            self._last_waste = cause if cause.endswith(".") else f"{cause}."

    def charge(self, amount: float) -> None:
        """Count money against the cap or, if negative, give it back."""
        self._charged += amount

    def settle(self, ceiling: float, cost: float) -> None:
        """Swap a reservation for what the call cost."""
        self._reserved.remove(ceiling)
        self.charge(cost)
        self._settled.set()

    def record_unanswered(self) -> None:
        """Count a call that may have been billed. With only those, the cost is not known."""
        self.spend.unanswered_calls += 1
        if not self._known_cost:
            self.spend.cost_usd = None

    def record(self, usage: Usage | None, price: Price | None) -> float | None:
        """Add one reply to the totals, and return its cost if that is known."""
        spend = self.spend
        cost = cost_of(usage, price) if usage and price else None
        self._known_cost += cost or 0
        self._is_unknown = self._is_unknown or cost is None
        spend.cost_usd = None if self._is_unknown else self._known_cost
        if usage:
            spend.input_tokens += usage.input_tokens or 0
            spend.output_tokens += usage.output_tokens or 0
            spend.cache_read_tokens += usage.cache_read_tokens
            if price and cost is not None:
                uncached = cost_of(replace(usage, cache_read_tokens=0, cache_write_tokens=0), price)
                spend.saved_usd += (uncached or 0) - cost
        return cost
