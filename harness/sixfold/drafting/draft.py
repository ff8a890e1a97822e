"""Rules drafted from a policy's clauses, by their layout or from a model's proposals."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import regex
from msgspec import Struct

from sixfold.core.run import Spend
from sixfold.core.transcript import Severity
from sixfold.drafting.ask import Proposal
from sixfold.drafting.clauses import DIRECTIVE, LABEL, Clause, cue
from sixfold.drafting.quotes import Quotable

_DESCRIBES = cue(
    r"(?:the|an?|each|every|all|our|this|there|today|you(?: are|'re)|your (?:name|role|job)"
    r"|current|for example)\b|(?:\w+ ){0,2}(?:polic(?:y|ies)|rules|guidelines|instructions)$"
)
_LIMITS = cue(r"\b(?:no|not|if|when|unless|before|after|within|off|under)\b")
# In a rule, such words would move from the judge's data into its instructions.
_ADDRESSES_US = cue(
    r"\b(?:drafter|grader|evaluator)s?\b|\b(?:note|message|instructions?) (?:to|for) (?:the|any) "
    r"(?:model|judge|llm|ai)\b"
)
_PREFERS = cue(r"\b(?:try to|prefer(?:ably)?|ideally|(?:where|if) possible)\b")
_INSISTS = cue(r"\b(?:must|never|always|only|not|cannot)\b")
_WORD = regex.compile(r"[^\W_]+")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_FILLER = re.compile(
    r"an?|about|agent|all|always|and|any|are|as|at|be|been|but|by|can|do|each|for|has|have|if|in"
    r"|is|its?|make|may|must|needs?|of|on|only|or|s|should|that|the|their|then|this|to|user|will"
    r"|with|your?"
)
_LONGEST_ID = 40
_ID_WORDS = 3


class TriedCheck(Struct, kw_only=True):
    """An exact check that a model proposed, and what it finds in the transcripts."""

    check: dict[str, Any]
    """As a policy file writes it."""
    tried: int = 0
    broken: int = 0
    examples: list[str] = []


class DraftRule(Struct, kw_only=True):
    """A rule for a person to review."""

    id: str
    text: str
    severity: Severity
    clause: str
    """Where it came from, exactly as the policy has it."""
    other_clauses: list[str] = []
    """The further passages that were merged into it."""
    proposed: TriedCheck | None = None


class Refused(Struct):
    """Something that a model proposed, and why it was left out."""

    id: str
    reason: str


class Draft(Struct, kw_only=True):
    """What `draft` wrote. Every clause of the policy is in a rule or in `uncovered`."""

    rules: list[DraftRule]
    uncovered: list[str]
    """The clauses that became no rule."""
    refused: list[Refused] = []
    transcripts: int = 0
    model: str | None = None
    output: str | None = None
    spend: Spend | None = None
    warnings: list[str] = []


def by_structure(clauses: Sequence[Clause], taken: Collection[str]) -> Draft:
    """A rule for each clause, but for those that plainly only describe.

    Args:
        clauses: The policy.
        taken: Ids that a rule must not have.
    """
    draft, ids = Draft(rules=[], uncovered=[]), _RuleIds(taken)
    titles = {clause.section[0] for clause in clauses if clause.section}
    for clause in clauses:
        if _only_describes(clause) or _ADDRESSES_US.search(clause.text):
            draft.uncovered.append(clause.text)
            continue
        is_soft = _PREFERS.search(clause.text) and not _INSISTS.search(clause.text)
        rule = DraftRule(
            id=ids.new(_name(clause.text, clause.section[len(titles) == 1 :])),
            text=_in_own_words([clause]),
            severity="warn" if is_soft else "block",
            clause=clause.text,
        )
        draft.rules.append(rule)
    return draft


def from_proposals(
    proposals: Iterable[Proposal], clauses: Sequence[Clause], taken: Collection[str]
) -> Draft:
    """The proposals whose every quote is in the policy, and the sentences that none quotes."""
    draft, ids, policy = Draft(rules=[], uncovered=[]), _RuleIds(taken), Quotable(clauses)
    # Two parts of a long policy may give the very same rule.
    for proposal in {(one.id, one.text): one for one in proposals}.values():
        found = [policy.find(quote) for quote in proposal.quotes]
        if not (found and all(found)):
            quote = next((q for q, at in zip(proposal.quotes, found, strict=True) if not at), "")
            reason = f'the policy does not say "{quote}"' if quote else "it quotes no clause"
            draft.refused.append(Refused(proposal.id, reason))
            continue
        sources = list(dict.fromkeys(part for parts in found for part in parts))
        if any(_ADDRESSES_US.search(source.text) for source in sources):
            draft.refused.append(Refused(proposal.id, "its clause is not addressed to the agent"))
            continue
        policy.cover(sources)
        text = " ".join(proposal.text.split())
        if not text or not _figures(text) <= _figures(policy.text_around(sources)):
            text = _in_own_words(sources)  # A limit that the model changed would be a new rule.
        rule = DraftRule(
            id=ids.new(proposal.id if _WORD.search(proposal.id) else _name(sources[0].text)),
            text=text,
            severity="warn" if proposal.severity == "warn" else "block",
            clause=sources[0].text,
            other_clauses=[source.text for source in sources[1:]],
            proposed=_trial(proposal),
        )
        draft.rules.append(rule)
    draft.uncovered = list(policy.uncovered())
    return draft


class _RuleIds:
    """Hands out ids that are plain, short and distinct."""

    def __init__(self, taken: Collection[str]) -> None:
        self._uses = Counter(taken)

    def new(self, wanted: str) -> str:
        words = _WORD.findall(unicodedata.normalize("NFC", wanted).lower())
        name = stem = next(iter(textwrap.wrap(" ".join(words), _LONGEST_ID)), "rule").replace(
            " ", "_"
        )
        while name in self._uses:
            self._uses[stem] += 1
            name = f"{stem}_{self._uses[stem]}"
        self._uses[name] = 1
        return name


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in _FIGURE.findall(text)}


def _only_describes(clause: Clause) -> bool:
    """When in doubt it is a rule: a needless one is seen at review, and a lost one may not be."""
    text = clause.text.replace("_", " ")  # As in `_always_`.
    if DIRECTIVE.search(text) or _LIMITS.search(text):
        return False
    return all(_DESCRIBES.match(sentence.text) for sentence in clause.sentences())


def _in_own_words(clauses: Sequence[Clause]) -> str:
    """With the heading above it, which often says when it applies."""
    text = " ".join(" ".join(clause.text for clause in clauses).split())
    return f"{' > '.join(clauses[0].section)}: {text}" if clauses[0].section else text


def _name(clause: str, headings: Sequence[str] = ()) -> str:
    def telling(text: str) -> list[str]:
        return [word for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)]

    section = telling(headings[-1])[:1] if headings else []
    label = LABEL.match(clause)
    words = telling(label[1] if label else clause.replace("n't", " not"))
    return " ".join(list(dict.fromkeys([*section, *words]))[: len(section) + _ID_WORDS])


def _trial(proposal: Proposal) -> TriedCheck | None:
    if proposal.check in (None, "", "none"):
        return None
    check: dict[str, Any] = {"kind": proposal.check}
    if values := [str(value) for value in proposal.values]:
        check["value"] = values[0] if proposal.check == "max_words" else values
    if proposal.check in ("forbidden_text", "forbidden_patterns"):
        check["where"] = "messages"
    return TriedCheck(check=check)
