"""A text as words, numbers and signs, and what around a passage puts its meaning in doubt."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from msgspec import Struct

from sixfold.judging.checks.notation import UNSPACED, plain_notation
from sixfold.judging.checks.numbers import (
    LETTER,
    NOT_A_NUMBER,
    NUMBER,
    NUMBER_WORDS,
    Amount,
    is_foreign,
    read_amount,
)

_TOKEN = rf"""(?x) [ ]*+ (?:
      (?P<plain>(?![Pp][Ee][Rr])[A-Za-z]++(?![^ ,.;:]))           # most tokens, told quickly
    | (?P<code>{NOT_A_NUMBER}) | (?P<number>{NUMBER})
    | (?P<percent>(?i:per[ ]?cent)\b)
    | (?P<word>(?:AB|[A-FO])-(?![ ]?\w)                           # a grade or blood type
        | {LETTER}(?:{LETTER}|\d)*+(?:'t\b|(?:\+\+|\#|\+)(?![ ]?\d|[\w(]))? | &)
    | (?P<unspaced>[{UNSPACED}])
    | (?P<other>\*\*++ | [^ ]) | (?P<end>\Z))
    """
# Between words these are hyphens, slashes and emphasis; between operands they are arithmetic.
_OPERAND_BEFORE = re.compile(r"(?:[\d)]|(?<![^\W\d])[^\W\d_]) ?$")
_OPERAND_AFTER = re.compile(r" ?(?:[\d(√]|-\d|[^\W\d_](?![^\W\d]))")
_STOPS = frozenset(".,;:!?\n—。、")
_NEGATIONS = frozenset(
    """not no never neither nor cannot unlike except rather instead without nicht kein keine pas
    nao niet не нет 不 没 沒 非 未 无 無 否""".split()  # noqa: SIM905
)
_DENIAL = re.compile(
    r"(?:is|are|was|were|would be|cannot|can't)(?:n't| not| never| wrong| incorrect| false| be)\b"
    r"|(?:ist|sind) nicht\b|n est\b|no es\b|不 [是对對]|.*(?:な い|ま せ ん)"
)
_HEDGES = frozenset(("non", "maybe", "perhaps"))
_SECOND_THOUGHTS = frozenset(("actually", "wait", "correction", "oops", "mistake"))
_CONCLUSION = re.compile(r"\banswer(?: is\b|\**:)|\\boxed|^####(?= *-?\d)", re.I | re.MULTILINE)
_ALTERNATIVES = frozenset(("or", "oder", "ou", "或", "vs", "versus"))
_BOUNDS = frozenset(
    """than least most over under above below between before after until nearly almost
    sqrt root log ln sin cos tan times plus minus negative point""".split()  # noqa: SIM905
)
_PARTS = frozenset(
    """half halves third thirds quarter quarters fourths fifth fifths tenth tenths dozen point
    squared cubed plus minus π first""".split()  # noqa: SIM905
)
_RESULTS = frozenset("=≈→")
_CLAUSE = 12
"""The most tokens on either side of a passage that are read as its clause."""


class Token(Struct, frozen=True, gc=False):
    kind: Literal["word", "unspaced", "number", "sign", "bracket", "stop"]
    key: str
    """Its one spelling."""
    text: str
    start: int
    end: int
    amount: Amount | None = None


def tokens_of(text: str) -> list[Token]:
    """All but the spaces, quotation marks and markup. Places are in the `plain_notation`."""
    text = plain_notation(text)
    foreign = None
    tokens = []
    for match in re.finditer(_TOKEN, text):
        kind = match.lastgroup or 0
        written, (start, end) = match[kind], match.span(kind)
        if kind in ("plain", "word", "code"):
            key = "and" if written == "&" else written.casefold()
            tokens.append(Token("word", key, written, start, end))
        elif kind == "number":
            foreign = is_foreign(text) if foreign is None else foreign
            amount = read_amount(match, foreign=foreign)
            tokens.append(Token("number", _spelling(amount), written, start, end, amount))
        elif kind == "unspaced":
            tokens.append(Token("unspaced", written, written, start, end))
        elif kind == "percent":
            tokens.append(Token("sign", "%", written, start, end))
        elif written in _STOPS:
            tokens.append(Token("stop", written, written, start, end))
        elif kind == "end":
            break
        elif _is_sign(text, start, end):
            tokens.append(Token("sign", written, written, start, end))
        elif written in "()[]{}":
            tokens.append(Token("bracket", written, written, start, end))
    return tokens


def conclusion(answer: str) -> str:
    """What follows the last "the answer is" or the like; nothing if there is none."""
    marks = list(_CONCLUSION.finditer(answer))
    return answer[marks[-1].end() :] if marks else ""


def is_in_doubt(tokens: Sequence[Token], first: int, last: int) -> bool:
    """Whether the passage from `first` to `last` may be denied, hedged or part of a formula."""
    before = _clause(tokens[max(0, first - _CLAUSE) : first][::-1])
    after = _clause(tokens[last + 1 : last + 1 + _CLAUSE])
    if any(token.key in _NEGATIONS or token.key.endswith("n't") for token in before):
        return True
    if _DENIAL.match(" ".join(token.key for token in after)):
        return True
    if before and before[0].key in _HEDGES:
        return True
    if any(token.key in _SECOND_THOUGHTS for token in tokens[last + 1 : last + 4 * _CLAUSE]):
        return True
    if any(side and side[0].key in _ALTERNATIVES for side in (before, after)):
        return True
    passage = tokens[first : last + 1]
    if not any(t.kind in ("number", "sign") or t.key in NUMBER_WORDS for t in passage):
        return False
    return _is_altered_from_the_left(before, passage[0]) or _is_altered_from_the_right(after)


def _is_altered_from_the_left(before: Sequence[Token], first: Token) -> bool:
    if not before:
        return False
    near = before[0]
    if near.kind == "sign":
        return near.key not in _RESULTS and _is_operator(near.key)
    if near.key == "to":  # "Up to 5", or a range.
        return len(before) > 1 and (before[1].kind == "number" or before[1].key == "up")
    if near.key == "and":
        return len(before) > 1 and (
            before[1].key in NUMBER_WORDS or any(token.key == "between" for token in before)
        )
    is_attached = near.kind == "number" and near.end == first.start
    return is_attached or near.key in _BOUNDS or near.key in NUMBER_WORDS


def _is_altered_from_the_right(after: Sequence[Token]) -> bool:
    if not after:
        return False
    near, keys = after[0], [token.key for token in after[:3]]
    if near.kind == "sign":
        return _is_operator(near.key) and near.key != "→"
    if near.key == "to":
        return len(after) > 1 and after[1].kind == "number"
    return (
        near.key in _PARTS
        or near.key in NUMBER_WORDS
        or keys == ["and", "a", "half"]
        or keys[-2:] == ["below", "zero"]
        or keys[:2] == ["below", "zero"]
    )


def _clause(tokens: Sequence[Token]) -> list[Token]:
    clause = []
    for token in tokens:
        if token.kind == "stop" or token.key == "but":
            break
        if token.kind != "bracket":
            clause.append(token)
    return clause


def _is_operator(sign: str) -> bool:
    return sign in "-*/^!_" or unicodedata.category(sign) == "Sm"


def _is_sign(text: str, start: int, end: int) -> bool:
    character = text[start:end]
    if len(character) > 1 or character in "|`":
        return False
    if character in "-*/_":
        follows = bool(_OPERAND_BEFORE.search(text, max(0, start - 3), start))
        leads = bool(_OPERAND_AFTER.match(text, end))
        is_unary = character == "-" and not text[start - 1 : start].strip("( =")
        is_rate = character == "/" and re.search(r"\d ?[a-zA-Z]+$", text[max(0, start - 9) : start])
        return bool(is_rate) or (leads and (follows or (is_unary and text[end] != " ")))
    return character in "%^" or unicodedata.category(character) in ("Sm", "Sc", "So")


def _spelling(amount: Amount) -> str:
    if not amount.readings or "/" in amount.text:
        return amount.text
    number = amount.readings[0]
    if number.denominator == 1:
        return str(number.numerator) if abs(number) < 10**200 else amount.text
    return format(Decimal(number.numerator) / number.denominator, "f")
