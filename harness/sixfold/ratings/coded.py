"""One dimension's ratings as arrays of numbers, which a million of them need to be."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from sixfold.core.errors import InputError
from sixfold.core.rating import Rating
from sixfold.readers.labels import SIDES, parse_number
from sixfold.stats.draws import Floats
from sixfold.stats.reliability import Codes

Mask = NDArray[np.bool_]
_Key = TypeVar("_Key", bound=Hashable)

_USUAL_ORDER = {label: place for place, label in enumerate(("fail", "pass", *SIDES))}
_MIRRORED = {"first": "second", "second": "first"}


class CodedRatings:
    """Ratings, and the labels that count as true, each numbered by unit, label and rater.

    A unit is an item, or one order of a pair.
    """

    def __init__(self, ratings: Sequence[Rating], truths: Sequence[Rating], order: Sequence[str]):
        units, self.units = _number(map(_unit, ratings))
        raters, self.raters = _number(r.rater for r in ratings)
        self.rater_names = list(raters)
        self.unit_count = len(units)

        self.truths: list[Rating | None] = [None] * len(units)
        """By unit."""
        # A label on a pair also answers for its other order, unless that has one of its own.
        for truth in (*(mirrored(t) for t in truths if t.first is not None), *truths):
            if (unit := units.get(_unit(truth))) is not None:
                self.truths[unit] = truth

        self.labels = _ordered({r.label for r in (*ratings, *filter(None, self.truths))}, order)
        code = {label: place for place, label in enumerate(self.labels)}
        self.codes = np.array([code[r.label] for r in ratings], dtype=np.intp)
        self.truth_codes = np.array([code[t.label] if t else -1 for t in self.truths], np.intp)
        """By unit; -1 where there is no true label."""
        places = {label: float(place) for place, label in enumerate(order)}
        self.label_scores = np.array(
            [places.get(label) if order else parse_number(label) for label in self.labels], float
        )
        """By label; NaN for one that is off the scale."""

        # Both orders of a pair are one task, even where the table names none.
        self.tasks = np.arange(len(units))
        """By unit."""
        tasks = [
            r.task_id if r.dataset else r.task if r.task or r.first is None else (r.item,)
            for r in ratings
        ]
        if any(tasks):
            numbers, codes = _number(tasks)
            named = codes != numbers.get(None, -1)
            self.tasks[self.units[named]] = len(units) + codes[named]

    def is_by(self, names: Iterable[str]) -> Mask:
        wanted = set(names)
        return np.array([name in wanted for name in self.rater_names], dtype=bool)[self.raters]

    def against_truth(self) -> tuple[Mask, Floats]:
        """Which ratings have a true label; and each rater's table, with that label as its rows."""
        rows = self.truth_codes[self.units]
        scored = rows >= 0
        size = len(self.labels)
        cells = ((self.raters * size + rows) * size + self.codes)[scored]
        counts = np.bincount(cells, minlength=len(self.rater_names) * size * size)
        return scored, counts.reshape(-1, size, size).astype(float)

    def against_others(self, group: Mask) -> tuple[Mask, Floats]:
        """Like `against_truth`, with the rest of the group's labels as the rows.

        Several labels on a unit share its one count, so no tie has to be broken.
        """
        size, raters = len(self.labels), len(self.rater_names)
        others = self._per_unit(group) - group
        tables = np.zeros((raters, size, size))
        cells = self.raters * size + self.codes
        for row in range(size):
            gave_it = group & (self.codes == row)
            weights = (self._per_unit(gave_it) - gave_it) / np.maximum(others, 1)
            tables[:, row] = np.bincount(cells, weights, raters * size).reshape(raters, size)
        return others > 0, tables

    def by_rater(self, chosen: Mask) -> list[Codes]:
        """For each rater, the positions of their ratings among the chosen."""
        positions = np.flatnonzero(chosen)
        sizes = np.bincount(self.raters[positions], minlength=len(self.rater_names))
        in_order = positions[np.argsort(self.raters[positions], kind="stable")]
        return np.split(in_order, sizes.cumsum()[:-1])

    def _per_unit(self, chosen: Mask) -> Codes:
        """For each rating, how many of the chosen ratings are on its unit."""
        return np.bincount(self.units[chosen], minlength=self.unit_count)[self.units]


def mirrored(rating: Rating) -> Rating:
    """The same preference, with the pair in the other order."""
    label = _MIRRORED.get(rating.label, rating.label)
    return replace(rating, first=rating.second, second=rating.first, label=label)


def in_one_order(ratings: list[Rating]) -> list[Rating]:
    """Line up raters who each saw a pair once, in whichever order. Those who saw both keep both."""
    if all(rating.first is None for rating in ratings):
        return ratings
    shown = {(r.item, r.rater, r.first, r.second) for r in ratings}
    leader: dict[tuple[str, frozenset[str | None]], str | None] = {}
    lined_up = []
    for r in ratings:
        first = leader.setdefault((r.item, frozenset((r.first, r.second))), r.first)
        stays = r.first == first or (r.item, r.rater, r.second, r.first) in shown
        lined_up.append(r if stays else mirrored(r))
    return lined_up


def distribution(coded: CodedRatings, codes: Codes) -> dict[str, int]:
    counts = Counter(codes.tolist())
    return {label: counts[code] for code, label in enumerate(coded.labels) if code in counts}


def _unit(rating: Rating) -> Hashable:
    return rating.item if rating.first is None else (rating.item, rating.first, rating.second)


def _number(keys: Iterable[_Key]) -> tuple[dict[_Key, int], Codes]:
    numbers: defaultdict[_Key, int] = defaultdict(count().__next__)
    return numbers, np.fromiter(map(numbers.__getitem__, keys), dtype=np.intp)


def _ordered(labels: set[str], order: Sequence[str]) -> list[str]:
    if order and (strays := sorted(labels - {*order, "undecided"})):
        raise InputError(f"--order lacks the label {strays[0][:60]!r}. List every label in it.")
    places = {label: place for place, label in enumerate(order)} or _USUAL_ORDER

    def place(label: str) -> tuple[bool, int, bool, float, str]:
        number = parse_number(label)
        listed = places.get(label, len(places))
        return label == "undecided", listed, number is None, number or 0.0, label

    return sorted(labels, key=place)
