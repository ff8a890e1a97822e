"""What the graded agent spent, by the price list."""

from msgspec.structs import replace

from sixfold.core.transcript import Transcript
from sixfold.providers.catalog import cost_of, price_of_model


def with_cost(transcript: Transcript) -> Transcript:
    """Work out what the agent spent from its tokens, where the record does not say."""
    if transcript.cost_usd is not None or not transcript.usage:
        return transcript
    total = 0.0
    for usage in transcript.usage:
        price = price_of_model(usage.model) if usage.model else None
        if price is None or (cost := cost_of(usage, price)) is None:
            return transcript
        total += cost
    return replace(transcript, cost_usd=total)
