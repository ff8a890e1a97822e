"""Who may judge whom: the same raters on both sides, from outside both sides' families."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple, Self, get_args

from sixfold.comparison.result import Method, View
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import JudgeInfo

Families = Callable[[str], frozenset[str]]
"""Gives a model's or author's lineages; none when they are unknown."""
VoterKind = Literal["human", "program", "model", "checks"]
"""In order of preference. A model's verdict already holds the exact checks."""

_MOST_AUTHORS = 100
_NEARLY_ALL = 0.95
_WELL_KNOWN_FAMILIES = ("anthropic", "openai", "google", "mistral", "deepseek", "xai", "alibaba")


@dataclass(frozen=True, eq=False)
class Voter:
    """A judge, a program or the people, on one dimension."""

    name: str
    dimension: str
    kind: VoterKind
    info: JudgeInfo | None = None
    """`None` for people and programs, whose labels are taken as true."""

    @classmethod
    def of(cls, judge: JudgeInfo) -> Self:
        return cls(judge.name, judge.dimension, "model" if judge.model else "checks", judge)

    @property
    def families(self) -> frozenset[str]:
        return frozenset(self.info.families if self.info else ())


Panels = dict[str, tuple[Voter, ...]]
"""By dimension."""


class Origin(NamedTuple):
    """What an attempt's record says of who made it."""

    author: str | None
    models: tuple[str, ...] = ()


class Lineage(NamedTuple):
    """What one side ran on."""

    models: frozenset[str]
    """Empty unless every attempt names its model or author."""
    families: frozenset[str]
    """Empty unless every attempt's is known."""

    @classmethod
    def of(cls, side: str, origins: Iterable[Origin], families: Families) -> Self:
        models, found = set(), set[str]()
        is_known = True
        for author, named in origins:
            models.add(named[0] if named else author or "")
            main = families(author or "") | families(named[0] if named else "") or families(side)
            is_known &= bool(main)
            found |= main.union(*map(families, named))
        return cls(frozenset(() if "" in models else models), frozenset(found if is_known else ()))


