"""Comparing an answer with a reference, as words, numbers and signs and not as characters."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from sixfold.judging.checks.numbers import NUMBER_WORDS, spelled_amounts_in
from sixfold.judging.checks.tokens import Token, conclusion, is_in_doubt, tokens_of

Match = Literal["equal", "contains", "doubtful", "absent"]

_BEST_FIRST: tuple[Match, ...] = ("equal", "contains", "doubtful", "absent")
_ARTICLES = ("the", "a", "an")
_READ_OTHERWISE = frozenset((*_ARTICLES, *NUMBER_WORDS, "per", "cent", "percent"))
_WORDS = ("word", "unspaced", "number")
_OTHER_MONEY = frozenset(("cad", "aud", "nzd", "hkd", "sgd", "mxn", "canadian", "australian"))
# With no spaces to go by, only these show that a word starts or ends.
_COPULA_BEFORE = frozenset("是为為はが")
_COPULA_AFTER = re.compile("です|でした|である|だ$")
_PLAIN_WORDS = re.compile(r"[A-Za-z ,.()'-]*")
_HIRAGANA = re.compile("[\u3040-\u309f]")
_HANGUL = re.compile("[\uac00-\ud7a3]")


def match_reference(answer: str, references: Iterable[str]) -> Match:
    """How the answer stands to the reference that it comes nearest.

    Case, accents, punctuation and a leading article make no difference. Numbers compare by value:
    `1,000` is `1000.00`, and `5` is not found in `15`, `5.5`, `-5` or `5:30`.

    Returns:
        `equal` or `contains` only where code can be sure. `doubtful` if the words are there, but
        with another sign or currency, inside a longer word or formula, denied, or as one choice of
        several.
    """
    references = list(references)
    said = tokens_of(answer)
    keys = {token.key for token in said}
    best: Match = "absent"
    for reference in references:
        if not _lacks_a_word(keys, reference):
            match = _match(answer, said, reference)
            best = min(best, match, key=_BEST_FIRST.index)
            if best == "equal":
                break
    if best == "contains" and (final := conclusion(answer)):
        return best if contains_reference(final, references) else "doubtful"
    return best


def contains_reference(answer: str, references: Iterable[str]) -> bool:
    """Whether the answer surely gives any one of the references."""
    return match_reference(answer, references) in ("equal", "contains")


def normalise(text: str) -> str:
    """The words and numbers of a text, each in one spelling, with a space between them."""
    return " ".join(token.key for token in tokens_of(text) if token.kind in _WORDS)


def _lacks_a_word(keys: set[str], reference: str) -> bool:
    """A quick way to rule out most of an item's references, which may number dozens."""
    if not _PLAIN_WORDS.fullmatch(reference):
        return False
    words = reference.lower().split()
    return any(
        word.isalpha() and word not in keys and word not in _READ_OTHERWISE for word in words
    )


def _match(answer: str, said: list[Token], reference: str) -> Match:
    if reference.strip() and answer.strip() == reference.strip():
        return "equal"
    written = tokens_of(reference)
    kinds = (*_WORDS, "sign", "bracket") if _is_formula(written) else (*_WORDS, "sign")
    wanted = _without_article([token for token in written if token.kind in kinds])
    if not wanted:
        return "absent"
    places = [place for place, token in enumerate(said) if token.kind in kinds]
    given = [said[place] for place in places]
    whole = _without_article(given)
    if len(whole) == len(wanted) and all(map(_is_same, whole, wanted)):
        return "equal"
    is_choice = len(wanted) == 1 and re.fullmatch("[a-z]", wanted[0].key)
    for start in range(len(given) - len(wanted) + 1):
        if given[start].key != wanted[0].key and not wanted[0].amount:
            continue
        if all(map(_is_same, given[start : start + len(wanted)], wanted)):
            first, last = places[start], places[start + len(wanted) - 1]
            if is_choice and not _names_choice(said, first):
                continue
            if _stands_alone(said, first, last) and not is_in_doubt(said, first, last):
                return "contains"
    return "doubtful" if not is_choice and _resembles(answer, said, wanted) else "absent"


