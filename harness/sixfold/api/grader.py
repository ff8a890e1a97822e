"""`Grader`: one transcript in, one item out, from many tasks or threads at once."""

import asyncio
import copy
import logging
import os
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Self, TypeVar, Unpack

from msgspec.structs import replace

from sixfold.api.background import BackgroundEngine
from sixfold.api.job import Job
from sixfold.api.options import GraderOptions, takes_options
from sixfold.core.errors import IncompleteError, InputError
from sixfold.core.run import DimensionSummary, Item, JudgeInfo, Spend
from sixfold.core.transcript import Transcript
from sixfold.engine import clock
from sixfold.engine.engine import Engine
from sixfold.readers.report import ReadReport
from sixfold.trust.retirement import warn_of_retirements
from sixfold.trust.standing import judged_by, with_standing
from sixfold.workspace.runs import item_of

T = TypeVar("T")
OneTranscript = Transcript | Sequence[Any] | Mapping[str, Any]

_RECENT_ITEMS = 500
_STANDING_LASTS_SECONDS = 10
_log = logging.getLogger(__name__)


class Grader:
    """The workspace's judges, for a service, a training loop or another tool's evaluation.

    It has the pins, policy, redaction and standing of `grade`. `concurrency` and `max_cost` hold
    for all of its calls together, over its whole life. It stores no run and takes no lock.

    Args:
        options: As for `grade`.

    Raises:
        InputError: A rubric, the policy or the configuration is wrong.
    """

    @takes_options
    def __init__(self, **options: Unpack[GraderOptions]) -> None:
        self._job = job = Job(options, one_at_a_time=True)
        job.transcripts([])  # A wrong policy or field is refused now, and not at the first item.
        warn_of_retirements(job.judges)
        self._spend = Spend()
        self._totals = _Totals(job)
        self._lock = threading.Lock()
        self._is_closed = False
        self._notes_told: set[str] = set()
        self._start()

    def grade(self, transcript: OneTranscript) -> Item:
        """The verdicts on one message list, record or `Transcript`. Any thread may call this.

        Raises:
            InputError: It cannot be read, or is not exactly one transcript.
            IncompleteError: The provider is down, or a pin or the budget stops the call.
        """
        future = self._submit(partial(self._grade, transcript))
        try:
            return future.result()
        finally:
            future.cancel()  # After Ctrl-C, the calls and their bill must not go on.

    async def agrade(self, transcript: OneTranscript) -> Item:
        """`grade`, as a coroutine on any event loop."""
        return await asyncio.wrap_future(self._submit(partial(self._grade, transcript)))

    @property
    def dimensions(self) -> dict[str, DimensionSummary]:
        """The counts so far, and each judge's standing for the items that it graded lately."""
        with self._lock:
            return self._totals.with_standing()

    @property
    def spend(self) -> Spend:
        """What the judges' calls have used so far."""
        return copy.copy(self._spend)

    def close(self) -> None:
        """Cancel any calls in flight, and close the connections. It can then grade no more."""
        with self._lock:
            self._is_closed = True
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _start(self) -> None:
        self._background = BackgroundEngine(self._job, self._spend)
        self._stop = weakref.finalize(self, self._background.close)

    def _submit(self, work: Callable[[Engine], Awaitable[T]]) -> Future[T]:
        with self._lock:
            if self._is_closed:
                raise InputError("This Grader is closed. Make a new one.")
            if not self._background.is_here:
                self._start()
            return self._background.submit(work)

    async def _grade(self, source: OneTranscript, engine: Engine) -> Item:
        job, transcript = self._job, self._read(source)
        engine.resume()
        try:
            item = item_of(transcript, await engine.decide(transcript, job.panels))
        except IncompleteError as error:
            # The engine raises one error for good, and its traceback would hold every transcript.
            error.__traceback__ = None
            raise IncompleteError(job.redacted(str(error))) from None
        with self._lock:
            self._totals.add(item, engine)
        return item

    def _read(self, source: OneTranscript) -> Transcript:
        job = self._job
        # A service passes on what it was sent, so text is never taken for the name of a file.
        if isinstance(source, str | os.PathLike):
            raise InputError(
                "A Grader takes a list of messages, a record or a Transcript. For files, use "
                "`sixfold.grade`."
            )
        try:
            transcript = only_transcript(job.transcripts([[source]]), job.report)
        except InputError as error:
            raise InputError(job.redacted(str(error))) from None
        for note in job.report.notes:  # Such as a field that it lacks, which may be a typo.
            if note not in self._notes_told:
                self._notes_told.add(note)
                _log.warning("In the item %s: %s", transcript.id, note)
        return transcript


def only_transcript(stream: Iterable[Transcript], report: ReadReport) -> Transcript:
    """The stream's one transcript. Any other number, or any record unread, is an `InputError`."""
    found = list(stream)
    if report.unread:
        raise InputError("\n".join(report.warnings()))
    if len(found) != 1:
        raise InputError(f"That is {len(found):,} transcripts. Give a Grader one at a time.")
    return found[0]


class _Totals:
    """Counts the items, and remembers enough of the latest to tell their judges' standing."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._counts = {panel.dimension: DimensionSummary() for panel in job.panels}
        self._recent: deque[Item] = deque(maxlen=_RECENT_ITEMS)
        self._engine: Engine | None = None
        self._judges: list[JudgeInfo] = []
        self._kinds: set[object] = set()
        self._items_left, self._lapses = 0, 0.0

    def add(self, item: Item, engine: Engine) -> None:
        for name, verdict in item.verdicts.items():
            self._counts[name].add_verdict(verdict)
        self._recent.append(replace(item, verdicts={}, request=""))
        self._engine = engine
        # One item by a new author, or under another policy, can take a judge's standing away.
        self._items_left = self._items_left - 1 if _kind(item) in self._kinds else 0

    def with_standing(self) -> dict[str, DimensionSummary]:
        """Reviewing the records is slow, so it waits until a tenth of the items are new."""
        job, engine = self._job, self._engine
        if self._items_left <= 0 or clock.now() > self._lapses:
            judges = [job.info(judge, engine) if engine else judge.info for judge in job.judges]
            self._judges = with_standing(job.workspace, judges, self._recent)
            self._kinds = set(map(_kind, self._recent))
            self._items_left = len(self._recent) // 10
            self._lapses = clock.now() + _STANDING_LASTS_SECONDS
        return judged_by({name: _copied(own) for name, own in self._counts.items()}, self._judges)


def _copied(counts: DimensionSummary) -> DimensionSummary:
    """The engine's thread goes on adding to the original."""
    return replace(
        counts,
        categories=dict(counts.categories),
        causes=dict(counts.causes),
        unchecked=dict(counts.unchecked),
    )


def _kind(item: Item) -> object:
    return item.author, item.models, item.given_policy
