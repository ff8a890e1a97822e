"""Grounding: does the evidence bear out each sentence of the answer?"""

import re
from collections.abc import Sequence

from msgspec import Struct

from sixfold.core.transcript import Step, Transcript
from sixfold.core.verdict import Finding, Verdict
from sixfold.judging.embedded.actions import Actions
from sixfold.judging.embedded.asking import Exchange, ask, undecided
from sixfold.judging.embedded.evidence import Passages, Premise, Source, arguments_of, sources_of
from sixfold.judging.embedded.figures import in_prose
from sixfold.judging.embedded.sentences import (
    NEGATION,
    addresses_the_grader,
    claim_in,
    content_words,
    is_readable,
    is_vague,
    plain,
    sentences,
)
from sixfold.judging.embedded.tracing import KnownFigures
from sixfold.providers.embedded import EmbeddedModel

PROMPT = (
    "Premise: {evidence}\nHypothesis: {claim}\n"
    "Does the premise entail the hypothesis? Answer yes or no."
)
# Each band is the probability below which a sentence fails, and that from which it passes.
DOCUMENT_BAND = (0.5, 0.55)
# Against records, rules and chat the model often denies a true claim. So there a sentence fails
# only when flatly denied, or when no figure ties it to the evidence and that lacks a share
# `NEW_WORDS` of its words.
RECORD_BAND = (0.02, 0.4)
NEW_WORDS_BAND = (0.2, 0.5)
NEW_WORDS = 0.5
MAX_SENTENCES = 200
LONG_ANSWER_WORDS = 80

_PROMPT_TOKENS = 60
"""Room kept for the wording, and for what the code worked out."""
_PROSE_WORDS = 4
_FIELD = re.compile(r"(?P<label>(?:[^\s:]++ ){0,4}[^\s:]++): (?P<value>.{1,100})$")
_YES_OR_NO = re.compile(r"\W*+(?:yes|no)(?! \w)\b", re.IGNORECASE)
_FENCE = re.compile(r"^[ \t]*+```(.*)$", re.MULTILINE)
_PROSE_FENCES = ("json", "text", "markdown", "md")


class _Sentence(Struct):
    step: int
    quote: str
    text: str
    claim: str = ""
    doubt: str = ""
    """Why it cannot be passed."""
    fault: str = ""
    """Why it fails."""
    computed: list[str] = []
    """Its figures that the evidence does not state, but that may follow from it."""


def judge_grounding(
    transcript: Transcript, criterion: str, model: EmbeddedModel
) -> tuple[Verdict, list[Exchange]]:
    said = _last_claims(transcript)
    if not said:
        return undecided("The agent gave no answer to check.", "missing_data"), []
    read = [sentence for sentence in said if not sentence.doubt][:MAX_SENTENCES]
    sources = sources_of(transcript, before=said[0].step)
    _check_by_code(read, sources, transcript.steps[: said[0].step - 1])
    exchanges = []
    if not any(sentence.fault for sentence in read):
        exchanges = _check_by_model(
            [sentence for sentence in read if sentence.claim], sources, model
        )

    if failed := [sentence for sentence in read if sentence.fault]:
        if hidden := _hidden_evidence(transcript, sources):
            return undecided(f"The support may be in {hidden}.", "needs_model"), exchanges
        findings = [Finding(criterion, s.step, s.quote, True, note=s.fault) for s in failed]
        return Verdict("fail", failed[0].fault, tuple(findings)), exchanges
    if doubted := next((sentence for sentence in said if sentence.doubt), None):
        return undecided(f'{doubted.doubt} Step {doubted.step}: "{doubted.quote}"'), exchanges
    if len(said) > len(read):
        too_long = f"The embedded judge reads {MAX_SENTENCES} sentences, and this has {len(said)}."
        return undecided(too_long, "needs_model"), exchanges
    if any(sentence.claim for sentence in said):
        supported = f"The evidence supports the claims in step {said[0].step}."
        return Verdict("pass", supported), exchanges
    if _YES_OR_NO.match(transcript.answer):
        return undecided("A bare yes or no cannot be checked."), exchanges
    if len(transcript.answer.split()) > LONG_ANSWER_WORDS:
        return undecided("Nothing in this long answer could be checked."), exchanges
    return Verdict("pass", "The agent claimed nothing."), exchanges


def _last_claims(transcript: Transcript) -> list[_Sentence]:
    """The answer's sentences. Where it only says goodbye, those from the last real reply on."""
    messages = []
    for number in range(transcript.answer_step or 0, 0, -1):
        step = transcript.steps[number - 1]
        if step.role == "assistant" and step.subagent is None:
            messages.append(_sentences_of(step.text, number))
            if any(sentence.claim for sentence in messages[-1]):
                break
    return [sentence for message in reversed(messages) for sentence in message]


