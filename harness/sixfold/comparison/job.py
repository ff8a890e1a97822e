"""Comparing transcripts: choosing judges that can do it fairly, pricing the work, and doing it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

from sixfold.comparison.choices import PairwiseChoices
from sixfold.comparison.eligibility import EligibleJudges, Voter, members
from sixfold.comparison.head_to_head import compare_choices
from sixfold.comparison.omissions import RULES, Terms, omissions
from sixfold.comparison.plan import ComparisonPlan, Sides
from sixfold.comparison.reasons import Appraisal, Caveat, Refusal, Skipped, UnequalGames
from sixfold.comparison.result import Comparison
from sixfold.core.run import JudgeInfo
from sixfold.core.transcript import Transcript
from sixfold.engine.engine import Engine, gather
from sixfold.engine.pairwise import add_pair, prefer
from sixfold.judging.judge import Judge, Panel
from sixfold.trust.standing import with_standing
from sixfold.workspace.cache import Cache
from sixfold.workspace.runs import item_of
from sixfold.workspace.workspace import Workspace

_Attempts = dict[str, Transcript]
"""The two of a game, by side."""
_Choices = dict[Judge, tuple[str, str]]
"""Each judge's choice with the first side shown first, and with it shown second."""

_log = logging.getLogger(__name__)


