"""What an answer may rest on: prose that the model can read, and the rest."""

import heapq
import math
import re
from collections import defaultdict
from functools import cached_property

from sixfold.core.transcript import Transcript
from sixfold.judging.embedded.figures import KnownFigures
from sixfold.judging.embedded.sentences import (
    FUNCTION_WORDS,
    addresses_the_grader,
    content_words,
    is_readable,
    plain,
    sentences,
)
from sixfold.providers.embedded import EmbeddedModel

WHOLE_TOKENS = 820
"""Prose up to this long is shown whole."""
EXCERPT_TOKENS = 380

_CANDIDATES = 24
_JSON = re.compile(r'\s*+[{[]\s*+[]{}["]')
_PROSE_WORDS = 12
_FUNCTION_WORD_SHARE = 0.15


class Evidence:
    """All that the agent was given before its answer. Its own words prove nothing."""

    def __init__(self, transcript: Transcript, model: EmbeddedModel) -> None:
        self._model = model
        steps = transcript.steps[: transcript.answer_step]
        self._prose: list[str] = []
        self._records: list[str] = []
        for document in transcript.context:
            kind = self._records if _JSON.match(document.text) else self._prose
            kind.append(f"{document.title or ''}\n{document.text}")
        for result in (step.text for step in steps if step.role == "tool"):
            (self._prose if _is_prose(result) else self._records).append(result)
        self._told = [
            transcript.policy,
            *(rule.text for rule in transcript.rules),
            *(step.text for step in steps if step.role in ("system", "user") or step.subagent),
            *(f"{tool.description} {tool.parameters}" for tool in transcript.tools),
            # "Refunded $28" after `refund(28)` and a bare "ok" may well be true.
            *(str(call.arguments) for step in steps for call in step.calls),
        ]
        self._unseen = any(step.unseen for step in steps)

    @property
    def has_records(self) -> bool:
        """Whether some of it is JSON, a log or a bare status, which the model cannot weigh."""
        return bool(self._records)

    @cached_property
    def is_legible(self) -> bool:
        """Whether all of it is text, and in English."""
        return not self._unseen and all(map(is_readable, self._prose + self._told))

    @cached_property
    def figures(self) -> KnownFigures:
        return KnownFigures("\n".join(self._prose + self._records + self._told))

    @cached_property
    def passages(self) -> list[str]:
        found = (plain(sentence) for text in self._prose for sentence in sentences(text))
        return [passage for passage in found if not addresses_the_grader(passage)]

    @cached_property
    def is_shown_whole(self) -> bool:
        text = " ".join(self.passages)
        return text.count(" ") < WHOLE_TOKENS and self._model.count_tokens(text) <= WHOLE_TOKENS

    def share_in_prose(self, claim: str) -> float:
        """How many of the claim's words the prose has."""
        words = content_words(claim)
        return sum(word in self._holding for word in words) / max(len(words), 1)

    def was_told_more(self, claim: str) -> bool:
        """Whether the user or the rules have a word of the claim that the prose lacks."""
        return any(word not in self._holding for word in content_words(claim) & self._told_words)

    def premise(self, claim: str) -> str:
        """All the prose if it fits, or else the passages nearest the claim, in their own order."""
        if self.is_shown_whole:
            return " ".join(self.passages)
        scores: dict[int, float] = defaultdict(float)
        for word in sorted(content_words(claim) & self._holding.keys()):
            for place in self._holding[word]:
                scores[place] += math.log(1 + len(self.passages) / len(self._holding[word]))
        chosen, room = [], EXCERPT_TOKENS
        # Ties go by the text, so that the order of the documents does not change the choice.
        for place in heapq.nlargest(_CANDIDATES, scores, lambda p: (scores[p], self.passages[p])):
            if (size := self._model.count_tokens(self.passages[place])) <= room:
                room -= size
                chosen.append(place)
        return " ".join(self.passages[place] for place in sorted(chosen))

    @cached_property
    def _holding(self) -> dict[str, list[int]]:
        """The passages that have each word."""
        holding = defaultdict(list)
        for place, passage in enumerate(self.passages):
            for word in content_words(passage):
                holding[word].append(place)
        return dict(holding)

    @cached_property
    def _told_words(self) -> set[str]:
        """A question supports nothing, so its words are left out."""
        told = (sentence for text in self._told for sentence in sentences(text))
        return content_words(" ".join(text for text in told if not text.endswith("?")))


def _is_prose(text: str) -> bool:
    words = text.lower().split()
    grammar = sum(word in FUNCTION_WORDS for word in words)
    is_long = len(words) >= _PROSE_WORDS
    return is_long and grammar >= _FUNCTION_WORD_SHARE * len(words) and not _JSON.match(text)
