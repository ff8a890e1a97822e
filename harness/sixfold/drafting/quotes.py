"""Looking a model's quotes up in a policy, and listing what none of them covers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import regex

from sixfold.drafting.clauses import DIRECTIVE, LABEL, Clause

# Signs count, since `< $50` is not `> $50`. Unspaced scripts are taken a character at a time.
_WORD = regex.compile(r"[\u0e00-\u0eff\u3040-\u9fff<>=%$\u2264\u2265]|\d+(?:[.,]\d+)*|[^\W\d_]+")
_MARKS = "\"'`*_()[].!?\u201c\u201d\u3002"
_JOINERS = frozenset(("and", "or", "but", "so", "then"))
_FEWEST_WORDS = 4
_MOST_COPIES = 20


class Quotable:
    """A policy's words. A quote must have them in order, whatever its case and punctuation."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._clauses = clauses
        self._words = [(clause, word) for clause in clauses for word in _WORD.finditer(clause.text)]
        self._text = _spaced(word[0] for _, word in self._words)
        self._sentences = {s.text for clause in clauses for s in clause.sentences()}
        self._covered: set[int] = set()

    def find(self, quote: str) -> list[Clause]:
        """The quote as the policy has it, cut where it runs over several clauses; or nothing."""
        if not (words := _WORD.findall(quote.replace("&lt;", "<"))):
            return []
        copies = islice(re.finditer(f"(?={re.escape(_spaced(words))})", self._text), _MOST_COPIES)
        found = [self._passages(self._text.count(" ", 0, c.start()), len(words)) for c in copies]
        if len(words) < _FEWEST_WORDS:  # So few can be found in any policy.
            found = [own for own in found if own[0].text in self._sentences]
        # Of a sentence that the policy repeats, the next quote is of the next copy.
        return min(found, key=lambda own: own[0].start in self._covered, default=[])

    def cover(self, passages: Iterable[Clause]) -> None:
        for passage in passages:
            self._covered.update(range(passage.start, passage.start + len(passage.text)))

    def text_around(self, passages: Sequence[Clause]) -> str:
        """All of the sections that these passages are in."""
        sections = {passage.section for passage in passages}
        near = (clause.text for clause in self._clauses if clause.section in sections)
        return " ".join([*(title for section in sections for title in section), *near])

    def uncovered(self) -> Iterator[str]:
        """Each clause that was not quoted, and of the others each sentence not quoted whole."""
        for clause in self._clauses:
            sentences = list(clause.sentences())
            left = [sentence.text for sentence in sentences if not self._is_covered(sentence)]
            yield from [clause.text] if len(left) == len(sentences) else left

    def _is_covered(self, sentence: Clause) -> bool:
        label = LABEL.match(sentence.text)
        start = label.end() if label and not DIRECTIVE.search(label[0]) else 0
        words = list(_WORD.finditer(sentence.text, start))
        left = [w[0].lower() for w in words if sentence.start + w.start() not in self._covered]
        return len(left) < len(words) and _JOINERS.issuperset(left)

    def _passages(self, first: int, count: int) -> list[Clause]:
        spans: dict[Clause, tuple[int, int]] = {}
        for clause, word in self._words[first : first + count]:
            spans[clause] = spans.get(clause, word.span())[0], word.end()
        passages = []
        for clause, (left, right) in spans.items():
            start = len(clause.text[:left].rstrip(_MARKS))
            end = len(clause.text) - len(clause.text[right:].lstrip(_MARKS))
            passages.append(Clause(clause.text[start:end], clause.start + start, clause.section))
        return passages


def _spaced(words: Iterable[str]) -> str:
    return unicodedata.normalize("NFC", f" {' '.join(words).casefold()} ")
