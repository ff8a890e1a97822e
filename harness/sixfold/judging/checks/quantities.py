"""Whether an answer gives a number: yes, no, or beyond what code can tell."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction

from sixfold.judging.checks.notation import plain_notation
from sixfold.judging.checks.numbers import Amount, is_foreign, spelled_amounts_in
from sixfold.judging.checks.tokens import Token, conclusion, is_in_doubt, tokens_of

_MEASURES = (
    {"ms millisecond": 0.001, "s sec second": 1, "min minute": 60, "h hr hour": 3600}
    | {"day": 86_400, "week": 604_800},
    {"month": 1, "year": 12},
    {"mm millimeter millimetre": 0.001, "cm centimeter centimetre": 0.01, "m meter metre": 1}
    | {"km kilometer kilometre": 1000, "inch inches": 0.0254, "ft foot feet": 0.3048}
    | {"yd yard": 0.9144, "mi mile": 1609.344},
    {"mg milligram": 0.001, "g gram": 1, "kg kilogram": 1000, "t ton tonne": 10**6}
    | {"oz ounce": 28.3495, "lb pound": 453.592},
    {"ml milliliter millilitre": 0.001, "l liter litre": 1, "gallon": 3.78541},
    {"byte": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12},
    {"cent ¢": 0.01, "dollar euro $ € £": 1},
)
_UNITS = {
    name: (size, tuple(measure.values()))
    for measure in _MEASURES
    for names, size in measure.items()
    for name in names.split()
}
"""Each unit's size, and the sizes of all that measure the same thing."""

_OTHER_WAYS = re.compile(
    r"\b(?:none|nothing|nobody|nil|no|once|twice|single|both|pair|couple|double|half|dozen|thirds?"
    r"|quarters?|first|second|(?:four|fif|six|seven|eigh|nin|ten|twelf)ths?|\w+(?:teen|tie)th"
    r"|(?-i:[IVXLC]{2,})|0[xb][\da-f]+)\b|[π√∞\\]|\d!|\d:\d",
    re.IGNORECASE,
)
_FALL = re.compile(
    r"\b(?:below|loss|lost|fell|falls?|drop\w*|down|decreas\w*|declin\w*|less|lower|deficit|debt"
    r"|owes?|overdrawn|short|bce?)\b|\(\W?[\d,.]+\)|\d-(?!\w)|[-—] \d|—\d",
    re.IGNORECASE,
)
_NEARLY = 0.005


def amounts_given(answer: str, *, only_last: bool = False) -> list[Amount]:
    """The answer's numbers. Where only the last counts, one in figures goes before any in words."""
    figures = [token.amount for token in tokens_of(answer) if token.amount]
    spelled = spelled_amounts_in(answer)
    return (figures or spelled)[-1:] if only_last else figures + spelled


def gives_number(
    answer: str, target: Fraction, margin: Fraction = Fraction(0), *, only_last: bool = False
) -> bool | None:
    """Whether one of the answer's numbers is within `margin` of the target.

    Returns:
        `None` where code cannot be sure, as when a number has two readings, is in other units, is
        part of a formula or a range, or may be written in words that code does not know.
    """
    if not answer.strip():
        return False
    tokens = tokens_of(answer)
    starts = [token.start for token in tokens]
    amounts = amounts_given(answer, only_last=only_last)

    def is_near(number: Fraction) -> bool:
        return abs(number - target) <= margin

    def is_plain(amount: Amount) -> bool:
        first, last = bisect_left(starts, amount.start), bisect_left(starts, amount.end) - 1
        return first <= last and not is_in_doubt(tokens, first, last)

    for amount in amounts:
        if amount.value is not None:
            values = (amount.value, amount.value / 100) if amount.unit == "%" else (amount.value,)
            if any(map(is_near, values)) and is_plain(amount):
                # A number in the working is not the answer, if the answer names another.
                final = conclusion(answer)
                return not amounts_given(final) or gives_number(final, target, margin) or None

    text = plain_notation(answer)
    may_be_negative = target < 0 and _FALL.search(text)
    for amount in amounts:
        for number in amount.readings:
            if is_near(number) or (may_be_negative and is_near(-number)):
                return None
            slack = margin + abs(target) * Fraction(_NEARLY)
            if any(abs(other - target) <= slack for other in _converted(number, amount, target)):
                return None
    # The last number is the result, if the answer works its formulas out.
    is_read = bool(amounts) and is_plain(max(amounts, key=lambda amount: amount.start))
    is_read = is_read and all(amount.readings for amount in amounts)
    if not is_read or _adds_up_units(amounts) or _may_say_more(text, tokens):
        return None
    return False


def _converted(number: Fraction, amount: Amount, target: Fraction) -> Iterator[Fraction]:
    """The number in each other unit that the target may be in."""
    if "/" in amount.text:
        yield number  # The target may be rounded.
    if amount.unit == "%":
        yield number / 100
    elif 0 < abs(number) < 1 <= abs(target):
        yield number * 100
    if unit := unit_of(amount):
        size, sizes = unit
        yield from (number * Fraction(size / other) for other in sizes if other != size)


def unit_of(amount: Amount) -> tuple[float, tuple[float, ...]] | None:
    """The size of its unit and of all units of that kind, if it is a known one."""
    name = amount.currency or amount.unit.lower()
    return _UNITS.get(name) or _UNITS.get(name.removesuffix("s"))


def _adds_up_units(amounts: Sequence[Amount]) -> bool:
    """As in "1 hour 30 minutes"."""
    units = set(filter(None, map(unit_of, amounts)))
    return len(units) > len({sizes for _, sizes in units})


def _may_say_more(text: str, tokens: Sequence[Token]) -> bool:
    """Whether the text may hold a number that was not read."""
    has_code = any(token.kind == "word" and re.search(r"\d", token.key) for token in tokens)
    return has_code or is_foreign(text) or _OTHER_WAYS.search(text) is not None
