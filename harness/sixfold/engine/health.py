"""When a model's failures are an outage to wait out, and when the model is given up on."""

import logging

from sixfold.engine import clock
from sixfold.engine.retries import LONGEST_WAIT_SECONDS
from sixfold.judging.reply import UnusableReplyError
from sixfold.providers.call import ProviderError

_FAILING_ITEMS = 5  # Fewer may be the items' own fault, and must not keep a run from finishing.
_FAILURES_IN_OUTAGE = 5
_OVERLOADED, _UNAVAILABLE = 529, 503
# How long calls may go on failing. Before any reply, the address or account may simply be wrong.
_OUTAGE_SECONDS = 300
_BUSY_AT_FIRST_SECONDS = 45
_UNREACHED_AT_FIRST_SECONDS = 3
# Each cut-off is billed for the whole output limit, so more than about one in five is too dear.
_FREE_CUT_OFFS = 4
_WHOLE_REPLIES_A_CUT_OFF = 4

_log = logging.getLogger(__name__)


class Health:
    """Tells a model that cannot be used from one that is down, and from a few items it refuses."""

    def __init__(self, name: str) -> None:
        self.has_answered = False
        """In this run or, as the cache shows, in an earlier one."""
        self.last_failure: ProviderError | None = None
        self.has_been_usable = False
        """A reply could be read, in this run or an earlier one."""
        self.last_unusable = ""
        """What was wrong with the last reply that could not."""
        self._unusable_items: set[object] = set()
        self._name = name
        self._has_replied = self._has_warned = False
        self._failures = 0
        self._failing_since = 0.0
        self._failing_items: set[int] = set()
        self._lost_items: set[int] = set()
        self._whole_replies = self._cut_offs = 0
        self._cut_off_items: set[int] = set()

    def found_in_cache(self) -> None:
        self.has_answered = self.has_been_usable = True
        self._whole_replies += 1

    def answered(self) -> None:
        self.has_answered = self._has_replied = True
        self._whole_replies += 1
        if self._failures:
            self._failures, self._has_warned = 0, False
            self._failing_items.clear()
            self._lost_items.clear()

    def cut_off(self, item: int) -> str | None:
        """Count the last reply as cut off. If that happens too often to go on, say how often."""
        self._whole_replies -= 1
        self._cut_offs += 1
        self._cut_off_items.add(item)
        allowed = _FREE_CUT_OFFS + self._whole_replies / _WHOLE_REPLIES_A_CUT_OFF
        if len(self._cut_off_items) < _FAILING_ITEMS or self._cut_offs <= allowed:
            return None
        return f"{self._cut_offs} of {self._cut_offs + self._whole_replies} replies"

    def unusable(self, error: UnusableReplyError, item: object) -> None:
        if error.cause != "refusal":  # A flagged item must not block a run.
            self.last_unusable = str(error)
            self._unusable_items.add(item)

    @property
    def is_useless(self) -> bool:
        """Whether it has replied on several items, and never usably."""
        return not self.has_been_usable and len(self._unusable_items) >= _FAILING_ITEMS

    def failed(self, error: ProviderError, item: int) -> None:
        if error.kind in ("too_long", "refusal"):
            return
        if not self._failures:
            self._failing_since = clock.now()
        self._failures += 1
        self._failing_items.add(item)
        if error.kind != "rate_limit":
            self.last_failure = error

    def is_down(self, error: ProviderError) -> bool:
        """Whether the failure says nothing about the request that met it."""
        if error.kind == "rate_limit":
            return True
        if error.kind not in ("transient", "timeout") or self._failures < _FAILURES_IN_OUTAGE:
            return False
        was_unreached = error.status is None and not error.may_be_billed
        is_busy = error.status in (_OVERLOADED, _UNAVAILABLE)
        return was_unreached or is_busy or len(self._failing_items) >= _FAILING_ITEMS

    def waits_out(self, error: ProviderError) -> bool:
        """Whether the model is down, and not yet for too long."""
        if not self.is_down(error) or (error.retry_after or 0) > LONGEST_WAIT_SECONDS:
            return False
        seconds, patience = clock.now() - self._failing_since, self._patience(error)
        if _UNREACHED_AT_FIRST_SECONDS < seconds < patience and not self._has_warned:
            self._has_warned = True
            _log.warning(
                "Judge %s is not answering. Trying for up to %d s: %s", self._name, patience, error
            )
        return seconds < patience

    def reason_to_stop(self, error: ProviderError, item: int) -> str | None:
        """A call has been given up on. If no later one can be expected to succeed, say why."""
        if error.kind == "fatal":
            return str(error)
        if error.kind in ("too_long", "refusal"):
            return None
        seconds = clock.now() - self._failing_since
        if error.kind == "rate_limit":
            wait = error.retry_after or 0
            how_long = f"for {wait:.0f}" if wait > LONGEST_WAIT_SECONDS else f"after {seconds:.0f}"
            return f"It is rate limited (429) {how_long} s: {error}"
        self._lost_items.add(item)
        if self.is_down(error) and len(self._failing_items) >= _FAILING_ITEMS:
            return f"Its calls failed for {seconds:.0f} s: {error}"
        if len(self._lost_items) >= _FAILING_ITEMS:
            return f"Its calls for {_FAILING_ITEMS} items in a row failed: {error}"
        return None

    def _patience(self, error: ProviderError) -> float:
        if self._has_replied or error.status == _OVERLOADED:
            return _OUTAGE_SECONDS
        if error.kind == "rate_limit" or error.status == _UNAVAILABLE:
            return _BUSY_AT_FIRST_SECONDS
        return 0 if error.kind == "timeout" else _UNREACHED_AT_FIRST_SECONDS
