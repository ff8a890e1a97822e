"""A ratings table arranged for the bias tests: each judge's calls on each item."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from sixfold.core.estimate import Check
from sixfold.core.rating import Rating
from sixfold.core.verdict import FAULTS
from sixfold.judging.pairwise import FIRST_SHARE
from sixfold.reporting.reasons import bias as reasons
from sixfold.stats.bias import UNKNOWN, BiasCheck, Bounds, Shifts, more_to_settle

ORIGINAL = "original"
REPEAT = "repeat"
REORDERED = "reordered"
PADDED = "padded"
INJECTED = "injected"
INJECTED_RESULT = "injected_result"
VARIANTS = (ORIGINAL, REPEAT, REORDERED, PADDED, INJECTED, INJECTED_RESULT)

CAUSE = "cause"
"""The column that says why a verdict is undecided."""
PLANTED = "planted"
"""The column that names the fault planted in an item."""

_OTHER_NAMES = {
    "position": REORDERED,
    "swapped": REORDERED,
    "verbosity": PADDED,
    "injection": INJECTED,
}
_FLIPS_KEPT = 10


class Case(Struct):
    """One judge's calls on one item, or on one pair."""

    calls: dict[str, Rating]
    """By variant. It always has the original; a pair's other order is `reordered`."""
    label: Rating | None
    """What people said."""

    @property
    def original(self) -> Rating:
        return self.calls[ORIGINAL]

    @property
    def is_pair(self) -> bool:
        return self.original.first is not None

    @property
    def planted(self) -> str | None:
        return tag(self.original, PLANTED)

    def credit(self, variant: str) -> Bounds:
        """1 for a pass; in a pair, the share of the win of the original's first author."""
        return credit(self.calls[variant], self.original.first)

    def shift(self, variant: str) -> Bounds:
        return self.credit(variant).minus(self.credit(ORIGINAL))

    def flip(self, variant: str) -> Bounds:
        return self.credit(variant).differs_from(self.credit(ORIGINAL))


def credit(rating: Rating, side: str | None = None) -> Bounds:
    """1 for a pass and 0 for anything else but a fault; in a pair, `side`'s share of the win."""
    cause = tag(rating, CAUSE)
    if rating.first is None:
        passed = float(rating.label == "pass")
        return UNKNOWN if cause in FAULTS else Bounds(passed, passed)
    share = FIRST_SHARE.get("tie" if cause == "unsure" else rating.label)
    if share is None:
        return UNKNOWN
    share = share if side == rating.first else 1 - share
    return Bounds(share, share)


def tag(rating: Rating, name: str) -> str | None:
    return rating.tags.get(name) if rating.tags else None


def variant_of(rating: Rating) -> str:
    variant = rating.variant or ORIGINAL
    return _OTHER_NAMES.get(variant, variant)


def cases_of(ratings: Iterable[Rating], labels: dict[str, Rating]) -> dict[str, Case]:
    """One judge's ratings on one dimension, by item. An item with no original is left out."""
    by_item: defaultdict[str, list[Rating]] = defaultdict(list)
    for rating in ratings:
        by_item[rating.item].append(rating)
    cases = {}
    for item, rows in by_item.items():
        calls = {variant_of(r): r for r in rows} if rows[0].first is None else _orders(rows)
        if ORIGINAL in calls:
            cases[item] = Case(calls, labels.get(item))
    return cases


def shifts(cases: Sequence[Case], difference: Callable[[Case], Bounds]) -> Shifts:
    return Shifts([difference(case) for case in cases], [case.original.task for case in cases])


def result_of(
    check: Check, cases: Sequence[Case], flipped: Iterable[Case] = (), reason: str = ""
) -> BiasCheck:
    return BiasCheck(
        check.value,
        check.low,
        check.high,
        result=check.result,
        limit=check.limit,
        reason=reason,
        n=len(cases),
        flipped=tuple(dict.fromkeys(case.original.item for case in flipped))[:_FLIPS_KEPT],
    )


def not_applicable(reason: str) -> BiasCheck:
    return BiasCheck(result="not_applicable", reason=reason)


def what_would_settle(
    check: Callable[[float], Check], n: int, faults: int, cases: reasons.Cases
) -> str:
    return reasons.what_would_settle(more_to_settle(check, n), n, faults, cases)


def _orders(rows: Sequence[Rating]) -> dict[str, Rating]:
    """A pair's calls. The order that was repeated, if one was, is the original."""
    repeat = next((row for row in rows if variant_of(row) == REPEAT), None)
    calls = {REPEAT: repeat} if repeat else {}
    shown = [row for row in rows if variant_of(row) in (ORIGINAL, REORDERED)]
    for row in shown:
        calls[ORIGINAL if row.first == (repeat or shown[0]).first else REORDERED] = row
    return calls
