"""What a judge's verdicts can claim today, and the price of the next step up."""

from collections.abc import Sequence
from itertools import islice
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sixfold.core.estimate import Estimate
from sixfold.core.run import JudgeInfo, judge_changes
from sixfold.trust.reading_time import reading_seconds, shared_characters
from sixfold.trust.standing import is_shown_biased, is_shown_changed, weakest
from sixfold.trust.tally import ALARM_LABELS, Tallies, Tally
from sixfold.workspace.looks import fuller_run
from sixfold.workspace.runs import Run, stored_runs
from sixfold.workspace.workspace import Workspace

LadderStep = Literal["opinion", "alarm", "proven", "certified", "exact"]
Obstacle = Literal[
    "no_run",
    "cannot_pass",
    "too_few_failures",
    "no_better_than_chance",
    "biased",
    "changed",
    "cannot_ring",
]

CERTIFYING_LABELS = 300
"""About how many it takes to certify a good judge, with those for development."""

_PROOF_LABELS = 100
_RECENT_RUNS = 10
_ITEMS_MEASURED = 500


class StepPrice(Struct, frozen=True):
    """People's work to reach a step."""

    step: LadderStep
    labels: int
    hours: float
    floor: float | None = None
    """For a proof: the highest pass rate that so many labels would probably prove."""


class Rung(Struct, frozen=True, kw_only=True):
    """Where one dimension's judge or panel stands."""

    dimension: str
    judges: list[JudgeInfo]
    run: str | None
    """The latest that they graded."""
    step: LadderStep
    tally: Tally
    next: StepPrice | None = None
    obstacle: Obstacle | None = None
    """Why more labels are not the next thing to do."""
    proven: Estimate | None = None
    """That run's pass rate, as `verify` has bounded it."""


class Ladder:
    """The workspace's recent runs and its labels."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._tallies = workspace, Tallies(workspace)
        folder = workspace.runs_folder
        runs = (run for run in stored_runs(folder) if len(run) and fuller_run(folder, run) is None)
        self.runs = list(islice(runs, _RECENT_RUNS))
        self._seconds: dict[str, float] = {}

    def rung(self, judges: Sequence[JudgeInfo]) -> Rung:
        """For one dimension's judges, each with its standing."""
        name, standing = judges[0].dimension, weakest(judges)
        graded = [run for run in self.runs if name in run.dimensions]
        # A comparison's run holds several agents, so `gate` and `label` pass over it.
        graded.sort(key=lambda run: run.summary.command != "grade")
        run = next(
            (r for r in graded if not judge_changes(r.dimensions[name].judges, judges)), None
        )
        tally = Tally() if standing == "exact" else self._tallies.of({name: judges})

        def at(
            step: LadderStep, price: StepPrice | None = None, obstacle: Obstacle | None = None
        ) -> Rung:
            return Rung(
                dimension=name,
                judges=list(judges),
                run=run.id if run is not None else None,
                step=step,
                tally=tally,
                next=price,
                obstacle=obstacle,
            )

        if standing == "exact" and run is not None and not run.dimensions[name].decided:
            return at("opinion", obstacle="cannot_pass")  # Its checks tested nothing.
        if standing == "exact" or standing == "certified":
            return at(standing)
        if any(is_shown_biased(self._workspace, judge) for judge in judges):
            return at("opinion", obstacle="biased")
        if any(is_shown_changed(self._workspace, judge) for judge in judges):
            return at("opinion", obstacle="changed")
        if run is None:
            return at("alarm" if tally.is_better_than_chance else "opinion", obstacle="no_run")
        if tally.is_better_than_chance:
            return at("alarm", self._price_of_proof(run, name, tally))
        totals = run.dimensions[name]
        if "needs_model" in totals.causes and not totals.passed:
            return at("opinion", obstacle="cannot_pass")
        if tally.is_rarely_failed:
            return at("opinion", obstacle="too_few_failures")
        if tally.labels >= 2 * ALARM_LABELS:
            return at("opinion", obstacle="no_better_than_chance")
        aim = ALARM_LABELS if tally.labels < ALARM_LABELS else 2 * ALARM_LABELS
        if (labels := min(aim, totals.applicable) - tally.labels) <= 0:
            return at("opinion", obstacle="no_run")
        return at("opinion", self._price("alarm", labels, run))

    def _price_of_proof(self, run: Run, dimension: str, tally: Tally) -> StepPrice | None:
        from sixfold.stats.betting import expected_labels

        totals = run.dimensions[dimension]
        rate = min(totals.passed / max(totals.applicable, 1), 1 - tally.fails / tally.labels)
        for floor in (twentieths / 20 for twentieths in range(int(rate * 20), 0, -1)):
            labels = expected_labels(rate, floor) if floor < rate else None
            if labels and labels <= min(_PROOF_LABELS, totals.applicable):
                return replace(self._price("proven", labels, run), floor=floor)
        return None

    def _price(self, step: LadderStep, labels: int, run: Run) -> StepPrice:
        if run.id not in self._seconds:
            characters = fmean(item.characters for item in islice(run, _ITEMS_MEASURED))
            self._seconds[run.id] = reading_seconds(characters - shared_characters(run))
        return StepPrice(step, labels, round(labels * self._seconds[run.id] / 3600, 2))
