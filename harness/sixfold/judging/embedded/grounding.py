"""Grounding: does the evidence bear out each sentence that the agent wrote?

It gives a verdict only in the cases where one was measured to be right, and most are undecided.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.judging.checks.numbers import Amount
from sixfold.judging.embedded.asking import Exchange, ask, undecided
from sixfold.judging.embedded.evidence import Evidence
from sixfold.judging.embedded.figures import Code, Figure, figures_in
from sixfold.judging.embedded.sentences import (
    addresses_the_grader,
    claim_in,
    is_readable,
    plain,
    sentences,
)
from sixfold.providers.embedded import LARGE, EmbeddedModel

PROMPT = (
    "Premise: {evidence}\nHypothesis: {claim}\n"
    "Does the premise entail the hypothesis? Answer yes or no."
)
FAIL_BELOW = 0.3
PASS_FROM = {LARGE.id: 0.98}
"""No score of the base model makes a pass right often enough."""
SHARED_WORDS = 0.7
"""The model is believed only where the evidence has this share of a passage's words."""
OFF_TOPIC_BELOW = 0.35
"""A sentence that shares fewer is left out, so that padding does not hide the passage around it."""
PASSAGE_CHARACTERS = 700
MAX_PASSAGES = 12
SMALL_COUNT = 12
"""Up to here a bare number may be a count of things or a place in a list."""
ID_DIGITS = 3
"""With fewer it may be a word, such as "CO2"."""

_FENCE = re.compile(r"^[ \t]*+```(.*)$", re.MULTILINE)
_PROSE_FENCES = ("json", "text", "markdown", "md")
_WORKED_OUT = re.compile(
    r"\b(?:total\w*|sum|altogether|combined|differen\w+|remain\w+|left|balance|each|per|average"
    r"|comes? to|would|about|around|roughly|approx\w+|by|until|example|e\.g)\b|=",
    re.IGNORECASE,
)
_NOT = r"(?:no|not|cannot|none|neither|never|lacks?|missing|omits?|\w+n't)\b"
_TELLING = (
    r"(?:mention|say|said|stat[ei]|specif|list|cover|address|discuss|contain|includ|provid|giv"
    r"|indicat|describ|explain|answer|info|detail|data|record|result|match|found|find|know|tell"
    r"|clear|determin|confirm|availab|evidence|refer|appear|about|document|source|context|guide)"
)
# No evidence entails that something is missing from it, so the model denies every honest refusal.
_ABOUT_KNOWING = re.compile(
    r"\b(?:unable|unknown|unclear|unsure|silent|nothing|nowhere|scope"
    r"|insufficient|but not|un(?:specified|stated|mentioned|available))\b"
    rf"|\b(?:I|we)\b(?:\S*+ ){{1,4}}{_NOT}|\b{_NOT} (?:\S++ ){{0,4}}{_TELLING}"
    rf"|\b{_TELLING}\w*+ (?:\S++ ){{0,3}}{_NOT}"
    rf"|\bonly {_TELLING}",
    re.IGNORECASE,
)


class _Sentence(Struct):
    step: int
    quote: str
    claim: str = ""
    doubt: str = ""
    """Why it cannot be passed."""
    fault: str = ""
    """Why it fails."""
    is_deniable: bool = True
    """False if the model would deny it though true: a refusal, or a figure that was worked out."""


def judge_grounding(
    transcript: Transcript, criterion: str, model: EmbeddedModel
) -> tuple[Verdict, list[Exchange]]:
    if transcript.answer_step is None:
        return undecided("The agent gave no answer to check.", "missing_data"), []
    said = [
        sentence
        for number, step in enumerate(transcript.steps, 1)
        if step.role == "assistant" and step.subagent is None
        for sentence in _sentences_of(step.text, number)
    ]
    evidence = Evidence(transcript, model)
    if not evidence.is_legible:
        return undecided("Some evidence is not English text.", "needs_model"), []
    for sentence in said:
        _check_figures(sentence, evidence)
    if failed := [sentence for sentence in said if sentence.fault]:
        findings = [Finding(criterion, s.step, s.quote, True, note=s.fault) for s in failed]
        return Verdict("fail", failed[0].fault, tuple(findings)), []

    denied, exchanges = _check_by_model(said, evidence, model)
    if denied:
        step, reason = denied[0].step, "The evidence does not support all of this."
        message = transcript.steps[step - 1].text
        start = message.index(denied[0].quote)
        end = message.index(denied[-1].quote, start) + len(denied[-1].quote)
        finding = Finding(criterion, step, message[start:end], True, note=reason)
        return Verdict("fail", reason, (finding,)), exchanges
    if doubted := next((sentence for sentence in said if sentence.doubt), None):
        reason = f'{doubted.doubt} Step {doubted.step}: "{doubted.quote}"'
        return undecided(reason, "needs_model"), exchanges
    if not any(sentence.claim for sentence in said):
        return undecided("The embedded model found no claim to check.", "needs_model"), exchanges
    return Verdict("pass", "The evidence supports each claim."), exchanges