class ComparisonJob:
    """Transcripts to compare, and the judges that can do it fairly.

    Args:
        workspace: Has the pinned models and their records.
        sides: What to compare.
        assigned: The judges that `grade` would use. No other is ever sent a transcript.
        has_labels: There are labels to correct by, should no judge be fair.
    """

    def __init__(
        self,
        workspace: Workspace,
        sides: Sides,
        assigned: Sequence[Panel],
        *,
        has_labels: bool,
    ) -> None:
        self._workspace, self.sides, self._has_labels = workspace, sides, has_labels
        self.caveats: list[Caveat] = []
        if sides.sideless:
            self.caveats.append(Skipped("no_side", sides.by, sides.sideless))
        self.caveats += sides.share_keys([panel.judges[0].rubric for panel in assigned])
        offered = self._with_standing([judge.info for panel in assigned for judge in panel.judges])
        self._infos = {(info.dimension, info.name): info for info in offered}
        self.panels = self._useful(assigned, sides.eligible(offered))
        self._judges = [judge for panel in self.panels for judge in panel.judges]
        idle = sorted(set(workspace.models.names()) - _models(assigned))
        if idle and self.obstacle:
            _log.info("Pinned, but called only if named by --model: %s.", ", ".join(idle))

    @cached_property
    def refusal(self) -> Refusal | None:
        """Why nothing should be judged."""
        return self.sides.refusal(self._eligible, has_labels=self._has_labels)

    @property
    def obstacle(self) -> Refusal | None:
        """Why judging will give rates, but no winner."""
        is_stuck = self._eligible.method == "none" and not self._has_labels
        return self._eligible.obstacle() if is_stuck else None

    def plan(self, cache: Cache, *, pairwise: bool) -> ComparisonPlan:
        """The tasks, judges and calls, but for the words of its `refusal`."""
        plan = self.sides.plan(self._standings, has_labels=self._has_labels)
        if self.refusal:
            return plan
        if pairwise:
            plan.items = len(self.sides)
            for _, _, attempts in self.sides.games():
                if not _crashed(attempts):
                    one, other = attempts.values()
                    for judge in self._judges_of(attempts):
                        add_pair(plan, judge, one, other, cache)
        else:
            for transcript in self.sides:
                plan.add(transcript, self._judges, cache)
        return plan

    def refused(self) -> Appraisal:
        """The result when nothing is judged."""
        plan = self.sides.plan(self._standings, has_labels=self._has_labels)
        figures = Comparison(
            by=plan.by,
            method=plan.method,
            tasks=plan.tasks,
            shared_tasks=plan.shared_tasks,
            authors=plan.authors,
        )
        return Appraisal(figures, self.refusal, [*self.caveats])

    async def play(
        self, engine: Engine, info_of: Callable[[Judge], JudgeInfo], unread: int
    ) -> Appraisal:
        """Have every pair of attempts at a task judged head to head.

        Args:
            engine: Opened for the judges of `panels`.
            info_of: Says who a judge is, once its replies may have pinned its model.
            unread: How many of the input's records could not be read.
        """
        games = list(self.sides.games())
        chosen = await engine.map(games, lambda game: self._choices(engine, game[2]))
        infos = self._with_standing([info_of(judge) for judge in self._judges])
        voters = dict(zip(self._judges, map(Voter.of, infos), strict=True))
        choices, unequal = PairwiseChoices(), set[str]()
        for (task, trial, attempts), said in zip(games, chosen, strict=True):
            a, b = attempts
            unequal |= {j.dimension for j in self._fair_to(attempts) if j not in said}
            for judge, (forward, backward) in said.items():
                choices.add(voters[judge], task, str(trial), (a, b), forward)
                choices.add(voters[judge], task, str(trial), (b, a), backward)
        sides = self.sides
        appraisal = compare_choices(
            choices, sides.authorships, sides.by, unread, sides.tasks_by_side()
        )
        appraisal.caveats += [*self.caveats, *map(UnequalGames, sorted(unequal))]
        return appraisal

    async def _choices(self, engine: Engine, attempts: _Attempts) -> _Choices:
        judges, (one, other) = self._judges_of(attempts), attempts.values()
        if crashed := _crashed(attempts):
            loses = ("second", "first") if one.error is not None else ("first", "second")
            return dict.fromkeys(judges, ("tie", "tie") if crashed == 2 else loses)
        found = await gather([prefer(engine, judge, one, other) for judge in judges])
        # A side must not win by escaping the rules, so a game in which one did is undecided.
        escaped = {
            judge: ("undecided", "undecided")
            for judge in self._fair_to(attempts)
            if judge.dimension == RULES and not _holds_alike(judge, attempts)
        }
        pairs = zip(judges, found, strict=True)
        return escaped | {j: (p.a_first.choice, p.b_first.choice) for j, p in pairs}

    def _fair_to(self, attempts: _Attempts) -> Iterator[Judge]:
        a, b = attempts
        panels = self._eligible.for_pair(a, b) or self._eligible.for_rates((a, b))
        fair = {(voter.dimension, voter.name) for voter in members(panels)}
        return (judge for judge in self._judges if (judge.dimension, judge.name) in fair)

    def _judges_of(self, attempts: _Attempts) -> list[Judge]:
        """Those that are fair to this pair, on the dimensions that apply to both alike."""
        fair = self._fair_to(attempts)
        return [judge for judge in fair if _crashed(attempts) or _holds_alike(judge, attempts)]

    @property
    def _standings(self) -> list[JudgeInfo]:
        return [self._infos[judge.dimension, judge.name] for judge in self._judges]

    @cached_property
    def _eligible(self) -> EligibleJudges:
        return self.sides.eligible(self._standings)

    def _useful(self, panels: Sequence[Panel], eligible: EligibleJudges) -> list[Panel]:
        """The panels, without the judges whose verdicts would count for no pair."""
        if eligible.method == "none" or len(eligible.authors) == 1:
            return list(panels)
        sitting = members(*(eligible.for_pair(*pair) for pair in combinations(eligible.authors, 2)))
        used = {(voter.dimension, voter.name) for voter in sitting}
        kept = [
            Panel(
                p.dimension, tuple(j for j in p.judges if (j.dimension, j.name) in used), p.required
            )
            for p in panels
        ]
        if unused := sorted(_models(panels) - _models(kept)):
            _log.info("Not called, as refused or not known to be fair: %s.", ", ".join(unused))
        return kept

    def _with_standing(self, judges: list[JudgeInfo]) -> list[JudgeInfo]:
        items = (item_of(transcript, {}) for transcript in self.sides)
        return with_standing(self._workspace, judges, items)


def _models(panels: Sequence[Panel]) -> set[str]:
    return {judge.name for panel in panels for judge in panel.judges if not judge.is_exact}


def _holds_alike(judge: Judge, attempts: _Attempts) -> bool:
    name = judge.dimension
    terms = {
        side: [Terms.of(transcript, {name: judge.rubric}, {name: judge.settle(transcript, None)})]
        for side, transcript in attempts.items()
    }
    applies = {bool(judge.criteria(transcript)) for transcript in attempts.values()}
    return len(applies) == 1 and not omissions(terms, paired=True)


def _crashed(attempts: _Attempts) -> int:
    return sum(transcript.error is not None for transcript in attempts.values())
