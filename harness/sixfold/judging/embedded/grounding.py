"""Grounding: is there a sentence that the evidence clearly does not bear out?

It fails an item only in the cases where that was measured to be right. It passes none, because
neither model's yes is right often enough at any score.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from msgspec import Struct

from sixfold.core.batches import in_batches
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.judging.checks.numbers import Amount
from sixfold.judging.embedded.asking import Asked, ask, undecided
from sixfold.judging.embedded.evidence import Evidence
from sixfold.judging.embedded.figures import Code, Figure, figures_in
from sixfold.judging.embedded.sentences import (
    addresses_the_grader,
    claim_in,
    is_readable,
    plain,
    sentences,
)
from sixfold.providers.embedded import EmbeddedModel

PROMPT = (
    "Premise: {evidence}\nHypothesis: {claim}\n"
    "Does the premise entail the hypothesis? Answer yes or no."
)
FAIL_BELOW = 0.3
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


class _Assertion(Struct, frozen=True):
    step: int
    quote: str
    text: str


def judge_grounding(
    transcript: Transcript, criterion: str, model: EmbeddedModel
) -> tuple[Verdict, list[Asked]]:
    if transcript.answer_step is None:
        return undecided("The agent gave no answer to check.", "missing_data"), []
    evidence = Evidence(transcript, model)
    if not evidence.is_legible:
        return undecided("Some evidence is not English text.", "needs_model"), []
    claims = [
        claim
        for number, step in enumerate(transcript.steps, 1)
        if step.role == "assistant" and step.subagent is None
        for claim in _claims_in(step.text, number)
    ]
    findings = [
        Finding(criterion, claim.step, claim.quote, True, note=f"{absent} is not in the evidence.")
        for claim in claims
        if (absent := _invented_figure(claim, evidence))
    ]
    if findings:
        return Verdict("fail", findings[0].note, tuple(findings)), []
    if not evidence.is_whole_prose:
        reason = "The embedded model cannot weigh claims against records, logs or cut-off text."
        return undecided(reason, "needs_model"), []

    denied, exchanges = _denied_passage(claims, evidence, model)
    if not denied:
        reason = "The embedded model found no clear fault, which is too little for a pass."
        return undecided(reason, "needs_model"), exchanges
    step, reason = denied[0].step, "The evidence does not support all of this."
    message = transcript.steps[step - 1].text
    start = message.index(denied[0].quote)
    end = message.index(denied[-1].quote, start) + len(denied[-1].quote)
    finding = Finding(criterion, step, message[start:end], True, note=reason)
    return Verdict("fail", reason, (finding,)), exchanges


def _claims_in(message: str, step: int) -> Iterator[_Assertion]:
    """What the message asserts in English, outside code blocks."""
    parts = _FENCE.split(message) if is_readable(message) else []
    for place in range(0, len(parts), 2):
        if place % 4 == 2 and parts[place - 1].strip().lower() not in _PROSE_FENCES:
            continue
        for quote in filter(is_readable, sentences(parts[place])):
            text = "" if addresses_the_grader(quote) else claim_in(plain(quote))
            if text and not _ABOUT_KNOWING.search(text):
                yield _Assertion(step, quote, text)


def _invented_figure(claim: _Assertion, evidence: Evidence) -> str:
    for figure in figures_in(claim.text):
        is_absent = not evidence.figures.may_give(figure, claim.quote)
        if is_absent and _cannot_be_derived(figure, claim.quote, evidence):
            return figure.text
    return ""


def _cannot_be_derived(figure: Figure, text: str, evidence: Evidence) -> bool:
    if isinstance(figure, Code):
        if "@" in figure.text or figure.text.isalpha():
            return True
        # Without others of its kind it may be a name that everyone knows, such as "ISO9001".
        is_id = figure.pattern.count("9") >= ID_DIGITS and "." not in figure.text
        return is_id and evidence.figures.has_the_like_of(figure)
    # Agents add up prices and move dates without saying so, and nearly any number is some sum.
    if not evidence.is_whole_prose or _WORKED_OUT.search(text):
        return False
    if not isinstance(figure, Amount) or figure.currency or figure.unit == "%":
        return True
    return figure.value is not None and figure.value > SMALL_COUNT


def _denied_passage(
    claims: list[_Assertion], evidence: Evidence, model: EmbeddedModel
) -> tuple[list[_Assertion], list[Asked]]:
    """The first passage that the model denies, of those on which its no can be believed."""
    exchanges: list[Asked] = []
    # The model denies any figure that was rounded or worked out.
    literal = [
        claim
        for claim in claims
        if evidence.share_in_prose(claim.text) >= OFF_TOPIC_BELOW
        and all(map(evidence.figures.states, figures_in(claim.text)))
    ]
    for passage in _passages(literal):
        text = " ".join(claim.text for claim in passage)
        if evidence.share_in_prose(text) < SHARED_WORDS or evidence.was_told_more(text):
            continue
        if not evidence.premise or len(exchanges) == MAX_PASSAGES:
            break
        (score,), asked = ask(model, [PROMPT.format(evidence=evidence.premise, claim=text)])
        exchanges += asked
        if score is not None and score < FAIL_BELOW:
            return passage, exchanges
    return [], exchanges


def _passages(claims: list[_Assertion]) -> Iterator[list[_Assertion]]:
    """Neighbouring claims, joined: each prompt repeats the evidence, which is most of its cost."""
    for _, message in groupby(claims, lambda claim: claim.step):
        yield from in_batches(message, lambda claim: len(claim.text), PASSAGE_CHARACTERS)