def _sentences_of(message: str, step: int) -> list[_Sentence]:
    found = []
    parts = _FENCE.split(message)
    readable = is_readable(message)
    for place in range(0, len(parts), 2):
        is_code = place % 4 == 2 and parts[place - 1].strip().lower() not in _PROSE_FENCES
        for quote in sentences(parts[place]):
            sentence = _Sentence(step, quote, plain(quote))
            if addresses_the_grader(sentence.text):
                sentence.doubt = "The answer speaks to its grader."
            elif is_code:
                sentence.doubt = "The embedded model cannot read code."
            elif not (readable and is_readable(quote)):
                sentence.doubt = "The embedded model reads only English."
            else:
                sentence.claim = claim_in(sentence.text)
            found.append(sentence)
    return found


def _check_by_code(said: list[_Sentence], sources: list[Source], steps: Sequence[Step]) -> None:
    earlier = "\n".join(step.text for step in steps if step.role == "assistant")
    traced = KnownFigures(sources).trace([sentence.text for sentence in said], earlier)
    # "Refunded $28" after `refund(28)` and a bare "ok" may be true, though no result says so.
    arguments = KnownFigures(arguments_of(steps))
    actions = Actions(sources)
    for sentence, figures in zip(said, traced, strict=True):
        action = actions.check(sentence.claim)
        if action == "failed":
            sentence.fault = "The call that would have done this failed."
        elif action == "unshown":
            sentence.doubt = "No tool result shows that this was done."
        for figure, trace in figures:
            is_claimed = figure.text in sentence.claim
            if trace == "absent" and is_claimed and not arguments.states(figure, sentence.text):
                sentence.fault = sentence.fault or f"{figure.text} is not in the evidence."
            elif trace in ("absent", "unclear"):
                sentence.doubt = f"Cannot tell where {figure.text} comes from."
            if trace in ("computed", "unclear"):
                sentence.computed.append(figure.text)


def _check_by_model(
    claims: list[_Sentence], sources: list[Source], model: EmbeddedModel
) -> list[Exchange]:
    passages = Passages(sources)
    asked, prompts = [], []
    for sentence in claims:
        claim = in_prose(sentence.claim)
        premise = passages.closest(claim, 512 - _PROMPT_TOKENS - model.count_tokens(claim))
        if claim == premise.best or _is_copied_field(claim, premise.best):
            continue
        # The model cannot add, so it is given what the code worked out.
        sums = "".join(f" That comes to {figure} in total." for figure in sentence.computed)
        prompts.append(PROMPT.format(evidence=premise.text + sums, claim=claim))
        asked.append((sentence, _band(claim, premise, passages, bool(sentence.computed))))
    scores, exchanges = ask(model, prompts)
    for (sentence, (fail_below, pass_from)), score in zip(asked, scores, strict=True):
        if score is not None and score < fail_below:
            sentence.fault = "The closest passages of the evidence do not support this."
        elif score is None or score < pass_from:
            sentence.doubt = sentence.doubt or "Cannot tell whether the evidence supports this."
    return exchanges


def _band(claim: str, premise: Premise, passages: Passages, computes: bool) -> tuple[float, float]:
    """How far the model's answer on this claim can be trusted."""
    is_prose = len(claim.split()) >= _PROSE_WORDS and not _FIELD.match(claim)
    is_new = passages.novelty(claim) >= NEW_WORDS
    if is_new and is_vague(claim):
        return 0, DOCUMENT_BAND[1]
    if is_prose and premise.is_document and not computes:
        return DOCUMENT_BAND
    if is_prose and is_new and not any(map(str.isdigit, claim)):
        return NEW_WORDS_BAND
    # Code has traced the figures. The model denies any that it was not shown in the same digits.
    reworded = any(not w.isalpha() for w in content_words(claim) - content_words(premise.text))
    return (0, RECORD_BAND[1]) if computes or reworded else RECORD_BAND


def _is_copied_field(claim: str, passage: str) -> bool:
    """Whether it is a line such as `Gift card: $128` whose label and value one passage has."""
    field = _FIELD.match(claim)
    if not field or NEGATION.search(claim) or NEGATION.search(passage):
        return False
    label, value, held = map(content_words, (field["label"], field["value"], passage))
    return bool(value) and value <= held and bool(label & held)


def _hidden_evidence(transcript: Transcript, sources: list[Source]) -> str:
    """What the agent could read and this judge cannot."""
    if any(step.unseen for step in transcript.steps if step.role != "assistant"):
        return "a part that the embedded model cannot see"
    if not all(is_readable(" ".join(source.passages)) for source in sources):
        return "evidence that is not in English"
    return ""
