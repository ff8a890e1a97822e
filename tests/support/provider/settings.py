"""How the provider behaves. Each setting is a keyword of `Provider` and a command-line flag."""

import math
from dataclasses import dataclass, field

from tests.support.provider.schema import FILLER_TEXT


def _setting(default, kind, meaning):
    return field(default=default, metadata={"type": kind, "help": meaning})


@dataclass(frozen=True, kw_only=True)
class Settings:
    port: int = _setting(0, int, "0 takes any free port")
    latency_ms: float = _setting(0, float, "mean time to answer")
    jitter: float = _setting(0, float, "latency varies by up to this share each way")
    rps: float | None = _setting(None, float, "answer 429 with Retry-After above this rate")
    max_concurrent: int | None = _setting(None, int, "answer 429 above this many calls at once")
    context_tokens: int | None = _setting(None, int, "refuse a longer prompt as too long")
    reject_temperature: bool = _setting(False, bool, "refuse a request that sets temperature")
    api_key: str | None = _setting(None, str, "answer 401 to any other key")
    fail_rate: float = _setting(0, float, "share answered 500")
    garbage_rate: float = _setting(0, float, "share answered with prose, not JSON")
    empty_rate: float = _setting(0, float, "share answered with empty content")
    truncate_rate: float = _setting(0, float, "share cut off at the output limit")
    thinking_tokens: int = _setting(0, int, "billed before each reply, within the output limit")
    thinking_only_in_total: bool = _setting(False, bool, "leave thinking out of the output count")
    seed: int = _setting(0, int, "seed for faults and jitter")
    reply: str = _setting(FILLER_TEXT, str, "answer to requests that carry no schema")
    served_model: str | None = _setting(None, str, "model to report, if not the one requested")
    prefix_cache: bool = _setting(False, bool, "simulate a provider's prompt cache")
    cache_ttl_seconds: float = _setting(300, float, "an unused cache entry lasts this long")
    batch_seconds: float = _setting(0, float, "a batch ends this long after it is created")
    batch_queue: int | None = _setting(None, int, "most requests in unfinished batches")

    def __post_init__(self):
        rates = self.fault_rates.values()
        if min(rates) < 0 or math.fsum(rates) > 1:
            raise ValueError("the fault rates must be shares that add up to 1 at most")

    @property
    def fault_rates(self):
        return {
            "server_error": self.fail_rate,
            "garbage": self.garbage_rate,
            "empty": self.empty_rate,
            "truncated": self.truncate_rate,
        }