class EligibleJudges:
    """The raters on offer for some authors.

    Args:
        lineages: By author.
        rated: For each rater, the share of each author's rated attempts that it rated.
    """

    def __init__(
        self, lineages: Mapping[str, Lineage], rated: Mapping[Voter, Mapping[str, float]]
    ) -> None:
        self.lineages = lineages
        self.authors = list(lineages)
        self._rated = rated
        self._raters: defaultdict[str, list[Voter]] = defaultdict(list)
        for rater in rated:
            self._raters[rater.dimension].append(rater)
        self._for_all = self._fair(self.authors)

    @property
    def method(self) -> Method:
        """The best that can be done without labels."""
        if self._for_all:
            return "one_model" if self._needs_one_model() else "panel"
        pairs = list(combinations(self.authors, 2))
        return "pairs" if pairs and all(self._fair(pair) for pair in pairs) else "none"

    def for_pair(self, a: str, b: str) -> Panels:
        """The raters of a difference; nothing if some dimension has no fair one."""
        # A third author's lack of a dimension takes nothing from these two.
        return self._fair((a, b)) | self._for_all

    def for_rates(self, authors: Sequence[str]) -> Panels:
        """The fair panel if there is one; otherwise whoever rated all these authors.

        Leaving out each author's own family instead would measure them with different rulers.
        """
        return self._for_all or self._choose(authors, lambda rater: True)

    def alone(self) -> dict[str, Panels]:
        """Each rater, and each family of several, judging all the authors by itself."""
        usual = self.for_rates(self.authors)
        return {
            title: usual
            | {
                dimension: own
                for dimension in self.dimensions(self.authors)
                if (own := _named(self._common(dimension, self.authors), names))
            }
            for title, names in self._groups.items()
        }

    def views(self, rates: Mapping[str, Mapping[str, Estimate]]) -> list[View]:
        """The authors' rates under each of the groups in `alone`, set out to be shown."""
        views = []
        for title, own in rates.items():
            judges = (rater for rater in self._rated if rater.name in self._groups[title])
            families = frozenset[str]().union(*(rater.families for rater in judges))
            related = [a for a, lineage in self.lineages.items() if lineage.families & families]
            ordered = dict(sorted(own.items(), key=lambda both: -(both[1].value or 0)))
            views.append(View(name=title, own_family=related, rates=ordered))
        return views

    def judges(self, also: Iterable[Panels] = ()) -> list[JudgeInfo]:
        """Every judge behind a pair, a view, or one of the panels in `also`."""
        pairs = (self.for_pair(*pair) for pair in combinations(self.authors, 2))
        return [r.info for r in members(*also, *pairs, *self.alone().values()) if r.info]

    def dimensions(self, authors: Sequence[str]) -> list[str]:
        """Those on which each of these authors was rated, by anyone."""
        return [
            dimension
            for dimension, raters in self._raters.items()
            if all(any(self._rated[r].get(author) for r in raters) for author in authors)
        ]

    def advice(self) -> str:
        """Why some pair has no fair judge, and what to add."""
        blocked = [pair for pair in combinations(self.authors, 2) if not self.for_pair(*pair)]
        authors = list(dict.fromkeys(author for pair in blocked for author in pair))
        if not blocked or not self.dimensions(blocked[0]):
            return "No dimension was judged for both sides. Grade them on the same dimensions."
        if unshared := [d for d in self.dimensions(blocked[0]) if not self._common(d, blocked[0])]:
            return (
                f"No one judge rated both {' and '.join(blocked[0])} on {', '.join(unshared)}, and "
                "judges differ in strictness. Have the same judge, with the same rubric, rate all."
            )
        if unknown := [author for author in authors if not self.lineages[author].families]:
            entries = ", ".join(f"{author}: FAMILY" for author in unknown)
            return (
                f"The model family of {', '.join(unknown)} is unknown, so no judge is known to be "
                f"outside it. Add `families: {{{entries}}}` to sixfold.yaml. If all ran "
                "on one model, record it as each transcript's `model`."
            )
        taken = set[str]().union(*(lineage.families for lineage in self.lineages.values()))
        free = [family for family in _WELL_KNOWN_FAMILIES if family not in taken][:3]
        such = f" (such as {' or '.join(free)})" if free else ""
        unplaced = names_of(r for r in self._rated if r.kind == "model" and not r.families)
        doubt = (
            f"The family of the rater {', '.join(unplaced)} is unknown: name it under `families` "
            "in sixfold.yaml or, for a person or a program, give --source. "
        )
        return (
            f"No judge is known to be outside the families of both {' and '.join(blocked[0])}. "
            f"{doubt if unplaced else ''}Add a judge from outside {', '.join(sorted(taken))}{such} "
            "with --model ID, or give --labels with 30 or more random human labels for each side."
        )

    @cached_property
    def _groups(self) -> dict[str, set[str]]:
        groups: dict[str, set[str]] = {}
        families: defaultdict[str, set[str]] = defaultdict(set)
        for dimension in self._raters:
            for rater in self._common(dimension, self.authors):
                if rater.kind != "checks":
                    groups[rater.name] = {rater.name}
                for family in sorted(rater.families):
                    families[f"all {family} judges"].add(rater.name)
        if len(groups) < 2:
            return {}
        return groups | {title: names for title, names in families.items() if len(names) > 1}

    def _fair(self, authors: Sequence[str]) -> Panels:
        models = {self.lineages[author].models for author in authors}
        if len(authors) == 1 or (len(models) == 1 and len(models.pop()) == 1):
            return self._choose(authors, lambda rater: True)
        return self._choose(authors, lambda rater: self._is_outside(rater, authors))

    def _needs_one_model(self) -> bool:
        return not all(self._is_outside(r, self.authors) for r in members(self._for_all))

    def _is_outside(self, rater: Voter, authors: Sequence[str]) -> bool:
        if rater.kind != "model":
            return True
        # Unknown never counts as different.
        theirs = [self.lineages[author].families for author in authors]
        return bool(rater.families) and all(
            own and own.isdisjoint(rater.families) for own in theirs
        )

    def _choose(self, authors: Sequence[str], is_allowed: Callable[[Voter], bool]) -> Panels:
        panels = {}
        for dimension in self.dimensions(authors):
            allowed = list(filter(is_allowed, self._common(dimension, authors)))
            if not allowed:
                return {}
            best = min((rater.kind for rater in allowed), key=get_args(VoterKind).index)
            panels[dimension] = tuple(rater for rater in allowed if rater.kind == best)
        return panels

    def _common(self, dimension: str, authors: Sequence[str]) -> list[Voter]:
        """Labels on a mere sample are for correcting a judge, and do not replace it."""
        return [
            rater
            for rater in self._raters[dimension]
            if (least := min(self._rated[rater].get(author, 0) for author in authors))
            and (rater.info or least >= _NEARLY_ALL)
        ]


def require_few(sides: int, by: str) -> None:
    """The work grows with the square of their number, and so many is usually the wrong column."""
    if sides > _MOST_AUTHORS:
        raise InputError(
            f"There are {sides:,} values of `{by}`, and at most {_MOST_AUTHORS} can be compared. "
            "Keep fewer, or choose another tag with --by."
        )


def members(*panels: Panels) -> list[Voter]:
    """Every rater on these panels, once."""
    return list({rater: None for each in panels for panel in each.values() for rater in panel})


def names_of(raters: Iterable[Voter]) -> list[str]:
    return list({rater.name: None for rater in raters})


def _named(raters: Iterable[Voter], names: set[str]) -> tuple[Voter, ...]:
    return tuple(rater for rater in raters if rater.name in names)
