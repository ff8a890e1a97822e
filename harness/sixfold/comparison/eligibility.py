"""Who may judge whom: the same voters on both sides, from outside both sides' families."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple, Self

from sixfold.comparison.reasons import (
    NoFairJudge,
    NoOutsideJudge,
    NoSharedDimension,
    NoSharedJudge,
    RefusedJudges,
    UnknownFamily,
)
from sixfold.comparison.result import Method, View
from sixfold.core.errors import InputError
from sixfold.core.estimate import Estimate
from sixfold.core.run import JudgeInfo
from sixfold.providers.family import Families, Lineage
from sixfold.ratings.truth import BEST_FIRST

VoterKind = Literal["human", "program", "model", "checks"]

PREFERRED = (*BEST_FIRST, "checks")
"""The kinds of voter, the best first. A model's verdict already holds the exact checks."""

LEAST_FAMILIES = 3
"""Of judges. Two sides on one family each leave one of so many outside both."""

_MOST_AUTHORS = 100
_NEARLY_ALL = 0.95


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
        return cls(judge.name, judge.dimension, "checks" if judge.is_exact else "model", judge)

    @property
    def is_refused(self) -> bool:
        return self.info is not None and self.info.standing == "refused"

    @cached_property
    def lineage(self) -> Lineage:
        model = self.info.model if self.info else None
        return Lineage.of_judge(model or self.name, self.info.families if self.info else ())


Panels = dict[str, tuple[Voter, ...]]
"""By dimension."""


class Authorship(NamedTuple):
    """What one side ran on."""

    main_models: frozenset[str]
    """Empty unless every attempt names its model or author."""
    lineage: Lineage

    @classmethod
    def of(
        cls, side: str, attempts: Iterable[tuple[str | None, Sequence[str]]], families: Families
    ) -> Self:
        """From each attempt's author and models. Where they tell no family, `side` may."""
        main, lineages = set(), []
        for author, models in attempts:
            main.add(models[0] if models else author or "")
            own = Lineage.of_work(author, models, families)
            lineages.append(own if own.is_known else Lineage.of_work(side, models, families))
        return cls(frozenset(() if "" in main else main), Lineage.joined(lineages))