def _is_formula(tokens: Sequence[Token]) -> bool:
    """Whether brackets matter, as in `2(x + 1)` or `[0, 1)`."""
    words = [token for token in tokens if token.kind in _WORDS]
    return len(words) > 1 and all(token.amount or len(token.key) == 1 for token in words)


def _is_same(given: Token, wanted: Token) -> bool:
    if given.amount and wanted.amount:
        one, other = given.amount, wanted.amount
        is_sure = one.value is not None and one.value == other.value
        has_value = is_sure or (one.text, one.readings) == (other.text, other.readings)
        has_currency = other.currency in ("", one.currency)
        return has_value and has_currency and not _differ_by_case(one.unit, other.unit)
    return given.key == wanted.key and given.kind == wanted.kind


def _differ_by_case(one: str, other: str) -> bool:
    """A milliwatt is `mW` and a megawatt `MW`, but `kg` is often typed `KG`."""
    is_mixed = any(unit not in (unit.lower(), unit.upper()) for unit in (one, other))
    return len(one) == 2 and one != other and one.lower() == other.lower() and is_mixed


def _stands_alone(said: Sequence[Token], first: int, last: int) -> bool:
    """Whether the passage is not the start or end of a longer word, price or percentage."""
    opening, ending = said[first], said[last]
    before = said[first - 1] if first else None
    after = said[last + 1 : last + 5]
    if before and opening.kind == before.kind == "unspaced" and before.end == opening.start:
        starts_a_word = before.key in _COPULA_BEFORE and not _HIRAGANA.match(opening.key)
        if not starts_a_word:
            return False
    if before and before.amount and before.end == opening.start:
        return False
    if not after:
        return True
    if ending.amount:
        is_other_money = ending.amount.currency and after[0].key in _OTHER_MONEY
        is_attached = after[0].start == ending.end and after[0].text.isupper()
        return not (is_other_money or after[0].key == "%" or is_attached)
    if after[0].key in ("♯", "♭"):
        return False
    if ending.kind == after[0].kind == "unspaced" and ending.end == after[0].start:
        rest = "".join(token.key for token in after if token.kind == "unspaced")
        return bool(_COPULA_AFTER.match(rest))
    return True


def _resembles(answer: str, said: Sequence[Token], wanted: Sequence[Token]) -> bool:
    """Whether the reference's words are there, with any signs and any reading of each number."""
    words = [token for token in wanted if token.kind in _WORDS]
    given = [token for token in said if token.kind in _WORDS]
    if not words:
        return False
    if len(words) == 1:
        amounts = [words[0].amount] if words[0].amount else spelled_amounts_in(words[0].key)
        others = [*(token.amount for token in given if token.amount), *spelled_amounts_in(answer)]
        if any(amount.may_equal(other) for amount in amounts for other in others):
            return True
        if _HANGUL.match(words[0].key) and words[0].key in answer:  # Korean attaches its particles.
            return True
    return any(
        all(map(_may_be_same, given[start : start + len(words)], words))
        for start in range(len(given) - len(words) + 1)
        if _may_be_same(given[start], words[0])
    )


def _may_be_same(given: Token, wanted: Token) -> bool:
    if given.amount and wanted.amount:
        return given.amount.may_equal(wanted.amount)
    return given.key == wanted.key


def _without_article(tokens: list[Token]) -> list[Token]:
    has_article = len(tokens) > 1 and tokens[0].key in _ARTICLES and tokens[1].kind in _WORDS
    return tokens[1:] if has_article else tokens


def _names_choice(said: Sequence[Token], place: int) -> bool:
    """`A` and `I` are words too, so as a choice they must not run on into a sentence."""
    token, before, after = said[place], said[place - 1 : place], said[place + 1 : place + 2]
    if [other.key for other in (*before, *after)] == ["(", ")"]:
        return True
    runs_on = token.key in "ai" and any(other.text.islower() for other in after)
    return token.text.isupper() and not runs_on