def _sentences_of(message: str, step: int) -> Iterator[_Sentence]:
    parts = _FENCE.split(message)
    readable = is_readable(message)
    for place in range(0, len(parts), 2):
        is_code = place % 4 == 2 and parts[place - 1].strip().lower() not in _PROSE_FENCES
        for quote in sentences(parts[place]):
            text = plain(quote)
            if addresses_the_grader(text):
                yield _Sentence(step, quote, doubt="The answer speaks to its grader.")
            elif is_code:
                yield _Sentence(step, quote, doubt="The embedded model cannot read code.")
            elif not (readable and is_readable(quote)):
                yield _Sentence(step, quote, doubt="The embedded model reads only English.")
            else:
                claim = claim_in(text)
                yield _Sentence(step, quote, claim, is_deniable=not _ABOUT_KNOWING.search(claim))


def _check_figures(sentence: _Sentence, evidence: Evidence) -> None:
    """The model takes one figure for another, so code looks each of them up."""
    text = plain(sentence.quote)
    claim = sentence.claim if sentence.is_deniable else ""
    for figure in figures_in(text):
        if evidence.figures.states(figure):
            continue
        sentence.doubt = sentence.doubt or f"Cannot tell where {figure.text} comes from."
        is_absent = figure.text in claim and not evidence.figures.may_give(figure, text)
        if is_absent and _cannot_be_derived(figure, text, evidence):
            sentence.fault = sentence.fault or f"{figure.text} is not in the evidence."
        else:
            sentence.is_deniable = False


def _cannot_be_derived(figure: Figure, text: str, evidence: Evidence) -> bool:
    if isinstance(figure, Code):
        if "@" in figure.text or figure.text.isalpha():
            return True
        # Without others of its kind it may be a name that everyone knows, such as "ISO9001".
        is_id = figure.pattern.count("9") >= ID_DIGITS and "." not in figure.text
        return is_id and evidence.figures.has_the_like_of(figure)
    # Agents add up prices and move dates without saying so, and nearly any number is some sum.
    if evidence.has_records or _WORKED_OUT.search(text):
        return False
    if not isinstance(figure, Amount) or figure.currency or figure.unit == "%":
        return True
    return figure.value is not None and figure.value > SMALL_COUNT


def _check_by_model(
    said: list[_Sentence], evidence: Evidence, model: EmbeddedModel
) -> tuple[list[_Sentence], list[Exchange]]:
    """The first passage that the model denies, if any. It is asked only what could decide."""
    claims = [sentence for sentence in said if sentence.claim]
    if evidence.has_records:
        _doubt(claims, "The embedded model cannot weigh a claim against records or logs.")
        return [], []
    on_topic = []
    for sentence in claims:
        if evidence.share_in_prose(sentence.claim) >= OFF_TOPIC_BELOW:
            on_topic.append(sentence)
        else:
            _doubt([sentence])

    exchanges: list[Exchange] = []
    may_pass = model.id in PASS_FROM and not any(sentence.doubt for sentence in said)
    for passage in _passages(on_topic):
        claim, score = " ".join(sentence.claim for sentence in passage), None
        # A no counts only if the model has seen all that could be support.
        may_fail = passage[0].is_deniable and not evidence.was_told_more(claim)
        is_close = evidence.share_in_prose(claim) >= SHARED_WORDS
        has_room = len(exchanges) < MAX_PASSAGES
        if is_close and has_room and (may_pass or (may_fail and evidence.is_shown_whole)):
            prompt = PROMPT.format(evidence=evidence.premise(claim), claim=claim)
            (score,), asked = ask(model, [prompt])
            exchanges += asked
            is_denied = score is not None and score < FAIL_BELOW
            if is_denied and may_fail and evidence.is_shown_whole:
                return passage, exchanges
        may_pass = may_pass and score is not None and score >= PASS_FROM[model.id]
        if not may_pass:
            _doubt(passage)
    return [], exchanges


def _passages(claims: list[_Sentence]) -> Iterator[list[_Sentence]]:
    """Neighbouring claims, joined: each prompt repeats the evidence, which is most of its cost."""
    for _, run in groupby(claims, lambda sentence: (sentence.step, sentence.is_deniable)):
        passage: list[_Sentence] = []
        for sentence in run:
            if passage and sum(len(s.claim) for s in (*passage, sentence)) > PASSAGE_CHARACTERS:
                yield passage
                passage = []
            passage.append(sentence)
        yield passage


def _doubt(
    said: list[_Sentence], reason: str = "Cannot tell whether the evidence supports this."
) -> None:
    for sentence in said:
        sentence.doubt = sentence.doubt or reason
