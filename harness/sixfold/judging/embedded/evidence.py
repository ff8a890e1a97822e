"""What an answer may rest on: prose that the model can read, and the rest."""

import re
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

PREMISE_TOKENS = 820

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
        results = [step.text for step in steps if step.role == "tool"]
        for result in results:
            (self._prose if _is_prose(result) else self._records).append(result)
        self._is_cut = any(map(_is_cut, [*(each.text for each in transcript.context), *results]))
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
    def is_whole_prose(self) -> bool:
        """Whether none of it is JSON, a log, a bare status or a piece cut from a longer text."""
        return not (self._records or self._is_cut)

    @cached_property
    def is_legible(self) -> bool:
        """Whether all of it is text, and in English."""
        return not self._unseen and all(map(is_readable, self._prose + self._told))

    @cached_property
    def figures(self) -> KnownFigures:
        return KnownFigures("\n".join(self._prose + self._records + self._told))

    @cached_property
    def premise(self) -> str:
        """All the prose, or nothing if it does not fit: the support might be in the part cut."""
        text = self._prose_text
        if text.count(" ") < PREMISE_TOKENS and self._model.count_tokens(text) <= PREMISE_TOKENS:
            return text
        return ""

    def share_in_prose(self, claim: str) -> float:
        """How many of the claim's words the prose has."""
        words = content_words(claim)
        return len(words & self._prose_words) / max(len(words), 1)

    def was_told_more(self, claim: str) -> bool:
        """Whether the user or the rules have a word of the claim that the prose lacks."""
        return bool(content_words(claim) & self._told_words - self._prose_words)

    @cached_property
    def _prose_text(self) -> str:
        found = (plain(sentence) for text in self._prose for sentence in sentences(text))
        return " ".join(sentence for sentence in found if not addresses_the_grader(sentence))

    @cached_property
    def _prose_words(self) -> set[str]:
        return content_words(self._prose_text)

    @cached_property
    def _told_words(self) -> set[str]:
        """A question supports nothing, so its words are left out."""
        told = (sentence for text in self._told for sentence in sentences(text))
        return content_words(" ".join(text for text in told if not text.endswith("?")))


def _is_cut(text: str) -> bool:
    """Whether it starts or stops in mid-sentence, as a retrieved chunk does."""
    text = text.strip()
    if not _is_prose(text):
        return False
    last_line = text.splitlines()[-1]
    runs_on = len(last_line.split()) >= _PROSE_WORDS and (text[-1].isalnum() or text[-1] == ",")
    return text[0].islower() or runs_on


def _is_prose(text: str) -> bool:
    words = text.lower().split()
    grammar = sum(word in FUNCTION_WORDS for word in words)
    is_long = len(words) >= _PROSE_WORDS
    return is_long and grammar >= _FUNCTION_WORD_SHARE * len(words) and not _JSON.match(text)
