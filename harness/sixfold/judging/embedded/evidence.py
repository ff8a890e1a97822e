"""What an answer may rest on, cut into passages that can be searched."""

import heapq
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.transcript import Step, Transcript
from sixfold.judging.embedded.figures import in_prose
from sixfold.judging.embedded.sentences import addresses_the_grader, content_words, plain, sentences
from sixfold.providers.embedded import BASE

DOCUMENT_TOKENS = 380
RECORD_TOKENS = 200
"""Records that resemble each other confuse the model, so it is shown fewer."""

_CANDIDATES = 24
_COVERED_WEIGHT = 0.3
_FIELDS_CHARACTERS = 300
_DOCUMENT_WORDS = 40
_ERROR = re.compile(r'\s*+(?:error\b|\{\s*+"error":\s*+(?!null|false|""))', re.IGNORECASE)


class Source(Struct, frozen=True):
    """One document, message or tool result."""

    passages: list[str]
    is_document: bool
    """Running prose, which the model reads far better than records, rules or chat."""
    data: Any = None
    """Its value, if it is JSON."""
    tool: str = ""
    failed: bool = False


class Premise(Struct, frozen=True):
    """The evidence that the model is shown for one claim."""

    text: str
    best: str
    """The one passage that has most of the claim."""
    is_document: bool


def sources_of(transcript: Transcript, before: int) -> list[Source]:
    """All that the agent was given before this step. Its own words prove nothing."""
    texts = [transcript.policy, *(rule.text for rule in transcript.rules)]
    sources = [_source(text, is_document=False) for text in texts]
    documents = [f"{document.title or ''}\n{document.text}" for document in transcript.context]
    sources += [_source(document, is_document=True) for document in documents]
    called: dict[str | None, str] = {}
    for step in transcript.steps[:before]:
        called.update((call.id, call.name) for call in step.calls)
        is_long = step.text.count(" ") >= _DOCUMENT_WORDS
        if step.role == "tool":
            tool = step.name or called.get(step.call_id) or "tool"
            failed = step.is_error or _ERROR.match(step.text) is not None
            title = f"{tool} {'failed' if failed else 'result'}: "
            result = _source(step.text.strip() or "done", title, is_document=is_long)
            sources.append(replace(result, tool=tool, failed=failed))
        elif step.role != "assistant":
            sources.append(_source(step.text, is_document=is_long and step.role == "user"))
    return [source for source in sources if source.passages]


def arguments_of(steps: Sequence[Step]) -> list[Source]:
    """What the agent passed to its tools."""
    values = [call.arguments for step in steps for call in step.calls]
    texts = [
        value if isinstance(value, str) else json.dumps(value, default=str) for value in values
    ]
    return [_source(text, is_document=False) for text in texts]


class Passages:
    """Finds the passages that bear most on a claim."""

    def __init__(self, sources: list[Source]) -> None:
        self._is_document = {
            in_prose(text): source.is_document for source in sources for text in source.passages
        }
        self._texts = list(self._is_document)
        self._words = [content_words(text) for text in self._texts]
        self._holding: dict[str, list[int]] = defaultdict(list)
        for place, words in enumerate(self._words):
            for word in words:
                self._holding[word].append(place)

    def novelty(self, claim: str) -> float:
        """The share of the claim's words, figures aside, that no passage has."""
        words = list(filter(str.isalpha, content_words(claim)))
        # One new word in two may be a synonym, so a very short claim is counted as longer.
        return sum(word not in self._holding for word in words) / max(len(words), 3)

    def closest(self, claim: str, tokens: int) -> Premise:
        """Whole passages, in their own order, that cover most of the claim within `tokens`."""
        weights = {
            word: math.log(1 + len(self._texts) / len(self._holding[word]))
            for word in sorted(content_words(claim))
            if word in self._holding
        }
        scores: dict[int, float] = defaultdict(float)
        for word, weight in weights.items():
            for place in self._holding[word]:
                scores[place] += weight
        # Ties go by the text, so that the order of the documents does not change the choice.
        candidates = heapq.nlargest(_CANDIDATES, scores, key=lambda p: (scores[p], self._texts[p]))
        is_document = bool(candidates) and self._is_document[self._texts[candidates[0]]]
        tokens = min(tokens, DOCUMENT_TOKENS if is_document else RECORD_TOKENS)
        chosen = []
        while candidates:
            best = max(
                candidates, key=lambda p: sum(w for k, w in weights.items() if k in self._words[p])
            )
            candidates.remove(best)
            if (size := BASE.count_tokens(self._texts[best])) <= tokens:
                tokens -= size
                chosen.append(best)
                # The next passage should add what is still missing, not repeat this one.
                for word in self._words[best] & weights.keys():
                    weights[word] *= _COVERED_WEIGHT
        text = " ".join(self._texts[place] for place in sorted(chosen))
        return Premise(text, self._texts[chosen[0]] if chosen else "", is_document)


def _source(text: str, title: str = "", *, is_document: bool) -> Source:
    data, lines = None, [text]
    if text.lstrip().startswith(("{", "[")):
        try:
            data = json.loads(text)
            lines = list(_records(data, "")) or ["nothing"]
        except (ValueError, RecursionError):
            data = None
    passages = []
    for line in lines:
        found = [plain(sentence) for sentence in sentences(line)]
        found = [passage for passage in found if not addresses_the_grader(passage)]
        passages += [title + first for first in found[:1]] + found[1:]
    return Source(passages, is_document and data is None, data)


def _records(value: Any, name: str) -> Iterator[str]:
    """JSON as lines of `key: value`, since the model's vocabulary has no braces."""
    fields = value.items() if isinstance(value, dict) else [("", value)]
    line, nested = "", []
    for key, field in fields:
        label = key.replace("_", " ")
        parts = field if isinstance(field, list) else [field]
        if any(isinstance(part, dict | list) for part in parts):
            nested += [(part, label or name) for part in parts]
        elif parts or label:
            said = ", ".join(map(_scalar, parts)) or "none"
            if len(line) > _FIELDS_CHARACTERS:
                yield f"{name} {line.rstrip(', .')}."
                line = ""
            line += f"{label}: {said}, " if label else f"{said}, "
    if line:
        yield f"{name} {line.rstrip(', .')}."
    for part, label in nested:
        yield from _records(part, label)


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)
