"""The numbers in a text: what each surely is, or else all that it may be."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from sixfold.judging.checks.notation import UNSPACED, plain_notation

LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"  # \w lacks Indic vowel signs.

_MAGNITUDES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "lakh": 5, "crore": 7}
_SCALES = _MAGNITUDES | {"hundred": 2, "bn": 9, "万": 4, "萬": 4, "亿": 8, "億": 8}
_MAYBE_SCALES = {"k": 3, "m": 6, "mm": 6, "mn": 6, "mio": 6, "b": 9, "mrd": 9, "t": 12}
_CURRENCY = r"(?:\b[A-Z]{1,2}\$|[$¢-¥₠-₿])"
_MOST_DIGITS = 100
# These patterns are compiled on first use, by `re`'s own cache: they would slow every start-up.
NOT_A_NUMBER = rf"""
    \d{{4}}-\d\d-\d\d | \d++(?::\d++)++ | \d++(?:/\d++){{2,}}+             # a date or a time
    | (?!\d{{1,3}}(?:\.\d{{3}})++(?!\.?\d))\d++(?:\.\d++){{2,}}+            # a version
    | (?!\d++[eE]\d{{1,3}}\b)\d++{LETTER}++\d(?:{LETTER}|\d)*+             # a code: 4wq150
    """
NUMBER = rf"""
    (?P<minus>(?<![%)\]-])(?<![^\W_{UNSPACED}])-)? (?P<currency>{_CURRENCY}[ ]?)?
    (?P<minus_after>(?<=[$¢-¥₠-₿])-)?
    (?: (?:(?P<whole>\d{{1,9}})[ ]{{1,2}})?(?P<above>\d{{1,18}})/(?P<below>\d{{1,18}})(?![.,/]?\d)
      | (?P<digits>[1-9]\d{{0,2}}(?:[ ]\d{{3}}(?!\d))++(?:[.,]\d++)?
          | \d++(?:(?:[.,]|'(?=\d{{3}}))\d++)*+ | (?<![\w.])\.\d++)
        (?: (?:[eE]|[ ]?[*x·][ ]?10\^)(?P<exponent>[-+]?\d{{1,3}})(?![.]?\d)
          | \^(?P<power>[-+]?\d{{1,2}})(?![.^]?\d) )? )
    (?:[ ]?(?P<scale>(?i:{"|".join(_SCALES)}))(?![a-z]))?
    (?:[ ]?(?P<currency_after>{_CURRENCY})(?![ ]?\d))?
    """
_ANY = rf"(?x){NOT_A_NUMBER} | (?P<number>{NUMBER}) | {LETTER}(?:{LETTER}|\d)*+"
_UNIT = re.compile(r"[ -]?(%|per ?cent\b|°?[^\W\d_]{1,20}+)", re.IGNORECASE)
_MAY_NEGATE = re.compile(
    r"(?:\b(?:minus|negative|moins|menos|meno)[ -]|[负負]|零下|マイナス|минус |[=(] ?- |\s—)$",
    re.IGNORECASE,
)
_POINT_STYLE = re.compile(r"(?:\d*|(?!0)\d{1,3}(?:(?:[,' ]\d{3})+|(?:,\d\d)+,\d{3}))(?:\.\d+)?")
_COMMA_STYLE = re.compile(r"(?:\d+|(?!0)\d{1,3}(?:[.' ]\d{3})+)(?:,\d+)?")
_PAIR = re.compile(r"[1-9]\d*+,\d++")
_ENGLISH = re.compile(r"\b(?:the|is|it|of|and|are|to|that|with|for|you|there|answer)\b", re.I)
_FOREIGN = re.compile(
    r"(?![πμΩ])[^\W\d_a-z]|\b(?:der|das|ist|sind|und|es|kostet|le|la|les|est|sont|il|el|los|las|hay"
    r"|de|en|het|een|zijn|sono|di|che|sao|um|uma|jest|det|och|ada|adalah|bir)\b",
    re.IGNORECASE,
)

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = dict(zip(_SMALL.split(), range(20), strict=True))
_SPELLED |= zip(_TENS.split(), range(20, 100, 10), strict=True)
NUMBER_WORDS = frozenset((*_SPELLED, *_MAGNITUDES, "hundred"))
_WORD = rf"(?:{'|'.join(sorted(NUMBER_WORDS))})\b"
_PHRASE = (
    rf"(?ai)\b(?P<number>(?:{'|'.join(_SPELLED)}|a(?= (?:hundred|thousand|million|billion)))\b"
    rf"(?:(?:[ -]|(?:(?<=hundred)|(?<=thousand)|(?<=illion))(?:,| and) ){_WORD}){{0,30}}+)"
)


class Amount(NamedTuple):
    """A number in a text. `start` and `end` are places in that text's `plain_notation`."""

    text: str
    value: Fraction | None
    """What it is, if code can be sure."""
    readings: tuple[Fraction, ...]
    """All that it may be, the likeliest first. With none, it may be anything."""
    currency: str = ""
    unit: str = ""
    """The word or percent sign that follows it."""
    start: int = 0
    end: int = 0

    def may_equal(self, other: "Amount") -> bool:
        return self.text == other.text or any(one in other.readings for one in self.readings)


def amounts_in(text: str) -> list[Amount]:
    """The numbers written in figures, leaving out dates, times, versions and codes."""
    text = plain_notation(text)
    foreign = is_foreign(text)
    matches = (match for match in re.finditer(_ANY, text) if match["number"])
    return [read_amount(match, foreign=foreign) for match in matches]


def spelled_amounts_in(text: str) -> list[Amount]:
    """The whole numbers written in English words."""
    text = plain_notation(text)
    amounts = []
    for match in re.finditer(_PHRASE, text):
        words = re.findall(r"[a-z]+", match[0].lower())
        readings = _from_words([word for word in words if word != "and"])
        # "One" is a pronoun too.
        is_sure = words != ["one"] or len(text.split()) == 1
        amounts.append(_amount(match, readings, is_sure=is_sure))
    return amounts


def figure(text: str) -> float:
    """The likeliest value of a text that is one number and nothing else; otherwise NaN."""
    match = re.fullmatch(f"(?x)(?P<number>{NUMBER})", plain_notation(text).strip())
    if not match or (match["digits"] and not _styled(match["digits"])):
        return math.nan
    readings = read_amount(match, foreign=False).readings
    return float(readings[0]) if readings and abs(readings[0]) < 10**300 else math.nan


def is_foreign(text: str) -> bool:
    """Whether a text shows signs of another language, where `1.250` may be over a thousand."""
    signs = len(_FOREIGN.findall(text, 0, 2000))
    return signs > 0 and 2 * signs >= len(_ENGLISH.findall(text, 0, 2000))


def read_amount(match: re.Match[str], *, foreign: bool) -> Amount:
    """The amount in a match whose group `number` is a `NUMBER`."""
    if match["above"]:
        readings, is_sure = _from_fraction(match["whole"], match["above"], match["below"])
    else:
        has_two_styles = foreign or match["currency_after"] == "€"
        readings, is_sure = _from_digits(match["digits"], has_two_styles=has_two_styles)
    if match["exponent"]:
        readings = [number * Fraction(10) ** int(match["exponent"]) for number in readings]
    elif match["power"]:
        readings = [number ** int(match["power"]) for number in readings if number]
    if match["scale"]:
        # A question may have asked for the figure in millions.
        scale = 10 ** _SCALES.get(match["scale"].lower(), 0)
        readings = [*(number * scale for number in readings), *readings]
    if match["minus"] or match["minus_after"]:
        readings = [-number for number in readings]
    currency = (match["currency"] or match["currency_after"] or "").strip().removeprefix("US")
    return _amount(match, readings, is_sure=is_sure, currency=currency)


def _amount(
    match: re.Match[str], readings: list[Fraction], *, is_sure: bool, currency: str = ""
) -> Amount:
    text, (start, end) = match.string, match.span("number")
    following = _UNIT.match(text, end)
    unit = re.sub("(?i)^per ?cent$", "%", following[1]) if following else ""
    if following and (exponent := _MAYBE_SCALES.get(unit.lower())):
        readings = [*readings, *(number * 10**exponent for number in readings)]
        is_sure &= unit in ("m", "mm", "t") and not currency
    if _MAY_NEGATE.search(text, max(0, start - 10), start):
        readings, is_sure = [*(-number for number in readings), *readings], False
    value = readings[0] if is_sure and readings else None
    return Amount(match["number"], value, tuple(readings), currency, unit, start, end)


def _from_digits(digits: str, *, has_two_styles: bool) -> tuple[list[Fraction], bool]:
    readings = _styled(digits)
    if len(readings) == 2:
        return readings, not has_two_styles
    if not readings or " " in digits or _PAIR.fullmatch(digits):
        # "3,5" and "2 100" may each be two numbers.
        parts = [number for part in re.split("[, ]", digits) for number in _styled(part)]
        return [*readings, *parts], bool(readings) and has_two_styles
    return readings, True


def _styled(digits: str) -> list[Fraction]:
    """The value with a decimal point, then with a decimal comma, where each style fits."""
    if len(digits) > _MOST_DIGITS:
        return []
    if digits.isdecimal():
        return [Fraction(int(digits))]
    readings = []
    if _POINT_STYLE.fullmatch(digits):
        readings.append(Fraction(re.sub("[,' ]", "", digits)))
    if _COMMA_STYLE.fullmatch(digits):
        readings.append(Fraction(re.sub("[.' ]", "", digits).replace(",", ".")))
    return list(dict.fromkeys(readings))


def _from_fraction(whole: str | None, above: str, below: str) -> tuple[list[Fraction], bool]:
    """A fraction, which may also be a date or a score such as 7/10."""
    parts = [Fraction(int(part)) for part in (whole, above, below) if part]
    if not int(below):
        return parts, False
    fraction = Fraction(int(above), int(below))
    return [int(whole or 0) + fraction, *parts, fraction], not whole or fraction < 1


def _from_words(words: list[str]) -> list[Fraction]:
    """Nothing for words that make no one number, such as "nineteen eighty"."""
    total, group, room = 0, 0, 100
    for word in words:
        if word == "hundred":
            group, room = group * 100, 100
        elif word in _MAGNITUDES:
            total, group, room = total + group * 10 ** _MAGNITUDES[word], 0, 100
        elif (number := _SPELLED.get(word, 1)) < room:
            group, room = group + number, 10 if number >= 20 else 0
        else:
            return []
    return [Fraction(total + group)]
