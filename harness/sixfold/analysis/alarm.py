"""The regression alarm: what it watches, what it could have missed, and when it says nothing."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from sixfold.analysis.baseline import Baseline, baseline_of
from sixfold.analysis.since import Paired, SinceBaseline
from sixfold.analysis.standing import judges_now, summaries_now
from sixfold.core.estimate import Result
from sixfold.core.rating import OVERALL
from sixfold.core.run import TRUSTED, DimensionSummary
from sixfold.reporting.reasons import gate as reasons
from sixfold.trust.ladder import Rung
from sixfold.trust.standing import is_shown_biased, is_shown_changed
from sixfold.trust.tally import ALARM_LABELS, Tallies, Tally, best_of
from sixfold.workspace.runs import Run
from sixfold.workspace.workspace import Workspace


class Watch(Struct, frozen=True, kw_only=True):
    """What the alarm is worth on one dimension, or on all together."""

    is_backed: bool
    """Its judge is exact, certified, or shown by labels to be better than chance."""
    tally: Tally
    could_miss: float | None
    """A true drop of this much rings four times in five. `None` if no drop is sure to."""
    could_miss_as_judged: float | None
    """The same, as a drop in the judge's own pass rate."""


def tallies_of(
    workspace: Workspace, dimensions: Mapping[str, DimensionSummary], earlier: Baseline | None
) -> dict[str, Tally]:
    """For each dimension that a model judges, and for all together.

    A baseline carries its own, since a CI job has neither the labelled run nor its verdicts.
    """
    judges = {name: totals.judges for name, totals in dimensions.items()}
    wanted = {n: {n: own} for n, own in judges.items() if dimensions[n].standing != "exact"}
    if not wanted:
        return {}
    if len(judges) > 1:
        wanted[OVERALL] = judges
    stored, carried = Tallies(workspace), earlier.tallies if earlier else {}
    found = {n: best_of(stored.of(own), carried.get(n, Tally())) for n, own in wanted.items()}
    return {name: tally for name, tally in found.items() if tally.labels}


def _in_true_terms(seen: float | None, passing: float, tally: Tally) -> float | None:
    """A rate cannot fall by more than there is of it, by the judge's count or by people's."""
    if not (seen and tally.sees):
        return None
    most = max(passing, 1 - tally.fails / tally.labels)
    return seen / tally.sees if seen / tally.sees <= most else None


class Alarm:
    """A run beside its baseline, with no limit but that nothing be shown worse.

    Args:
        workspace: Where the labels and records are.
        since: The comparison.
        dimensions: Those that are held, with their judges' standing today.
        is_whole: They are held together, and not each on its own.
    """

    def __init__(
        self,
        workspace: Workspace,
        since: SinceBaseline,
        dimensions: Mapping[str, DimensionSummary],
        *,
        is_whole: bool,
    ) -> None:
        self._since, self._dimensions, self._is_whole = since, dimensions, is_whole
        tallies = tallies_of(workspace, dimensions, since.before)
        faults = {reasons.CHANGED: is_shown_changed, reasons.BIASED: is_shown_biased}
        self._unfit = {
            name: why
            for name, totals in dimensions.items()
            for why, is_shown in faults.items()
            if any(is_shown(workspace, judge) for judge in totals.judges)
        }
        self.watches: dict[str, Watch] = {}
        for name, (passing, seen) in since.least_seen().items():
            tally = tallies.get(name, Tally())
            totals = dimensions.get(name)
            if totals is None and not tally.is_better_than_chance:
                continue
            standing = totals.standing if totals else "unproven"
            is_backed = standing in TRUSTED or tally.is_better_than_chance
            is_backed &= not (name in self._unfit if totals else self._unfit)
            missed = seen if standing == "exact" else _in_true_terms(seen, passing, tally)
            self.watches[name] = Watch(
                is_backed=is_backed,
                tally=tally,
                could_miss=missed if is_backed else None,
                could_miss_as_judged=seen,
            )

    def doubts(self, *, allow_unproven: bool) -> Iterator[tuple[Result, str]]:
        """Why its silence would mean nothing."""
        since = self._since
        if since.missing:
            yield "inconclusive", reasons.tasks_missing(since.missing, since.tasks)
        if blind := since.newly_undecided():
            yield "inconclusive", reasons.newly_undecided(blind)
        misses = [
            watch.could_miss if watch.is_backed else watch.could_miss_as_judged
            for watch in self.watches.values()
            if watch.is_backed or allow_unproven
        ]
        if misses and not any(misses):
            yield "inconclusive", reasons.cannot_ring(since.tasks)
        unbacked: dict[str, list[str]] = {}
        for name in self._unbacked(allow_unproven):
            labels = self.watches[name].tally.labels
            why = self._unfit.get(name) or reasons.unbacked(labels, ALARM_LABELS)
            unbacked.setdefault(why, []).append(name)
        for why, names in unbacked.items():
            yield "inconclusive", f"{', '.join(names)}: {why}"

    def _unbacked(self, allow_unproven: bool) -> Sequence[str]:
        """Where failures are too rare to test a judge, the others may hold the gate without it."""
        shown = {name for name, own in self.watches.items() if own.tally.is_better_than_chance}

        def is_excused(name: str, tally: Tally) -> bool:
            if self._dimensions[name].standing == "refused":
                return False
            is_rare = tally.is_rarely_failed or (OVERALL in shown and tally.lacks_failures)
            return allow_unproven or (self._is_whole and bool(shown) and is_rare)

        return [
            name
            for name, watch in self.watches.items()
            if name in self._dimensions and not (watch.is_backed or is_excused(name, watch.tally))
        ]


def without_silent_alarms(workspace: Workspace, rungs: Sequence[Rung]) -> list[Rung]:
    """A judge may beat chance, and yet see too little of so few tasks for `gate` to hold."""
    silent = set()
    for name in {rung.run for rung in rungs if rung.run and rung.step == "alarm"}:
        if (run := workspace.run(name)).summary.complete:
            own = [rung for rung in rungs if rung.run == name]
            silent |= {(name, dimension) for dimension in _silent(workspace, run, own)}
    return [
        replace(rung, step="opinion", next=None, obstacle="cannot_ring")
        if rung.step == "alarm" and (rung.run, rung.dimension) in silent
        else rung
        for rung in rungs
    ]


def _silent(workspace: Workspace, run: Run, rungs: Sequence[Rung]) -> set[str]:
    """Of these dimensions, those on which a gate would exit 3 though no verdict had changed."""
    baseline, judges = baseline_of(run), judges_now(workspace, run)

    def ringing(names: Sequence[str]) -> set[str]:
        since, held = Paired(baseline, run, names), summaries_now(run, judges, names)
        watches = Alarm(workspace, since, held, is_whole=not names).watches
        return {name for name, watch in watches.items() if watch.could_miss}

    able = [rung.dimension for rung in rungs if rung.step != "opinion"]
    is_whole = all(rung.dimension in able or rung.tally.is_rarely_failed for rung in rungs)
    if not (together := ringing([] if is_whole else able)):
        return set(able)
    return {name for name in able if name not in together and not ringing([name])}
