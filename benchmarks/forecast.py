"""The dry run beside the bill, and the bill beside --max-cost, on simulated providers.

    python -m benchmarks.forecast [--limit N]

It grades tau-bench's airline conversations from `SIXFOLD_SHARED`. The bill is the loopback
provider's own count at list prices. A token there is four characters and thinking has a set
length, so this tests the arithmetic and the learning, and says nothing of how long a model thinks.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import sixfold
from sixfold.core.transcript import Usage
from sixfold.providers.catalog import cost_of, price_of
from sixfold.providers.model import ModelSpec
from tests.support.provider import Provider
from tests.support.replay import AIRLINE, AIRLINE_REPLIES, Replay
from tests.support.transcripts import judged_by

PROVIDERS = [
    ("anthropic/claude-sonnet-5-5", {"thinking_tokens": 3000}),
    ("anthropic/claude-sonnet-5-5", {"thinking_tokens": 200}),
    ("openai/gpt-6.2-sol", {"thinking_tokens": 1000}),
    ("openai/gpt-6.2-sol", {"thinking_tokens": 1000, "prefix_cache": False}),
    ("openai/gpt-5.4-2026-03-05", {}),
    ("gemini/gemini-3.8-flash", {"thinking_tokens": 2000}),
    ("xai/grok-4.20-0309-reasoning", {"thinking_tokens": 3000, "thinking_only_in_total": True}),
]
TRIAL_ITEMS = 5


def bill(provider, model):
    stats = provider.stats
    used = Usage(
        stats.prompt_tokens, stats.completion_tokens, stats.cached_tokens, stats.written_tokens
    )
    # These are totals, and no single prompt is long enough for a dearer price.
    return cost_of(used, price_of(ModelSpec(id=model)).model_copy(update={"above": {}}))


def quoted(forecast, paid):
    ratios = (usd / paid for usd in (forecast.cost_usd, forecast.low_usd, forecast.high_usd))
    return "{:.2f} ({:.2f} to {:.2f})".format(*ratios)


def measure(source, limit, model, settings):
    with TemporaryDirectory() as folder, Provider(**{"prefix_cache": True, **settings}) as provider:
        sixfold.init(folder)
        options = {"workspace": folder, "limit": limit, **judged_by(provider, model)}
        guess = sixfold.estimate(source, **options)
        sixfold.grade(source, **options | {"limit": TRIAL_ITEMS})
        trial, learned = bill(provider, model), sixfold.estimate(source, **options)
        cap = learned.cost_usd / 3
        try:
            sixfold.grade(source, max_cost=cap, **options)
        except sixfold.IncompleteRunError:
            share_of_cap = (bill(provider, model) - trial) / cap
        else:
            raise AssertionError("The cap did not stop the run.")
        sixfold.grade(source, **options)
        paid = bill(provider, model)
    cells = (quoted(guess, paid), quoted(learned, paid - trial), f"{share_of_cap:.3f}")
    return " | ".join(("", f"${paid:.2f}", *cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--limit", type=int, default=200, help="how many conversations")
    limit = parser.parse_args().limit
    shared = Path(os.environ.get("SIXFOLD_SHARED", "../shared"))
    print(f"Provider | Bill | First quote / bill | After {TRIAL_ITEMS} items | Bill / cap")
    for model, settings in PROVIDERS:
        print(model, settings, measure(shared / AIRLINE, limit, model, settings), flush=True)
    with TemporaryDirectory() as folder:
        replay = Replay(shared / AIRLINE_REPLIES, [shared / AIRLINE], folder)
    model = "openai/gpt-5.4-2026-03-05"
    print(model, "recorded replies", measure(replay.transcripts, limit, model, {"script": replay}))


if __name__ == "__main__":
    main()