class EligibleJudges:
    """The voters on offer for some authors.

    Args:
        authorships: By author.
        rated: For each voter, the share of each author's rated attempts that it rated.
    """

    def __init__(
        self, authorships: Mapping[str, Authorship], rated: Mapping[Voter, Mapping[str, float]]
    ) -> None:
        self.lineages = {author: own.lineage for author, own in authorships.items()}
        self.authors = list(authorships)
        self._authorships = authorships
        self._rated = rated
        self._voters: defaultdict[str, list[Voter]] = defaultdict(list)
        for voter in rated:
            self._voters[voter.dimension].append(voter)
        self._for_all = self._fair(self.authors)
        self._juries: dict[tuple[str, str], dict[str, Panels]] = {}

    @property
    def method(self) -> Method:
        """The best that can be done without labels."""
        if self._for_all:
            return "one_model" if self._needs_one_model() else "panel"
        pairs = list(combinations(self.authors, 2))
        if not (pairs and all(self.juries(*pair) for pair in pairs)):
            return "none"
        return "pairs" if all(self._fair(pair) for pair in pairs) else "each_family"

    def juries(self, a: str, b: str) -> dict[str, Panels]:
        """Those under each of which a winner must hold; nothing if none is sure to be fair.

        It is one unnamed jury from outside both sides, or else one for each family of judges.
        """
        if (pair := (a, b)) not in self._juries:
            # A third author's lack of a dimension takes nothing from these two.
            if fair := self._fair(pair) | self._for_all:
                self._juries[pair] = {"": fair}
            else:
                self._juries[pair] = {} if self._families_lacking(pair) else self._by_family(pair)
        return self._juries[pair]

    def for_pair(self, a: str, b: str) -> Panels:
        """All the voters of a difference."""
        if not (juries := list(self.juries(a, b).values())):
            return {}
        return {
            dimension: tuple(dict.fromkeys(v for jury in juries for v in jury[dimension]))
            for dimension in juries[0]
        }

    def for_rates(self, authors: Sequence[str]) -> Panels:
        """The fair panel if there is one; otherwise whoever rated all these authors.

        Leaving out each author's own family instead would measure them with different rulers.
        """
        return self._for_all or self._choose(authors, lambda voter: True)

    def alone(self) -> dict[str, Panels]:
        """Each voter, and each family of several, judging all the authors by itself."""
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
            group = (v for v in self._rated if v.name in self._groups[title] and v.kind == "model")
            judges = Lineage.joined([voter.lineage for voter in group])
            related = [a for a, lineage in self.lineages.items() if lineage.is_kin(judges)]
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
            for dimension, voters in self._voters.items()
            if all(any(self._rated[r].get(author) for r in voters) for author in authors)
        ]

    def obstacle(self) -> NoFairJudge:
        """Why some pair has no fair judge."""
        blocked = [pair for pair in combinations(self.authors, 2) if not self.for_pair(*pair)]
        if not blocked or not self.dimensions(blocked[0]):
            return NoSharedDimension()
        if unshared := [d for d in self.dimensions(blocked[0]) if not self._common(d, blocked[0])]:
            return NoSharedJudge(blocked[0], unshared)
        if refused := self._refused_in_the_way(blocked[0]):
            return RefusedJudges(names_of(refused), list({v.dimension: None for v in refused}))
        hidden = [pair for pair in blocked if not all(self.lineages[a].is_known for a in pair)]
        if hidden:
            unknown = {a: None for pair in hidden for a in pair if not self.lineages[a].is_known}
            worst = max(hidden, key=self._families_lacking)
            families = list(self._by_family(worst))
            return UnknownFamily(list(unknown), families, self._families_lacking(worst))
        return NoOutsideJudge(
            blocked[0],
            sorted({family for own in self.lineages.values() for family in own.known_families}),
            names_of(v for v in self._rated if v.kind == "model" and not v.lineage.is_known),
        )

    @cached_property
    def _groups(self) -> dict[str, set[str]]:
        groups: dict[str, set[str]] = {}
        families: defaultdict[str, set[str]] = defaultdict(set)
        for dimension in self._voters:
            for voter in self._common(dimension, self.authors):
                if voter.kind != "checks":
                    groups[voter.name] = {voter.name}
                for family in voter.lineage.known_families:
                    families[f"all {family} judges"].add(voter.name)
        if len(groups) < 2:
            return {}
        return groups | {title: names for title, names in families.items() if len(names) > 1}

    def _fair(self, authors: Sequence[str]) -> Panels:
        if len(authors) == 1:
            return self._choose(authors, lambda voter: True)
        return self._choose(authors, lambda v: self._is_impartial(v, authors) and not v.is_refused)

    def _is_impartial(self, voter: Voter, authors: Sequence[str]) -> bool:
        models = {self._authorships[author].main_models for author in authors}
        return (len(models) == 1 and len(models.pop()) == 1) or self._is_outside(voter, authors)

    def _by_family(self, authors: Sequence[str]) -> dict[str, Panels]:
        """Each family that judged every dimension. Judges with a parent in common are one."""
        clans: list[set[str]] = []
        for voter in self._rated:
            if voter.kind == "model" and (own := set(voter.lineage.known_families)):
                related = [clan for clan in clans if clan & own]
                clans = [clan for clan in clans if not clan & own] + [own.union(*related)]

        def jury(clan: set[str]) -> Panels:
            def sits(voter: Voter) -> bool:
                is_own = not clan.isdisjoint(voter.lineage.known_families)
                return (voter.kind != "model" or is_own) and not voter.is_refused

            return self._choose(authors, sits)

        return {" + ".join(sorted(clan)): seats for clan in clans if (seats := jury(clan))}

    def _families_lacking(self, authors: Sequence[str]) -> int:
        """How many more families of judges it takes for one to be surely outside these sides."""
        juries = self._by_family(authors).values()
        sides = [self.lineages[author] for author in authors]
        unrelated = sum(
            not any(v.kind == "model" and v.lineage.is_kin(s) for v in members(jury) for s in sides)
            for jury in juries
        )
        hidden = sum(not side.is_known for side in sides)
        return max(LEAST_FAMILIES - len(juries), hidden + 1 - unrelated, 0)

    def _refused_in_the_way(self, authors: Sequence[str]) -> list[Voter]:
        """The refused judges of the dimensions that have no other, or no other that is fair."""
        found = []
        for dimension in self.dimensions(authors):
            voters = self._common(dimension, authors)
            voters = [voter for voter in voters if self._is_impartial(voter, authors)] or voters
            if all(voter.is_refused for voter in voters):
                found += voters
        return found

    def _needs_one_model(self) -> bool:
        return not all(self._is_outside(r, self.authors) for r in members(self._for_all))

    def _is_outside(self, voter: Voter, authors: Sequence[str]) -> bool:
        return voter.kind != "model" or all(
            voter.lineage.is_stranger(self.lineages[author]) for author in authors
        )

    def _choose(self, authors: Sequence[str], is_allowed: Callable[[Voter], bool]) -> Panels:
        panels = {}
        for dimension in self.dimensions(authors):
            allowed = list(filter(is_allowed, self._common(dimension, authors)))
            if not allowed:
                return {}
            best = min((voter.kind for voter in allowed), key=PREFERRED.index)
            panels[dimension] = tuple(voter for voter in allowed if voter.kind == best)
        return panels

    def _common(self, dimension: str, authors: Sequence[str]) -> list[Voter]:
        """Labels on a mere sample are for correcting a judge, and do not replace it."""
        return [
            voter
            for voter in self._voters[dimension]
            if (least := min(self._rated[voter].get(author, 0) for author in authors))
            and (voter.info or least >= _NEARLY_ALL)
        ]


def require_few(sides: int, by: str) -> None:
    """The work grows with the square of their number, and so many is usually the wrong column."""
    if sides > _MOST_AUTHORS:
        raise InputError(
            f"There are {sides:,} values of `{by}`, and at most {_MOST_AUTHORS} can be compared. "
            "Keep fewer, or choose another tag with --by."
        )


def members(*panels: Panels) -> list[Voter]:
    """Every voter on these panels, once."""
    return list({voter: None for each in panels for panel in each.values() for voter in panel})


def names_of(voters: Iterable[Voter]) -> list[str]:
    return list({voter.name: None for voter in voters})


def _named(voters: Iterable[Voter], names: set[str]) -> tuple[Voter, ...]:
    return tuple(voter for voter in voters if voter.name in names)
