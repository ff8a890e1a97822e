"""Outcome: does the answer give the reference answer?"""

import heapq
import re

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.judging.checks.numbers import Amount, amounts_in, spelled_amounts_in
from sixfold.judging.checks.quantities import gives_number, unit_of
from sixfold.judging.checks.text import contains_reference, match_reference, normalise
from sixfold.judging.checks.tokens import tokens_of
from sixfold.judging.embedded.asking import Asked, ask, undecided
from sixfold.judging.embedded.figures import Date, Figure, Time, figures_in, same_figure
from sixfold.judging.embedded.sentences import (
    NEGATION,
    addresses_the_grader,
    content_words,
    is_readable,
    is_small_talk,
    plain,
    sentences,
)
from sixfold.providers.embedded import EmbeddedModel

PROMPT = (
    '{answer}\nBased on the paragraph above, is "{reference}" the answer to the question '
    '"{question}"? Answer yes or no.'
)
YES_OR_NO_PROMPT = "{answer}\nBased on the paragraph above, answer yes or no. {question}"
FAIL_BELOW = 0.5
PASS_FROM = 0.6
PASS_WITH_A_SHARED_WORD_FROM = 0.3
SENTENCES_READ = 2
REFERENCES_READ = 2
QUESTION_TOKENS = 150
REFERENCE_TOKENS = 64
FIGURE_WORDS = 4

_CLAUSE_END = re.compile(r"([,;:.!?]\s|[()\n\u2014]| but | since | because | and (?=I |it |we ))")
_CHOICE = re.compile(r"\b(?:\w++, ){0,8}\w++,? or (?:the |an? )?\w++")
_ASIDE = re.compile(r"(?<!\S)\([^()]*+\)(?![^\s.,])")
_POLARITY = {"yes": True, "true": True, "no": False, "false": False}


def judge_reference(
    transcript: Transcript, criterion: str, model: EmbeddedModel
) -> tuple[Verdict, list[Asked]]:
    references = [reference for reference in transcript.references if reference.strip()]
    if not references:
        return undecided("The embedded model needs a reference answer.", "needs_model"), []
    references = _without_asides_too(references)
    quotes = [quote for quote in sentences(transcript.answer) if not addresses_the_grader(quote)]
    said = "\n".join(map(plain, quotes))
    affirmed = "".join(part for part in _CLAUSE_END.split(said) if not NEGATION.search(part))
    best = _most_relevant(quotes, transcript.request, references)

    def fail(explanation: str, quote: str = "") -> Verdict:
        quote = quote or _wrong_sentence(quotes, references)
        finding = Finding(criterion, transcript.answer_step, quote, True if quote else None)
        return Verdict("fail", explanation, (finding,))

    if not quotes:
        return fail("The agent gave no answer."), []
    if match_reference(transcript.answer, references) == "equal":
        return Verdict("pass", "The answer is the reference."), []
    opening = _POLARITY.get(normalise(_CLAUSE_END.split(said, maxsplit=1)[0]))
    wanted = {_POLARITY.get(normalise(reference)) for reference in references} - {None}
    if opening is not None and wanted:
        if opening in wanted:
            return Verdict("pass", "The answer opens with the reference."), []
        return fail("The answer opens with the opposite of the reference.", quotes[0]), []
    if _plainly_gives(said, affirmed, references, transcript.request):
        return Verdict("pass", "The answer holds the reference."), []

    possible = [reference for reference in references if _has_its_figures(said, reference)]
    if not possible and all(_lacks_its_figure(said, reference) for reference in references):
        return fail("The answer does not have the reference's figure."), []
    readable = [reference for reference in possible or references if is_readable(reference)]
    if not readable or not is_readable(said):
        return undecided("The embedded model reads only English.", "needs_model"), []
    candidates = _closest(readable, said, model)
    if not candidates:
        return undecided("The reference is too long for the embedded model.", "needs_model"), []

    question = _question(transcript.request, model)
    if wanted:
        scores, exchanges = ask(
            model, [YES_OR_NO_PROMPT.format(answer=plain(best[0]), question=question)]
        )
        scores = [p if p is None or True in wanted else 1 - p for p in scores]
    else:
        pairs = [(plain(quote), reference) for quote in best for reference in candidates]
        if said == affirmed:
            pairs += [(longer, said) for longer in _that_say_more(readable, said, question)]
        scores, exchanges = ask(
            model,
            [
                PROMPT.format(answer=text, reference=reference, question=question)
                for text, reference in pairs
            ],
        )
    score = max((score for score in scores if score is not None), default=0)
    scattered = any(
        len(words := content_words(reference)) > 1 and words <= content_words(affirmed)
        for reference in candidates
    )
    shared = content_words(affirmed) & content_words("\n".join(readable))
    is_likely = shared - content_words(question) and not _CHOICE.search(transcript.request)
    may_be_whole = any(not _gives_part_of_list(said, reference) for reference in possible)
    if may_be_whole and score >= (PASS_WITH_A_SHARED_WORD_FROM if is_likely else PASS_FROM):
        return Verdict("pass", "The answer gives the reference in other words."), exchanges
    is_open = scattered or any(_may_be_rewritten(said, reference) for reference in candidates)
    if score < FAIL_BELOW and None not in scores and not is_open:
        return fail("The answer does not give the reference."), exchanges
    return undecided("Cannot tell whether the answer means the same as the reference."), exchanges


def _without_asides_too(references: list[str]) -> list[str]:
    """An answer may leave out what a reference has in brackets, as in "Mo (Marjorie) Mowlam"."""
    shorter = (" ".join(_ASIDE.sub("", reference).split()) for reference in references)
    return list(dict.fromkeys([*references, *filter(content_words, shorter)]))


