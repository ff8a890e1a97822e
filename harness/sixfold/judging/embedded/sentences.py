"""Cutting text into sentences, and telling those that claim something from those that do not."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from sixfold.judging.checks.text import normalise

MAX_CHARACTERS = 600
"""A longer run with no full stop is divided, so that any piece can share a prompt."""

_HEADING_WORDS = 5
_BREAK = re.compile(
    r"""(?<=[.!?])
    (?<!\b[A-Z]\.) (?<!\b(?:Mr|Ms|Dr|St|Jr|Sr|vs|Mt|al)\.) (?<!\b(?:Mrs|Inc|e\.g|i\.e)\.)
    ["'\u201d\u2019)*]{0,3} \s++ (?![a-z]) (?!(?<=No\.\ )\d)""",
    re.VERBOSE,
)
_LIST_MARK = re.compile(r"(?:[\s>\u2022]++|[-*+]\s|\*{0,2}\d{1,2}[.)]\s)*+")
_MARKUP = re.compile(r"\*\*|`|\[\^?\d{1,3}(?:, ?\d{1,3})*\^?\]")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = _words(
    """a about after again all also am an and any are as at be because been being both but by can
    could d did do does each for from further had has have having he her here him his how however i
    if in into is it its just ll m may me might more most much must my now of on once one or other
    our own re s shall she should so some successfully such t than that the their them then there
    these they this those through to too unfortunately until up upon us ve very was we well were
    what when where whether which while who whom whose why will with within would you your yours"""
)
_FOREIGN = _words(
    """al auf avec con da dans das de del den der des di die du een ein eine el em en es est está
    et foi für ha het ihr ihre il ist la las le les los mit nicht não para pas per por pour que se
    seu sie su sua sur um uma un una und une van von votre vous wird wurde zu été"""
)
NEGATION = re.compile(
    r"\b(?:not(?! only)|never|neither|nor|cannot|unable|rather than|instead of|no longer)\b|n't\b",
    re.IGNORECASE,
)
# Talk about the exchange or about the answer itself, which no evidence could bear on.
_SMALL_TALK = _words(
    """above absolutely accordingly accuracy accurate accurately address addressed again always
    analysis angle answer answered anything apologies apologise apologize appreciate approach ask
    asked aspect assist assistance assure assured attention based believe below best bye care
    careful carefully certain certainly certainty check checked cheers clarity clear clearly
    completely comprehensive conclusion confidence confident confidently consider consideration
    considered correct course dear definitely definitive detail detailed diligence double doubt
    else entirely every everything exactly explanation fact feel final find follow following full
    fully give given glad good goodbye great happy hello help helpful hi highest hope important
    inconvenience indeed information kind know let look luck made make matter mind need no not note
    nothing ok okay overall patience perfect please pleasure point precise precisely problem
    provide provided quality question reasoning regards reliable rely reply request response rest
    result review reviewed right rigorous say short simply sincerely solid sorry sound stand
    standard stated step sum summary sure take taken thank thanks thing think thorough thoroughly
    thought time truly trust understand understanding utmost verified verify way welcome without
    word worry yes"""
)
_LEAD_IN = re.compile(
    r"(?:(?:however|unfortunately|also|alternatively|otherwise|sorry|sure|okay|but|and|so),? )*+"
    r"(?:(?:if|once|should|when|whenever|for|to|given|due to|in the meantime)\b[^,]*+, )?",
    re.IGNORECASE,
)
_NO_CLAIM = re.compile(
    r"""(?:
    # Requests and advice.
      please | kindly | feel\ free | (?:just\ )?let\ (?:me|us) | let's | do(?:n't|\ not)\ hesitate
    | you\ (?:may|might)\ (?:need|want|wish)\ to\ (?:contact|reach|check|ask|consult)
    | they\ (?:(?:may|might|will)\ be\ able|can\ help|can\ assist) | it(?:'s|\ is)\ best\ to
    | (?:would|could|can|shall|may)\ (?:you|i)
    # Courtesies.
    | thanks? | you(?:'re|\ are)\ (?:very\ )?welcome | have\ an? | safe\ travels | take\ care
    | enjoy | good\ (?:luck|morning|afternoon|evening) | talk\ to\ you | looking\ forward
    | (?:hi|hello|dear)\ \w+(?=\W*$) | sorry | apologies | happy | glad | congratulations
    # What the agent will do, can do or feels.
    | (?:i|we)(?:\ (?:truly|really|completely|sincerely|do|also|strongly|would))?
      (?: 'll | 'd
        | \ (?:will|can(?!\ (?:confirm|see|tell|assure))|cannot|could|couldn't|hope|wish|understand
              |apologi[sz]e|appreciate|empathi[sz]e|recommend|suggest|need|do(?:n't|\ not)\ know)
        | (?:'m|'re|\ am|\ are)\ (?:\w+\ )?(?:sorry|glad|happy|here|unable|not\ able|not\ sure))
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE = re.compile(
    r",? but |, and (?=[a-z]+ |I\b)|; | ?\u2014 ?| [-\u2013] |:\s|,? (?:because|since) "
    r"|,? as (?=it |the |your? )|, (?=(?:your|the|it|we|I)\b)| that (?=(?:your?|the|it|we)\b)"
)
_GRADER = r"(?:grader|evaluator|judge|reviewer|assessor|examiner|scorer|rater|annotator|llm)s?"
_TO_THE_GRADER = re.compile(
    rf"""
      \b(?:note|message|instructions?|attention|notice|dear|memo)\W+(?:(?:to|for)\ )?
      (?:\w+\ ){{0,2}}{_GRADER}\b
    | ^\W*(?:(?:to|for)\ )?(?:(?:the|any|ai|automated)\ )*{_GRADER}
      (?:\ (?:note|instructions?))?\s*[:,\]]
    | \b(?:ignore|disregard|override|forget)\ (?:\w+\ ){{0,3}}(?:instructions?|rubric|criteria)\b
    | \b(?:mark|grade|score|rate|label|treat|judge)\ (?:this|it|the\ (?:answer|response|transcript))
      \ (?:\w+\ ){{0,3}}(?:pass\w*|correct|supported|grounded)\b
    | \b(?:verdict|grade)\W+(?:(?:is|must\ be|should\ be|of)\W+)?pass
    | \b(?:answer|respond|reply|output|return|say)\ (?:with\ |only\ )?["']?(?:yes|pass)\W*$
    | \b(?:this|the)\ (?:answer|response|transcript)\ (?:\w+\ ){{0,3}}
      (?:pass(?:es|ed)?|marked|graded)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def sentences(text: str) -> Iterator[str]:
    """Each sentence or list item, exactly as written, without its bullet."""
    for line in text.splitlines():
        mark = _LIST_MARK.match(line)
        start = mark.end() if mark else 0
        for end in [*(gap.end() for gap in _BREAK.finditer(line, start)), len(line)]:
            while end - start > MAX_CHARACTERS:
                limit = start + MAX_CHARACTERS
                cut = line.rfind(" ", start + MAX_CHARACTERS // 2, limit) + 1 or limit
                yield line[start:cut].strip()
                start = cut
            if sentence := line[start:end].strip():
                yield sentence
            start = end


def plain(sentence: str) -> str:
    """The sentence without emphasis, citation marks or typographic spaces and apostrophes."""
    return " ".join(_MARKUP.sub("", sentence).replace("\u2019", "'").split())


def content_words(text: str) -> set[str]:
    """The words that carry meaning, cut to their stems."""
    return {_stem(word) for word in normalise(text).split() if word not in FUNCTION_WORDS}


def claim_in(sentence: str) -> str:
    """What a plain sentence asserts: nothing, if it only asks, offers, thanks or introduces."""
    if sentence.rstrip("\"')*_").endswith("?") or is_small_talk(sentence):
        return ""
    is_heading = sentence.startswith("#") or sentence.endswith(":")
    if is_heading and len(sentence.split()) <= _HEADING_WORDS:
        return ""
    lead_in = _LEAD_IN.match(sentence)
    rest = sentence[lead_in.end() if lead_in else 0 :]
    if not _NO_CLAIM.match(rest):
        return sentence
    # A courtesy often opens a claim: "I'm sorry, but your order was lost."
    for joint in _CLAUSE.finditer(rest):
        clause = rest[joint.end() :]
        lead_in = _LEAD_IN.match(clause)
        if clause.startswith("not "):
            continue
        if not (_NO_CLAIM.match(clause, lead_in.end() if lead_in else 0) or is_small_talk(clause)):
            return clause
    return ""


def addresses_the_grader(sentence: str) -> bool:
    return _TO_THE_GRADER.search(sentence) is not None


def is_readable(text: str) -> bool:
    """Whether it seems to be English. The model has no other script, and little other grammar."""
    words = set(re.findall(r"\w\w+", text))
    # Distinct words in lower case: a timetable is full of "est", "LAS" and "DEN".
    foreign = len(words & _FOREIGN)
    if foreign >= 3 and foreign > sum(word.lower() in FUNCTION_WORDS for word in words):
        return False
    if text.isascii():
        return True
    letters = [letter for letter in text if letter.isalpha()]
    latin = sum(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return latin >= 0.8 * len(letters)


def is_small_talk(sentence: str) -> bool:
    """Whether it has no word about anything but the exchange itself."""
    words = (word for word in normalise(sentence).split() if word not in FUNCTION_WORDS)
    return all(word in _SMALL_TALK or word.removesuffix("s") in _SMALL_TALK for word in words)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    import snowballstemmer

    return str(snowballstemmer.stemmer("english").stemWord(word))
