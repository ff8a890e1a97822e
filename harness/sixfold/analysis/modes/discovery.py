"""Having a model propose modes, and sort every finding into them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol, TypeVar

from sixfold.analysis.incidents import incidents_of
from sixfold.analysis.modes.cases import ItemFindings, is_held_out, keyed_findings
from sixfold.analysis.modes.placed import FINDINGS_SORTED_TWICE
from sixfold.analysis.modes.prompts import (
    ModeAssignment,
    ModeProposal,
    Placed,
    Proposed,
    assignment_request,
    proposal_request,
)
from sixfold.core.batches import in_batches
from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.hashing import digest
from sixfold.core.run import Item
from sixfold.core.task import TaskId
from sixfold.core.transcript import Transcript
from sixfold.core.verdict import CAUSES
from sixfold.engine.engine import Engine
from sixfold.engine.forecast import Forecast
from sixfold.judging.call import Fault, HostedModel, StructuredCall
from sixfold.workspace.cache import Cache
from sixfold.workspace.modes import ModeEntry, Sorting, Taxonomy

T = TypeVar("T")

_FINDINGS_TO_PROPOSE_FROM = 150
_FINDINGS_A_CALL = 20
_GUESSED_MODES = 10
_GUESSED_LEFT_ONE_IN = 5


class Asker(Protocol):
    """Answers calls, or only prices them. Each comes with the answer to suppose in that case."""

    async def __call__(self, calls: Sequence[tuple[StructuredCall[T], T]]) -> list[T | Fault]: ...


def asking(engine: Engine) -> Asker:
    async def ask(calls: Sequence[tuple[StructuredCall[T], T]]) -> list[T | Fault]:
        answers = await engine.map(calls, lambda pair: engine.run([pair[0]]))
        return [answer for (answer,) in answers]

    return ask


def pricing(forecast: Forecast, cache: Cache) -> Asker:
    """Later prompts depend on earlier answers, so a guess stands in for those not cached."""

    async def ask(calls: Sequence[tuple[StructuredCall[T], T]]) -> list[T | Fault]:
        forecast.add_calls([call for call, _ in calls], cache)
        stored = ((cache.results([call.key]).get(call.key), call, guess) for call, guess in calls)
        return [(result and result.read(call.load)) or guess for result, call, guess in stored]

    return ask


class Sorter:
    """One model at work on one run's or table's findings.

    Args:
        model: Who is asked.
        ask: The way to it.
        transcripts: Gives those of these items, with which their calls are to be deleted.
    """

    def __init__(
        self,
        model: HostedModel,
        ask: Asker,
        transcripts: Callable[[Iterable[Item]], Iterable[Transcript]],
    ) -> None:
        self._model, self._ask, self._transcripts = model, ask, transcripts

    async def sort(
        self,
        cases: Sequence[ItemFindings],
        taxonomy: Taxonomy,
        earlier: Sorting | None,
        *,
        discover: bool,
    ) -> tuple[Sorting, list[ModeEntry]]:
        """Sort what `earlier` has not, and with `discover` find new modes, which are returned.

        Raises:
            InputError: There is no task to draw the first modes from.
            IncompleteError: The model gave no usable modes, or the budget stopped the work.
        """
        sorting = Sorting(model=self._model.spec.id, wordings=taxonomy.wordings)
        sorting.added = earlier.added if earlier else []
        if earlier and (earlier.model, earlier.wordings) == (sorting.model, sorting.wordings):
            sorting = earlier
        modes = list(taxonomy.modes) or await self._first_modes(cases)
        if unsorted := _only(cases, lambda key: key not in sorting.first):
            sorting.first |= await self._assign(unsorted, modes)
            sorting.is_explored = False
        if discover and not sorting.is_explored:
            left = _only(cases, lambda key: sorting.first.get(key, "") is None)
            if more := await self._propose(left, modes):
                modes += more
                sorting.first |= await self._assign(left, modes)
                sorting.second = {}
                sorting.added += [mode.id for mode in more if taxonomy.modes]
            sorting.is_explored = True
        # Other neighbours and another order, so that even a model with no randomness can differ.
        sample = _only(_sample(cases, FINDINGS_SORTED_TWICE), lambda k: k not in sorting.second)
        backwards = [ItemFindings(item, dict(reversed(lines.items()))) for item, lines in sample]
        sorting.second |= await self._assign(backwards, modes[::-1], draw=1)
        sorting.wordings = {mode.id: mode.wording for mode in modes}
        return sorting, _with_dimensions(modes[len(taxonomy.modes) :], cases, sorting)

    async def _first_modes(self, cases: Sequence[ItemFindings]) -> list[ModeEntry]:
        if (tasks := len(_open_tasks(cases))) < 2:
            raise InputError(
                "Too few tasks fail to find what recurs. A third are set aside to test the modes, "
                f"which leaves {tasks}. Read them with `sixfold failures`, or grade more tasks."
            )
        if not (modes := await self._propose(cases, ())):
            raise InputError(f"{self._model.name} found no mistake that recurs. Grade more tasks.")
        return modes

    async def _propose(
        self, cases: Sequence[ItemFindings], known: Sequence[ModeEntry]
    ) -> list[ModeEntry]:
        if len(tasks := _open_tasks(cases)) < 2:
            return []
        shown = _sample([c for c in cases if c.item.task_id in tasks], _FINDINGS_TO_PROPOSE_FROM)
        request = proposal_request(shown, known)
        call = StructuredCall(self._model, request, ModeProposal, about=self._about(shown))
        names = (f"mode_{len(known) + n}" for n in range(_GUESSED_MODES))
        (answer,) = await self._ask(
            [(call, ModeProposal([Proposed(n, "word " * 35) for n in names]))]
        )
        if isinstance(answer, Fault):
            raise IncompleteError(
                f"No modes were proposed, as {CAUSES[answer.cause]}. {answer.explanation}".strip()
            )
        return answer.beyond(known)

    async def _assign(
        self, cases: Sequence[ItemFindings], modes: Sequence[ModeEntry], draw: int = 0
    ) -> dict[str, str | None]:
        """The mode of each finding, but for those whose call ended in a fault."""

        def check(batch: Sequence[ItemFindings], answer: ModeAssignment) -> None:
            answer.read(batch, modes)

        calls = []
        for batch in (batches := list(_batches(cases))):
            request, about = assignment_request(batch, modes), self._about(batch)
            call = StructuredCall(
                self._model,
                request,
                ModeAssignment,
                about=about,
                check=partial(check, batch),
                draw=draw,
            )
            numbers = range(1, 1 + sum(len(case.lines) for case in batch))
            guess = [Placed(n, modes[0].id if n % _GUESSED_LEFT_ONE_IN else None) for n in numbers]
            calls.append((call, ModeAssignment(guess)))
        if not calls:
            return {}
        placed: dict[str, str | None] = {}
        for batch, answer in zip(batches, await self._ask(calls), strict=True):
            if not isinstance(answer, Fault):
                placed |= answer.read(batch, modes)
        return placed

    def _about(self, cases: Sequence[ItemFindings]) -> Iterable[Transcript]:
        return self._transcripts([case.item for case in cases])


def _open_tasks(cases: Sequence[ItemFindings]) -> set[TaskId]:
    return {task for task in {case.item.task_id for case in cases} if not is_held_out(task)}


def _only(cases: Sequence[ItemFindings], is_wanted: Callable[[str], bool]) -> list[ItemFindings]:
    cut = (
        ItemFindings(item, {k: v for k, v in lines.items() if is_wanted(k)})
        for item, lines in cases
    )
    return [case for case in cut if case.lines]


def _sample(cases: Sequence[ItemFindings], findings: int) -> list[ItemFindings]:
    """About this many, in a fixed random order, with one trial of every task before any second."""
    trials: Counter[TaskId] = Counter()
    ranked = []
    for case in sorted(cases, key=lambda case: digest(case.item.id)):
        ranked.append((trials[case.item.task_id], case))
        trials[case.item.task_id] += 1
    ranked.sort(key=lambda pair: pair[0])
    return next(_batches([case for _, case in ranked], findings), [])


def _batches(
    cases: Sequence[ItemFindings], findings: int = _FINDINGS_A_CALL
) -> Iterator[list[ItemFindings]]:
    return in_batches(cases, lambda case: len(case.lines), findings)


def _with_dimensions(
    modes: Sequence[ModeEntry], cases: Sequence[ItemFindings], sorting: Sorting
) -> list[ModeEntry]:
    """Each with the dimension that most often leads its incidents."""
    if not modes:
        return []
    leads: dict[str | None, Counter[str]] = {mode.id: Counter() for mode in modes}
    for item in {case.item.id: case.item for case in cases}.values():
        placed = {c: m for key, c in keyed_findings(item).items() if (m := sorting.first.get(key))}
        for incident in incidents_of(item, placed):
            if incident.mode in leads:
                leads[incident.mode][incident.lead.dimension] += 1
    return [
        mode.model_copy(update={"dimension": max(own, key=own.__getitem__, default=None)})
        for mode, own in zip(modes, leads.values(), strict=True)
    ]
