"""The part of `compare` that calls judges: choosing them, pricing the work, and doing it."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from sixfold.analysis.matching import source_file
from sixfold.api.grade import grade_transcripts, input_names
from sixfold.api.job import Job
from sixfold.comparison.choices import PairwiseChoices
from sixfold.comparison.eligibility import EligibleJudges, Voter, members
from sixfold.comparison.head_to_head import compare_choices
from sixfold.comparison.omissions import Terms, omissions
from sixfold.comparison.plan import ComparisonPlan, Sides
from sixfold.comparison.result import Comparison
from sixfold.comparison.sides import default_sides
from sixfold.core.run import JudgeInfo, Spend
from sixfold.core.transcript import Transcript
from sixfold.engine.engine import Engine, together
from sixfold.engine.pairwise import add_pair, prefer
from sixfold.judging.judge import CHECKS, EMBEDDED, Judge, Panel
from sixfold.trust.standing import with_standing
from sixfold.workspace.runs import Run, item_of

_Meeting = tuple[str, int, dict[str, Transcript]]

_log = logging.getLogger(__name__)


class Contest:
    """Transcripts to compare, and the judges that can do it fairly."""

    def __init__(
        self,
        job: Job,
        sources: Sequence[Any],
        *,
        by: str | None,
        runs: int,
        paired: bool,
        pairwise: bool,
        has_labels: bool,
    ) -> None:
        self._job, self.is_pairwise, self._has_labels = job, pairwise, has_labels
        # The first N transcripts could all be by one author, so the limit is on tasks.
        limit = job.options.get("limit")
        job = job.with_options(limit=None)
        transcripts = list(job.transcripts(sources))
        files = sum(Path(name).is_file() for name in input_names(sources))
        authors = {transcript.author for transcript in transcripts}
        read = {source_file(item_of(t, {})) for t in transcripts} if authors == {None} else ()
        by = by or default_sides(authors, read, runs=runs, files=files)
        self._sides = Sides(transcripts, by, job.workspace.families, paired=paired)
        if self._sides.sideless:
            job.report.notes.append(f"Items left out, having no {by}: {self._sides.sideless:,}.")
        if limit:
            self._sides.keep_first(limit)
            job = job.with_options(limit=sum(1 for _ in self._sides.transcripts()))
        self._job = job = job.with_panels(self._choose_panels())
        job.report.notes += self._sides.share_keys([p.judges[0].rubric for p in job.panels])
        self._left_out: set[str] = set()

    def plan(self) -> ComparisonPlan:
        judges = self._with_standing([judge.info for judge in self._job.judges])
        plan = self._sides.plan(judges, has_labels=self._has_labels)
        if plan.refusal:
            return plan
        with self._job.cache() as cache:
            if not self.is_pairwise:
                for transcript in self._sides.transcripts():
                    plan.add(transcript, self._job.judges, cache)
                return plan
            plan.items = sum(1 for _ in self._sides.transcripts())
            for _, _, sides in self._sides.meetings():
                one, other = sides.values()
                for judge in self._judges_of(sides) if not _crashed(sides) else ():
                    add_pair(plan, judge, one, other, cache)
        return plan

    async def grade(self, inputs: list[str]) -> Run:
        return await grade_transcripts(self._job, self._sides.transcripts(), inputs, "compare")

    async def play(self) -> Comparison:
        """Have every pair of attempts at a task judged head to head."""
        job, spend = self._job, Spend()
        meetings = list(self._sides.meetings())
        choices: dict[int, dict[Judge, tuple[str, str]]] = {}
        async with job.engine(spend=spend) as engine:

            async def play_one(position: int, meeting: _Meeting) -> None:
                choices[position] = await self._choices(engine, meeting[2])

            with job.progress(engine, "Comparing", len(meetings)):
                await engine.each(meetings, play_one)
            infos = self._with_standing([job.info(judge, engine) for judge in job.judges])
        raters, games = dict(zip(job.judges, map(Voter.of, infos), strict=True)), PairwiseChoices()
        for position, (task, trial, sides) in enumerate(meetings):
            a, b = sides
            for judge, (forward, backward) in choices[position].items():
                games.add(raters[judge], task, str(trial), (a, b), forward)
                games.add(raters[judge], task, str(trial), (b, a), backward)
        comparison = compare_choices(games, self._sides.lineages, self._sides.by)
        comparison.spend = spend
        comparison.warnings += job.report.warnings() + [
            f"{dimension} is left out of the games in which it does not apply to both sides alike."
            for dimension in sorted(self._left_out)
        ]
        return comparison

    async def _choices(
        self, engine: Engine, sides: dict[str, Transcript]
    ) -> dict[Judge, tuple[str, str]]:
        """Each judge's choice with the first side shown first, and with it shown second."""
        judges, (one, other) = list(self._judges_of(sides)), sides.values()
        if crashed := _crashed(sides):
            loses = ("second", "first") if one.error is not None else ("first", "second")
            return dict.fromkeys(judges, ("tie", "tie") if crashed == 2 else loses)
        found = await together([prefer(engine, judge, one, other) for judge in judges])
        return {j: (p.a_first.choice, p.b_first.choice) for j, p in zip(judges, found, strict=True)}

    def _judges_of(self, sides: dict[str, Transcript]) -> Iterator[Judge]:
        """Those that are fair to this pair, on the dimensions that apply to both alike."""
        fair = {(r.dimension, r.name) for r in members(self._roster.for_pair(*sides))}
        for judge in self._job.judges:
            if (judge.dimension, judge.name) not in fair:
                continue
            if _crashed(sides) or _holds_alike(judge, sides):
                yield judge
            else:
                self._left_out.add(judge.dimension)

    @cached_property
    def _roster(self) -> EligibleJudges:
        return self._sides.eligible([judge.info for judge in self._job.judges])

    def _choose_panels(self) -> list[Panel]:
        """Those given by `--model`. Else the assigned ones if they will do, else any pinned."""
        entrants, assigned = self._sides, self._job.panels
        is_enough = entrants.method(assigned) in ("panel", "one_model") and not any(
            judge.name == EMBEDDED for judge in self._job.judges
        )
        offered = assigned
        if not (self._job.options.get("model") or is_enough):
            offered = [self._with_pinned(panel) for panel in assigned]
        is_stuck = entrants.method(offered) == "none" and not self._has_labels
        falls_back = is_stuck and entrants.method(assigned) != "none"
        chosen = entrants.useful(assigned if falls_back else offered)
        names = [{j.name for panel in panels for j in panel.judges} for panels in (offered, chosen)]
        if unused := sorted(names[0] - names[1] - {CHECKS}):
            _log.info("Not called, as not known to be outside the families: %s.", ", ".join(unused))
        return chosen

    def _with_pinned(self, panel: Panel) -> Panel:
        """Every pinned model not refused, unless the user settled for exact checks alone."""
        workspace = self._job.workspace
        if all(judge.name == CHECKS for judge in panel.judges):
            return panel
        pinned = [workspace.judge(name, panel.dimension) for name in workspace.models.names()]
        standings = with_standing(workspace, [judge.info for judge in pinned])
        usable = [
            j for j, info in zip(pinned, standings, strict=True) if info.standing != "refused"
        ]
        return Panel(panel.dimension, tuple(usable) or panel.judges, panel.required)

    def _with_standing(self, judges: list[JudgeInfo]) -> list[JudgeInfo]:
        items = (item_of(transcript, {}) for transcript in self._sides.transcripts())
        return with_standing(self._job.workspace, judges, items)


def _holds_alike(judge: Judge, sides: dict[str, Transcript]) -> bool:
    name = judge.dimension
    terms = {
        side: [Terms.of(transcript, {name: judge.rubric}, {name: judge.settle(transcript, None)})]
        for side, transcript in sides.items()
    }
    applies = {bool(judge.criteria(transcript)) for transcript in sides.values()}
    return len(applies) == 1 and not omissions(terms, paired=True)


def _crashed(sides: dict[str, Transcript]) -> int:
    return sum(transcript.error is not None for transcript in sides.values())
