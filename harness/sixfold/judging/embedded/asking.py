"""What both embedded judges do: ask the model, and admit when they cannot tell."""

from collections.abc import Iterable

from sixfold.core.verdict import Cause, Verdict
from sixfold.providers.embedded import EmbeddedModel

Asked = tuple[str, str]
"""A prompt, and the model's answer."""


def ask(model: EmbeddedModel, prompts: Iterable[str]) -> tuple[list[float | None], list[Asked]]:
    """Each prompt's probability of a yes, `None` if it is too long, and what was really run."""
    asked = list(prompts)
    distinct = list(dict.fromkeys(asked))
    scores = dict(zip(distinct, model.probability_of_yes(distinct), strict=True))
    exchanges = [(prompt, f"P(yes) = {p:.3f}") for prompt, p in scores.items() if p is not None]
    return [scores[prompt] for prompt in asked], exchanges


def undecided(explanation: str, cause: Cause = "unsure") -> Verdict:
    return Verdict("undecided", explanation, cause=cause)
