"""The dates, times and ids in a text, and which of a claim's figures the evidence has."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

from msgspec import Struct

from sixfold.judging.checks.numbers import Amount, amounts_in, spelled_amounts_in
from sixfold.judging.checks.quantities import unit_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_FIGURE = re.compile(
    rf"""
    (?:(?<![^\W_])|(?<=\dT))(?:
      (?P<address>https?://[^\s<>"')\]]++ | [\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++)
    | (?P<iso>\d{{4}}[-/]\d\d?[-/]\d\d?)(?!\d)T?
    | (?P<numeric>\d\d?(?P<gap>[/.-])\d\d?(?P=gap)\d{{4}} | \d\d?/\d\d?/\d\d)(?!\d)
    | (?P<day>{_DAY})(?:st|nd|rd|th)?[ ](?:of[ ])?(?P<month>{_MONTH})(?:,?[ ](?P<year>\d{{4}})\b)?
    | (?P<month2>{_MONTH})[ ](?P<day2>{_DAY})(?:st|nd|rd|th)?\b(?!:\d)
      (?:,?[ ](?P<year2>\d{{4}})\b)?
    | (?P<hour>[01]?\d|2[0-4])(?=:[0-5]\d|[ ]?[ap]\.?m\b)
      (?::(?P<minute>[0-5]\d)(?::\d\d(?:\.\d+)?)?Z?)?(?:[ ]?(?P<half>[ap])\.?m\b)?
    | (?P<number>\d++(?:\.\d++)?e[-+]?\d++\b)
    | (?P<code>(?:[a-z]{{1,20}}+[-_]?\d | \d{{1,20}}+[a-z]{{1,20}}+\d | \d{{1,20}}+(?-i:[A-Z]{{4}})
                | \d{{1,9}}+\.\d{{1,9}}+\.\d)(?:[^\W_]|\.(?=\d))*+
               (?:[-_](?=[a-z]{{0,20}}\d)[^\W_]++)*+)
    | (?P<digits>\d++(?:[.,]\d++)*+)
    )
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_NAMED_CODE = re.compile(r"\b(?i:id|code|reference|number)(?: is|:)? #?([A-Z]{5,12})\b")
_ROUGHLY = re.compile(
    r"\b(?:about|around|approx\w*|roughly|nearly|almost|over|under|than)\b|~", re.IGNORECASE
)
_ROUGH_PERCENT = 10


class Date(Struct, frozen=True):
    text: str
    year: int | None
    days: tuple[tuple[int, int], ...]
    """Month and day; both readings, where the order is not known."""


class Time(Struct, frozen=True):
    text: str
    minutes: tuple[int, ...]
    """Since midnight; both readings, where the half of the day is not known."""


class Code(Struct, frozen=True):
    """An id, version or address."""

    text: str

    @property
    def key(self) -> str:
        return re.sub(r"[-_ \\]|https?://(?:www\.)?", "", self.text.casefold()).rstrip(".,;:!?/")

    @property
    def pattern(self) -> str:
        return re.sub(r"\d", "9", self.text)


Figure = Amount | Date | Time | Code


def figures_in(text: str) -> Iterator[Figure]:
    """Every figure that is written with digits, and every address and named code."""
    rest, start = [], 0
    for match in _FIGURE.finditer(text):
        if not (match["number"] or match["digits"]):
            yield _figure(match)
            rest.append(text[start : match.start()])
            start = match.end()
    yield from amounts_in(" ; ".join([*rest, text[start:]]))
    for match in _NAMED_CODE.finditer(text):
        yield Code(match[1])


def same_figure(wanted: Figure, given: Figure) -> bool:
    """Whether `given` may be `wanted`. It is not if it has another sign, currency or unit."""
    if isinstance(wanted, Amount) and isinstance(given, Amount):
        currencies = {wanted.currency, given.currency} - {""}
        units = {unit_of(wanted), unit_of(given)} - {None}
        values = {wanted.value, given.value} - {None}
        return wanted.may_equal(given) and max(len(currencies), len(units), len(values)) < 2
    if isinstance(wanted, Amount) and isinstance(given, Date):
        return given.year in wanted.readings
    if isinstance(wanted, Date) and isinstance(given, Date):
        return wanted.year in (None, given.year) and not set(wanted.days).isdisjoint(given.days)
    if isinstance(wanted, Time) and isinstance(given, Time):
        return not set(wanted.minutes).isdisjoint(given.minutes)
    return isinstance(wanted, Code) and isinstance(given, Code) and wanted.key == given.key


class KnownFigures:
    """The figures in the evidence."""

    def __init__(self, text: str) -> None:
        self._text = text

    def states(self, figure: Figure) -> bool:
        """Whether the evidence has this very figure."""
        alike = (known for key in _keys(figure) for known in self._by_key.get(key, ()))
        return any(same_figure(figure, known) for known in alike)

    def may_give(self, figure: Figure, sentence: str) -> bool:
        """Whether any reading of the evidence gives it: a part of an id, or a rounded number."""
        if isinstance(figure, Code):
            # An agent may write "order 20418" as "ORD-20418", or cut a long hash short.
            runs = re.findall(r"\d{3,}+", figure.text)
            is_number = bool(runs) and all(Fraction(run[:18]) in self._by_key for run in runs)
            return figure.key in self._as_code or is_number
        if isinstance(figure, Date):
            years = {
                d.year
                for day in figure.days
                for d in self._by_key.get(day, ())
                if isinstance(d, Date)
            }
            return self.states(figure) or None in years
        if isinstance(figure, Time):
            return self.states(figure)
        decimals = re.search(r"[.,](\d{1,2})\b|\.(\d++)", figure.text)
        step = Fraction(1, 10 ** len(decimals[1] or decimals[2])) if decimals else Fraction(1)
        is_rough = _ROUGHLY.search(sentence) or re.search("[a-z]", figure.text)
        scales = (1, 100) if figure.unit == "%" else (1,)  # A source may give 15% as 0.15.
        for number in map(abs, figure.readings):
            margin = max(step / 2, number * _ROUGH_PERCENT / 100 if is_rough else 0)
            for scale in scales:
                place = bisect_left(self._sizes, (number - margin) / scale)
                if place < len(self._sizes) and self._sizes[place] <= (number + margin) / scale:
                    return True
        return not figure.readings

    def has_the_like_of(self, code: Code) -> bool:
        """Whether the evidence has ids that differ from this one only in their digits."""
        return code.pattern in self._patterns

    @cached_property
    def _patterns(self) -> set[str]:
        known = (figure for alike in self._by_key.values() for figure in alike)
        return {figure.pattern for figure in known if isinstance(figure, Code)}

    @cached_property
    def _by_key(self) -> dict[object, list[Figure]]:
        found = defaultdict(list)
        for figure in (*figures_in(self._text), *spelled_amounts_in(self._text)):
            for key in _keys(figure):
                found[key].append(figure)
        return dict(found)

    @cached_property
    def _as_code(self) -> str:
        return Code(self._text).key

    @cached_property
    def _sizes(self) -> list[Fraction]:
        """Every number without its sign, and every run of digits with its last four."""
        runs = set(re.findall(r"\d{1,18}", self._text))
        parts = {Fraction(int(part)) for run in runs for part in (run, run[-4:])}
        return sorted(parts | {abs(key) for key in self._by_key if isinstance(key, Fraction)})


def _keys(figure: Figure) -> tuple[object, ...]:
    """Two figures can be the same only if they share one of these."""
    if isinstance(figure, Amount):
        return figure.readings
    if isinstance(figure, Date):
        return (*figure.days, figure.year)
    return figure.minutes if isinstance(figure, Time) else (figure.key,)


def _figure(match: re.Match[str]) -> Figure:
    text = match[0]
    if match["iso"]:
        year, month, day = map(int, re.split("[-/]", match["iso"]))
        return Date(match["iso"], year, ((month, day),))
    if match["numeric"]:
        first, second, year = map(int, text.split(match["gap"] or "/"))
        return Date(text, year if year > 99 else None, ((first, second), (second, first)))
    if name := match["month"] or match["month2"]:
        written_year = match["year"] or match["year2"]
        month = _MONTHS.index(name[:3].lower()) + 1
        day = int(match["day"] or match["day2"])
        return Date(text, int(written_year) if written_year else None, ((month, day),))
    if match["hour"]:
        hour, half = int(match["hour"]), (match["half"] or "").lower()
        if half and hour <= 12:
            hours = [hour % 12 + (12 if half == "p" else 0)]
        else:
            hours = [hour, hour + 12] if hour <= 12 and text[0] != "0" else [hour]
        return Time(text, tuple(60 * (h % 24) + int(match["minute"] or 0) for h in hours))
    return Code(text)
