"""How long people are likely to take over transcripts. Every estimate of hours comes from here."""

from itertools import islice

from sixfold.workspace.runs import Run

_ITEMS_COMPARED = 10
_CHARACTERS_A_SECOND = 20
"""About 200 words a minute. Both speeds are assumed, not measured."""
_SECONDS_AN_ANSWER = 10


def reading_seconds(characters: float) -> float:
    """How long a person is likely to take over one item."""
    return max(characters, 0) / _CHARACTERS_A_SECOND + _SECONDS_AN_ANSWER


def shared_characters(run: Run) -> int:
    """The length of a system message that the run's items repeat, which a person reads once."""
    steps = [one.steps[:1] for one in run.transcripts(list(islice(run, _ITEMS_COMPARED)))]
    texts = {own[0].text if own and own[0].role == "system" else "" for own in steps}
    return len(texts.pop()) if len(texts) == 1 < len(steps) else 0