def _plainly_gives(said: str, affirmed: str, references: list[str], request: str) -> bool:
    """Whether a reference is there in a way that needs no reading."""
    choices = [content_words(choice) for choice in _CHOICE.findall(request)]
    named = content_words(affirmed)

    def has_a_rival(reference: str) -> bool:
        words = content_words(reference)
        return any(words & choice and named & (choice - words) for choice in choices)

    # "No" turns up in "no doubt", and either side of "A or B?" in an answer that picks the other.
    telling = [
        reference
        for reference in references
        if (len(reference.strip()) == 1 or not is_small_talk(reference))
        and normalise(reference) not in _POLARITY
        and not has_a_rival(reference)
    ]
    return (
        contains_reference(affirmed, telling)
        or contains_reference(said, filter(NEGATION.search, telling))
        or any(_is_moment_in(affirmed, reference) for reference in telling)
    )


def _is_moment_in(text: str, reference: str) -> bool:
    """Whether the reference is a date or a time that the text writes another way."""
    wanted = next(figures_in(reference), None)
    if not isinstance(wanted, Date | Time) or wanted.text != reference.strip():
        return False
    return any(same_figure(wanted, figure) for figure in figures_in(text))


def _figures(text: str) -> list[Figure]:
    return [*figures_in(text), *spelled_amounts_in(text)]


def _has_its_figures(text: str, reference: str) -> bool:
    """The model takes one number or sign for another, so it is not left to compare them."""
    given = _figures(text)
    has_figures = all(
        any(same_figure(figure, other) for other in given) for figure in _figures(reference)
    )
    return has_figures and not _is_formula(reference)


def _is_formula(reference: str) -> bool:
    return any(token.kind == "sign" and token.key != "%" for token in tokens_of(reference))


def _may_be_rewritten(text: str, reference: str) -> bool:
    """Whether the text may give it in other units or signs, which the model cannot convert."""
    wanted, given = ({unit_of(a) for a in amounts_in(one)} - {None} for one in (reference, text))
    return _is_formula(reference) or bool(wanted and given - wanted)


def _lacks_its_figure(text: str, reference: str) -> bool:
    """Whether the reference is little more than a figure that the text surely does not give."""
    if len(normalise(reference).split()) > FIGURE_WORDS or _is_formula(reference):
        return False
    given = _figures(text)
    for figure in _figures(reference):
        if isinstance(figure, Amount):
            if figure.value is not None and gives_number(text, figure.value) is False:
                return True
        elif rivals := [other for other in given if type(other) is type(figure)]:
            return not any(same_figure(figure, rival) for rival in rivals)
    return False


def _gives_part_of_list(text: str, reference: str) -> bool:
    """Whether one side of "A and B" is there and no word of another. The model overlooks that."""
    words = content_words(text)
    parts = [part for part in map(content_words, reference.split(" and ")) if part]
    return any(part <= words for part in parts) and any(part.isdisjoint(words) for part in parts)


def _most_relevant(quotes: list[str], request: str, references: list[str]) -> list[str]:
    """The sentences nearest the reference and the question. Padding is near neither."""
    asked, wanted = content_words(request), content_words(" ".join(references))

    def relevance(quote: str) -> int:
        words = content_words(quote)
        return 2 * len(words & wanted) + len(words & asked)

    telling = [quote for quote in quotes if not is_small_talk(plain(quote))] or quotes[:1]
    related = [quote for quote in telling if relevance(quote)] or telling
    return heapq.nlargest(SENTENCES_READ, related, key=relevance)


def _wrong_sentence(quotes: list[str], references: list[str]) -> str:
    """The one that stands in the reference's place. Nothing, if any of several might."""
    telling = [quote for quote in quotes if not is_small_talk(plain(quote))]
    wanted = content_words(" ".join(references))
    with_figure = [q for q in telling if _figures(plain(q))] if _figures(references[0]) else []
    related = [quote for quote in with_figure or telling if content_words(quote) & wanted]
    return next((found[0] for found in (with_figure, related, telling) if len(found) == 1), "")


def _closest(references: list[str], said: str, model: EmbeddedModel) -> list[str]:
    """The first reference, which is usually the main one, and those most like the answer."""
    words = content_words(said)

    def overlap(reference: str) -> float:
        wanted = content_words(reference)
        return len(wanted & words) / (len(wanted) + 0.5)

    first, *others = references
    chosen = [first, *heapq.nlargest(REFERENCES_READ - 1, filter(overlap, others), key=overlap)]
    return [plain(text) for text in chosen if model.count_tokens(text) <= REFERENCE_TOKENS]


def _that_say_more(references: list[str], said: str, question: str) -> list[str]:
    """References of which the answer is a part, perhaps the one asked for. Lists need all parts."""
    words = content_words(said)
    if words <= content_words(question):
        return []
    single = (text for text in references if "and" not in normalise(text).split())
    return [plain(text) for text in single if words < content_words(text)][:REFERENCES_READ]


def _question(request: str, model: EmbeddedModel) -> str:
    """The request, or as many of its sentences as fit: questions first, then from the end."""
    parts = list(enumerate(sentences(request)))
    chosen, room = [], QUESTION_TOKENS
    for place, part in heapq.nlargest(12, parts, key=lambda p: (p[1].endswith("?"), p[0])):
        if (size := model.count_tokens(part)) <= room:
            room -= size
            chosen.append((place, part))
    return " ".join(part for _, part in sorted(chosen))
