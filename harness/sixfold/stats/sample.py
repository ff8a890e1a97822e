"""A judge's verdicts counted against pass/fail labels, with how those labels were sampled."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Self

from msgspec import Struct

from sixfold.core.errors import InputError
from sixfold.stats.proportions import design_effect

_ROUNDING = 0.005
"""How far from 1 the strata's shares may add up, having been rounded."""


class Pair(Struct, frozen=True, gc=False):
    """One labelled item and the judge's verdict on it."""

    label_passes: bool
    judge_passes: bool | None
    """`None` when the judge was undecided."""
    task: Hashable | None = None
    stratum: str | None = None
    share: float | None = None
    """The stratum's share of the population."""
    pool: int | None = None
    """How many tasks that share was counted on. `None` when it is exact."""


class Confusion(Struct, frozen=True, omit_defaults=True):
    """Labels against verdicts. An undecided verdict is counted as the wrong one."""

    both_fail: int | float
    missed: int | float
    """Labelled fail, and not failed by the judge."""
    false_alarms: int | float
    """Labelled pass, and not passed by the judge."""
    both_pass: int | float
    undecided_fails: int | float = 0
    """How many of `missed` were undecided."""
    undecided_passes: int | float = 0
    """How many of `false_alarms` were undecided."""

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> Self:
        count = Counter((pair.label_passes, pair.judge_passes) for pair in pairs)
        return cls(
            count[False, False],
            count[False, True] + count[False, None],
            count[True, False] + count[True, None],
            count[True, True],
            count[False, None],
            count[True, None],
        )

    @property
    def cells(self) -> tuple[float, float, float, float]:
        return self.both_fail, self.missed, self.false_alarms, self.both_pass

    @property
    def production_cells(self) -> tuple[float, float, float, float]:
        """The cells with undecided taken as a fail, as it is in a run's pass rate."""
        moved = self.undecided_fails
        return self.both_fail + moved, self.missed - moved, self.false_alarms, self.both_pass

    @property
    def fails(self) -> float:
        """Items labelled fail."""
        return self.both_fail + self.missed

    @property
    def passes(self) -> float:
        """Items labelled pass."""
        return self.false_alarms + self.both_pass

    @property
    def n(self) -> float:
        return self.fails + self.passes


class Clustering(Struct, frozen=True):
    """The design effect of repeated tasks: among all labels, and within each class."""

    overall: float = 1.0
    fails: float = 1.0
    passes: float = 1.0

    @property
    def larger(self) -> float:
        """The one that applies to a whole table."""
        return max(self.fails, self.passes)


class Stratum(Struct, frozen=True):
    """A part of the population that was sampled at a rate of its own."""

    table: Confusion
    share: float
    possible: tuple[bool, bool, bool, bool] = (True, True, True, True)
    """Which cells can occur: among the judge's passes, for one, only two can."""


class Sample(Struct, frozen=True, omit_defaults=True):
    """All that the calibration gate needs to know of the labels."""

    table: Confusion
    clustering: Clustering = Clustering()
    strata: tuple[Stratum, ...] = ()
    """Empty unless the labels were enriched by something other than the label itself."""
    pool: int | None = None
    """How many tasks the strata's shares were counted on. `None` when they are exact."""

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        """Count the pairs.

        Raises:
            InputError: The strata's shares are missing or do not describe one population.
        """
        clustering = Clustering(
            design_effect(pair.task for pair in pairs),
            design_effect(pair.task for pair in pairs if not pair.label_passes),
            design_effect(pair.task for pair in pairs if pair.label_passes),
        )
        strata = _strata(pairs)
        pool = min((pair.pool for pair in pairs if pair.pool and strata), default=None)
        return cls(Confusion.of(pairs), clustering, strata, pool)


def _strata(pairs: Sequence[Pair]) -> tuple[Stratum, ...]:
    if all(pair.stratum is None for pair in pairs):
        return ()
    groups: defaultdict[str | None, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.stratum].append(pair)
    shares = {name: _share(name, groups[name]) for name in sorted(groups, key=str)}
    total = sum(shares.values())
    if total > 1 + _ROUNDING:
        raise InputError(
            f"The shares of the strata ({', '.join(map(str, shares))}) add up to {total:.3f}. "
            "Each must be its stratum's share of one population, so at most 1 in all."
        )
    if len(groups) == 1 and total >= 1 - _ROUNDING:
        return ()
    verdicts = {name: {pair.judge_passes for pair in group} for name, group in groups.items()}
    by_verdict = all(seen == {True} or True not in seen for seen in verdicts.values())
    strata = [
        Stratum(
            Confusion.of(groups[name]),
            share,
            _possible(verdicts[name] if by_verdict else {True, False}),
        )
        for name, share in shares.items()
    ]
    if total < 1 - _ROUNDING:
        # Part of the population has no label yet. It could hold anything, and the bounds say so.
        strata.append(Stratum(Confusion(0, 0, 0, 0), 1 - total))
    return tuple(strata)


def _share(stratum: str | None, pairs: Sequence[Pair]) -> float:
    if stratum is None:
        raise InputError(
            f"{len(pairs)} labels have no `stratum`, and the others have one. Give every label "
            "the stratum that it was drawn from, or use the two sets apart."
        )
    shares = {pair.share for pair in pairs}
    share = shares.pop()
    if shares or share is None or not 0 < share <= 1:
        raise InputError(
            f"The stratum {stratum!r} needs one `share`, above 0 and at most 1, on all its labels: "
            "its share of the population that was sampled."
        )
    return share


def _possible(verdicts: set[bool | None]) -> tuple[bool, bool, bool, bool]:
    return False in verdicts, verdicts != {False}, verdicts != {True}, True in verdicts
