"""A provider's rate limit and prompt cache."""

import time
from collections import OrderedDict

from tests.support.provider.exchange import CHARS_PER_TOKEN

CACHE_BLOCK_TOKENS = 128
CACHE_MIN_TOKENS = 1024


class RateLimit:
    """A token bucket that holds one second's worth of requests."""

    def __init__(self, per_second):
        self._per_second = per_second
        self._capacity = max(per_second, 1.0)
        self._available = self._capacity
        self._refilled_at = time.monotonic()

    def acquire(self):
        """Take a slot and return 0, or return the seconds until one is free."""
        now = time.monotonic()
        refill = (now - self._refilled_at) * self._per_second
        self._available = min(self._capacity, self._available + refill)
        self._refilled_at = now
        if self._available < 1:
            return (1 - self._available) / self._per_second
        self._available -= 1
        return 0.0


class PrefixCache:
    """Remembers the prompts of completed requests until they have lain unused for too long."""

    def __init__(self, ttl_seconds):
        self._ttl_seconds = ttl_seconds
        self._expiry = OrderedDict()

    @staticmethod
    def prefixes(request):
        """The tokens in each prefix that could be cached, by a key that stands for its text."""
        # OpenAI matches a prefix only within one cache key.
        prompt, owner = request.prompt, (request.model, request.body.get("prompt_cache_key"))
        if request.marks is not None:
            ends = [end for end in request.marks if end >= CACHE_MIN_TOKENS * CHARS_PER_TOKEN]
            return {hash((owner, prompt[:end])): end // CHARS_PER_TOKEN for end in ends}
        block = CACHE_BLOCK_TOKENS * CHARS_PER_TOKEN
        found, key = {}, hash(owner)
        for end in range(block, len(prompt) + 1, block):
            key = hash((key, prompt[end - block : end]))
            if end >= CACHE_MIN_TOKENS * CHARS_PER_TOKEN:
                found[key] = end // CHARS_PER_TOKEN
        return found

    def cached_tokens(self, prefixes):
        now = time.monotonic()
        while self._expiry and next(iter(self._expiry.values())) <= now:
            self._expiry.popitem(last=False)
        return max((tokens for key, tokens in prefixes.items() if key in self._expiry), default=0)

    def store(self, prefixes):
        expires_at = time.monotonic() + self._ttl_seconds
        for key in prefixes:
            self._expiry[key] = expires_at
            self._expiry.move_to_end(key)
