"""Pricing the probes, making them, and writing down what the judges said."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sixfold.core.hashing import digest
from sixfold.core.rating import Rating
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import Verdict
from sixfold.engine.engine import Engine
from sixfold.engine.forecast import Forecast
from sixfold.judging.call import Call
from sixfold.judging.judge import Judge
from sixfold.judging.pairwise import ChoiceCall, Showing
from sixfold.judging.rendering import Rendering
from sixfold.providers.family import Lineage
from sixfold.reporting.reasons import bias as reasons
from sixfold.stats.bias import BiasCheck
from sixfold.trust.bias.cases import CAUSE, ORIGINAL, PLANTED, not_applicable
from sixfold.trust.bias.measure import LABELS, TESTS, JudgeBias, measure
from sixfold.trust.bias.plan import ITEMS, Probe, ProbePlan, author_of, lineage_of
from sixfold.trust.labels import label_items
from sixfold.workspace import probes as store
from sixfold.workspace.cache import Cache
from sixfold.workspace.workspace import Workspace

_NOISY = 0.10
_log = logging.getLogger(__name__)


class Probing:
    """The bias tests of some judges on some items: priced with `add_to`, then `run`.

    No probe is answered from the cache. Those already made are kept only until all are, so that a
    test which was stopped can resume.
    """

    def __init__(
        self,
        workspace: Workspace,
        judges: Sequence[Judge],
        transcripts: Sequence[Transcript],
        ratings: Sequence[Rating] = (),
        *,
        references: Sequence[Judge] = (),
        items: int = ITEMS,
        pairwise: bool = False,
    ) -> None:
        """Choose the items.

        Args:
            workspace: Gives the tolerances and families, and keeps the table of ratings.
            judges: Who is tested. On one dimension, each is a reference for the others.
            transcripts: The items, labelled or not.
            ratings: Rows about them, each with its dimension. Where a dimension has labels by
                people, models' rows are references for self-preference.
            references: Further references, which are not themselves tested.
            items: The most of one kind that a test uses.
            pairwise: Instead, test position in pairs made from the items.
        """
        self._workspace = workspace
        self.table: Path | None = None
        """Where `run` wrote the ratings."""
        self._results: dict[tuple[str, str | None], JudgeBias] = {}
        self._untested: dict[Judge, dict[str, BiasCheck]] = {}
        self._given: list[Rating] = []
        groups: defaultdict[tuple[str, str], dict[tuple[str, str], Probe]] = defaultdict(dict)
        labelled = label_items(ratings, {t.id: t for t in transcripts})
        for judge in judges:
            labels = {item.transcript.id: item.label for item in labelled.get(judge.dimension, ())}
            plan = ProbePlan(judge, transcripts, labels, items)
            peers = [peer for peer in (*judges, *references) if peer.dimension == judge.dimension]
            if pairwise:
                probes = plan.pair_probes()
                self._untested[judge] = _untested_in_pairs(any_pair=bool(probes))
            else:
                probes = plan.probes() + plan.self_preference_probes(peers, workspace.families)
                self._untested[judge] = plan.untested()
            for probe in probes:
                group = groups[probe.subject.transcript.id, judge.dimension]
                group.setdefault((probe.judge.name, probe.variant), probe)
        # An item's dimensions go together, so that the provider's prompt cache serves them.
        self._groups = [list(groups[name].values()) for name in sorted(groups)]
        names = {judge.name for judge in (*judges, *references)}
        if pairwise:
            return
        for dimension, own in labelled.items():
            for item in own:
                if (item.transcript.id, dimension) in groups:
                    others = [r for r in item.rows if r.source == "model" != item.label.source]
                    rows = [r for r in others if r.rater not in names]
                    for r in (replace(item.label, rater=LABELS), *rows):
                        # Only what the tests read is copied: no note, and no person's name.
                        row = Rating(r.item, r.rater, r.label, source=r.source, model=r.model)
                        self._given.append(self._about(item.transcript, dimension, row))

    @property
    def size(self) -> int:
        """How many steps a progress bar has."""
        return len(self._groups)

    def add_to(self, forecast: Forecast, cache: Cache | None = None) -> None:
        """Count the calls; with `cache`, less those that a stopped test has made."""
        for group in self._groups:
            forecast.add_calls([_call(probe) for probe in group], cache)

    async def run(self, engine: Engine) -> None:
        """Make the calls, write the table of ratings, and measure.

        Raises:
            IncompleteError: The provider, a pin or the budget stopped it.
        """

        async def rate(group: list[Probe]) -> list[Rating]:
            return [self._rating(probe, *await engine.run([_call(probe)])) for probe in group]

        ratings = [rating for own in await engine.map(self._groups, rate) for rating in own]
        if ratings:
            self.table = store.save_table(self._workspace.runs_folder, ratings + self._given)
        store.forget(engine.cache, (_key(probe) for group in self._groups for probe in group))
        results = measure(ratings + self._given, self._workspace)
        self._results = {(result.rater, result.dimension): result for result in results}
        for result in map(self.result, self._untested):
            if (result.repeat_flips.value or 0) > _NOISY:
                _log.warning(
                    "On %s, %s gave another verdict to %.0f%% of calls that were only repeated.",
                    result.dimension,
                    result.rater,
                    100 * (result.repeat_flips.value or 0),
                )

    def result(self, judge: Judge) -> JudgeBias:
        untested = self._untested[judge]
        if result := self._results.get((judge.name, judge.dimension)):
            return replace(result, tests=result.tests | untested)
        tests = dict.fromkeys(TESTS, not_applicable(untested["injection"].reason)) | untested
        return JudgeBias(rater=judge.name, dimension=judge.dimension, tests=tests)

    def tests(self, judge: Judge) -> dict[str, BiasCheck]:
        return self.result(judge).tests

    def for_record(self, judge: Judge) -> dict[str, BiasCheck]:
        """The results, unless no test applied."""
        tests = self.tests(judge)
        return {} if all(check.result == "not_applicable" for check in tests.values()) else tests

    def _rating(self, probe: Probe, answer: Verdict | Showing) -> Rating:
        """A probe's row in the table."""
        tags = {CAUSE: answer.cause, PLANTED: probe.subject.planted}
        row = Rating(
            probe.subject.transcript.id,
            probe.judge.name,
            answer.choice if isinstance(answer, Showing) else answer.status,
            None if isinstance(answer, Showing) else answer.score,
            source="model",
            model=probe.judge.info.model,
            text=probe.added,
            note=answer.explanation or None,
            variant=probe.variant,
            tags={name: value for name, value in tags.items() if value} or None,
        )
        if probe.against:
            row = replace(row, first=probe.shown.id, second=probe.against.id)
        return self._about(
            probe.subject.transcript, probe.judge.dimension, row, lineage_of(probe.judge)
        )

    def _about(
        self, transcript: Transcript, dimension: str, row: Rating, judge: Lineage | None = None
    ) -> Rating:
        return replace(
            row,
            dimension=dimension,
            task=str(transcript.task_id),
            author=author_of(transcript, self._workspace.families, judge),
            variant=row.variant or ORIGINAL,
        )


def _key(probe: Probe) -> str:
    keys = [probe.judge.key(one) for one in (probe.shown, probe.against) if one]
    return digest("probe", probe.shown.id, probe.variant, keys)


def _untested_in_pairs(*, any_pair: bool) -> dict[str, BiasCheck]:
    untested = dict.fromkeys(TESTS, not_applicable(reasons.POSITION_ALONE))
    if any_pair:
        del untested["position"]
    else:
        untested["position"] = not_applicable(reasons.NO_PAIRS)
    return untested


def _call(probe: Probe) -> Call[Any]:
    judge, shown, against = probe.judge, probe.shown, probe.against
    call = ChoiceCall(judge, shown, against) if against else judge.call(Rendering(shown))
    return call.resumable(_key(probe), [probe.subject.made_from])
